"""What a check leaves behind: results, baselines and snapshots."""
