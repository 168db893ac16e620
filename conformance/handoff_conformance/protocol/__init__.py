"""What the runner and a driver say to each other."""
