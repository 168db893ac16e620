"""Case files, and the teams in them."""
