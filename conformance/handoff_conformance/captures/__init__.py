"""Requests that someone recorded, read from the files that their tools write."""
