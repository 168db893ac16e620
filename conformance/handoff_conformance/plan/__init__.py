"""What must happen in a case."""
