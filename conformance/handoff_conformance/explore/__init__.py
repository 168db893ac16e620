"""Generating cases, playing them, and shrinking those that fail."""
