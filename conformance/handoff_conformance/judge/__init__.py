"""Comparing a recording with its plan. Nothing here knows a wire format or does I/O."""
