"""Playing cases on drivers, and turning what happened into results."""
