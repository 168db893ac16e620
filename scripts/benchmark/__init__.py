"""Ratios of speed, each side measured within one run. docs/performance.md gives the method."""
