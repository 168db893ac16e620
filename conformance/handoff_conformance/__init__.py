"""Judges how an agent SDK hands off, delegates and shares history, offline."""

__version__ = "0.4.0"
