"""The played provider: serves a script, records requests, refuses what the real one refuses."""
