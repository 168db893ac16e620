"""Evaluating a plan's expectations against a recording. Nothing here knows a wire format or does I/O."""
