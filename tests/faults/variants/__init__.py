"""The registry, filled: faults by the spec's sections, and sound variants."""

from faults.miniature import Miniature
from faults.registry import FAULTS, SOUND, command, sound
from faults.variants import (  # noqa: F401
    bad_endings,
    context_and_settings,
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
    own_tools,
    real_models,
    reference,
    streams,
    unlike,
)

sound(Miniature)

__all__ = ["FAULTS", "SOUND", "command"]
