"""Proof that the rules bite, and that they bite nobody else: one small SDK, with faulty and sound variants of it."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "drivers" / "python"))
