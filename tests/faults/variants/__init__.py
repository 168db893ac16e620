"""The registry, filled: faults by the spec's sections, and sound variants."""

from faults.miniature import Miniature
from faults.registry import FAULTS, SOUND, command, sound
from faults.variants import delegation, designs, events, every_team, flow, handoff, interruptions, reference, unlike  # noqa: F401

sound(Miniature)

__all__ = ["FAULTS", "SOUND", "command"]
