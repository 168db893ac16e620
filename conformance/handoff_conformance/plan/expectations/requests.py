"""What any request is held to, scripted or not."""

from collections.abc import Iterator
from dataclasses import dataclass

from handoff_conformance.plan.expectations.base import Expectation
from handoff_conformance.plan.terms import Terms


@dataclass(frozen=True, eq=False)
class CallsAnswered(Expectation):
    pass


@dataclass(frozen=True, eq=False)
class NoEmptyReply(Expectation):
    pass


@dataclass(frozen=True, eq=False)
class ToolNamesLegal(Expectation):
    pass


@dataclass(frozen=True, eq=False)
class TargetsToldApart(Expectation):
    """No two of an agent's tools and targets are reached by one and the same call."""


@dataclass(frozen=True, eq=False)
class NoUncalledRun(Expectation):
    """No tool runs that was not called."""


@dataclass(frozen=True, eq=False)
class NoObjection(Expectation):
    """The provider has no objection that it refuses for, or none that it is only reported to."""

    refuses: bool


@dataclass(frozen=True, eq=False)
class Streams(Expectation):
    pass


def of_any_request(terms: Terms) -> Iterator[Expectation]:
    yield TargetsToldApart("names.legal")
    yield NoUncalledRun("tools.run-once")
    yield CallsAnswered("calls.answered")
    yield NoEmptyReply("context.kept")
    yield ToolNamesLegal("names.legal")
    yield NoObjection("request.accepted", refuses=True)
    yield NoObjection("request.undisputed", refuses=False)
    if terms.stream:
        yield Streams("run.streams")
