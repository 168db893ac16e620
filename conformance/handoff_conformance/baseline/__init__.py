"""Baselines: why a known fault of one build, or a difference between two, is tolerated."""
