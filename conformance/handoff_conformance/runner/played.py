"""One run of a case, before it is judged."""

from dataclasses import dataclass, field

from handoff_conformance.plan.model import Plan
from handoff_conformance.standin.recording import Recording

SHOWN_LOG_LINES = 15


@dataclass
class Played:
    plan: Plan  # as it was adapted to the build
    recording: Recording
    skipped: str | None = None  # why the case has no meaning for this build
    fault: str | None = None  # why the case could not be finished
    logs: list[str] = field(default_factory=list)
    called_when_closed: bool = False  # the SDK finished the run, and later called its endpoint again
