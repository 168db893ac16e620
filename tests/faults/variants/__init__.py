"""The registry, filled: faults by the spec's sections, and sound variants."""

from faults.miniature import Miniature
from faults.registry import FAULTS, SOUND, command, sound
from faults.variants import (  # noqa: F401
    delegation,
    designs,
    durable,
    events,
    every_team,
    flow,
    handoff,
    harmless,
    interruptions,
    malformed,
    real_models,
    reference,
    unlike,
)

sound(Miniature)

__all__ = ["FAULTS", "SOUND", "command"]
