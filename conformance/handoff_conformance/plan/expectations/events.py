"""The events that a turn reports, if it goes by the script to an output."""

from collections.abc import Iterator
from dataclasses import dataclass

from handoff_conformance.plan.expectations.base import Expectation, OfTurn
from handoff_conformance.plan.model import Turn


@dataclass(frozen=True, eq=False)
class Reports(OfTurn):
    pass


@dataclass(frozen=True, eq=False)
class ReportsHandoffs(Reports):
    pass


@dataclass(frozen=True, eq=False)
class ReportsDelegations(Reports):
    pass


@dataclass(frozen=True, eq=False)
class ReportsSpans(Reports):
    pass


def of_turn(turn: Turn) -> Iterator[Expectation]:
    if turn.steps and turn.ending == "output":
        yield ReportsHandoffs("handoff.event", turn)
        if any(step.gated_calls for step in turn.steps):  # good SDKs report again what a pause has interrupted
            return
        if any(step.scope for step in turn.steps):
            yield ReportsDelegations("delegation.visible", turn)
        yield ReportsSpans("events.spans", turn)
