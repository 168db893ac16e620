"""Results, rendered. Nothing here reads a case or runs a driver."""
