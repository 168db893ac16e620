"""Do two builds give their models the same thing? This compares their snapshots."""
