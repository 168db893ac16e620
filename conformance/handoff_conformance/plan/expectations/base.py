"""What all expectations share."""

from dataclasses import dataclass
from typing import ClassVar

from handoff_conformance.plan.model import Step, Turn


@dataclass(frozen=True, eq=False)
class Expectation:
    """One thing that must hold of a run, and the requirement that is broken if it does not."""

    is_wording: ClassVar[bool] = False  # a team's own snapshots stand in for it
    requirement: str


@dataclass(frozen=True, eq=False)
class OfRequest(Expectation):
    """It is about one scripted request, and is evaluated if that arrives."""

    step: Step


@dataclass(frozen=True, eq=False)
class OfTurn(Expectation):
    """It is about one turn."""

    turn: Turn
