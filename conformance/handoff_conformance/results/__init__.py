"""What a check leaves behind: its results, and the causes of their findings."""
