"""What an SDK did in a run: taking a snapshot, storing snapshots, and comparing two."""
