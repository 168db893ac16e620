"""The two questions that are asked of an expectation. Each topic's module answers them for its own types."""

from collections.abc import Iterator, Sequence
from functools import singledispatch
from typing import NamedTuple

from handoff_conformance.documents.text import shorten
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.plan.expectations.base import Expectation
from handoff_conformance.plan.tracking import TrackedText
from handoff_conformance.protocol.model import Failure


class Breach(NamedTuple):
    kind: str  # the way in which it is broken; baselines store it, so it never changes
    message: str
    request: ObservedRequest | None = None
    evidence: Sequence[str] = ()
    about: TrackedText | None = None


@singledispatch
def is_due(expectation: Expectation, run: Run) -> bool:
    """Whether the run got far enough to put it to the test."""
    return True


@singledispatch
def breaches(expectation: Expectation, run: Run) -> Iterator[Breach]:
    raise NotImplementedError(f"nothing evaluates {type(expectation).__name__}")


def error_lines(label: str, failure: Failure | None) -> list[str]:
    """The start of an SDK's error, as evidence."""
    lines = [line for line in f"{label}{failure.message}".splitlines() if line.strip()] if failure else []
    return [f"  {shorten(line, 300)}" for line in lines[:3]]
