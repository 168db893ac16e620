"""Tools that need approval, and turns that are cancelled."""

from collections.abc import Iterator
from dataclasses import dataclass

from handoff_conformance.plan.expectations.base import Expectation, OfRequest, OfTurn
from handoff_conformance.plan.model import Action, Plan, Step, Turn
from handoff_conformance.plan.terms import Terms


@dataclass(frozen=True, eq=False)
class RunsOnlyIfApproved(OfRequest):
    action: Action


@dataclass(frozen=True, eq=False)
class AskedAbout(OfRequest):
    """The turn pauses for this call of the request's reply."""

    action: Action


@dataclass(frozen=True, eq=False)
class AsksNothingElse(OfTurn):
    """The turn pauses for no other call, and for none twice."""


@dataclass(frozen=True, eq=False)
class GivesState(OfTurn):
    pass


@dataclass(frozen=True, eq=False)
class StopsWhenCancelled(OfTurn):
    """It comes to an end, and starts no further tool."""


def of_request(plan: Plan, step: Step, terms: Terms) -> Iterator[Expectation]:
    for action in step.gated_calls:
        yield RunsOnlyIfApproved("approval.gated", step, action)
        yield AskedAbout("approval.asked", step, action)


def of_turn(turn: Turn) -> Iterator[Expectation]:
    yield AsksNothingElse("approval.asked", turn)
    if turn.given.restart:
        yield GivesState("approval.saved-state", turn)
    if turn.ending == "cancelled":
        yield StopsWhenCancelled("cancel.stops", turn)
