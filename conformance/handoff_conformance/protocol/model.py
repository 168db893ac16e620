"""What a driver says about itself, its SDK and a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, convert

from handoff_conformance.messages.transcript import FailureKind
from handoff_conformance.protocol.design import DeclaredDesign, departures
from handoff_conformance.spec.requirements import KINDS

PROTOCOL = 1


class Hello(Struct, frozen=True, omit_defaults=True, kw_only=True):
    protocol: int
    name: str
    language: str
    packages: Mapping[str, str]
    kinds: Sequence[str]
    providers: Sequence[str]
    features: Sequence[str]  # every feature that at least one kind of team has
    exact: Sequence[str] | None = None
    design: DeclaredDesign | None = None
    lacks: Mapping[str, Sequence[str]] = {}  # by kind of team, those of `features` that the kind does not have

    def features_of(self, kind: str | None) -> set[str]:
        return set(self.features).difference(self.lacks.get(kind or "", ()))


def hello_of(answer: Mapping[str, Any]) -> Hello:
    """Read a driver's answer to `hello`, which has passed the schema.

    Its features may be one list, or one for each kind.
    """
    if isinstance(by_kind := answer["features"], Mapping):
        features = sorted({feature for own in by_kind.values() for feature in own})
        lacks = {kind: [each for each in features if each not in by_kind.get(kind, ())] for kind in answer["kinds"]}
        answer = {**answer, "features": features, "lacks": {kind: own for kind, own in lacks.items() if own}}
    return convert(answer, Hello, strict=False)


class TargetCall(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The tool call by which an agent reaches one target."""

    name: str
    args: Mapping[str, Any] = {}
    task_arg: str | None = None
    message_arg: str | None = None


class AnswerCall(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The tool call by which an agent gives its final answer."""

    name: str
    text_arg: str | None = None  # None where the arguments are a typed answer


class Built(Struct, frozen=True, omit_defaults=True, kw_only=True):
    calls: Mapping[str, Mapping[str, TargetCall]] = {}
    ports: Mapping[str, Mapping[str, Sequence[str]]] = {}
    edges: Sequence[tuple[str, str]] | None = None
    keeps_turn: Sequence[str] | None = None
    answers: Mapping[str, AnswerCall] = {}
    tool_types: Mapping[str, str] = {}


class Failure(Struct, frozen=True, omit_defaults=True, kw_only=True):
    kind: FailureKind
    message: str
    observations: Sequence[Mapping[str, Any]] = ()  # what the driver observed before the error


class HandoffEvent(Struct, frozen=True, omit_defaults=True, kw_only=True, tag="handoff"):
    source: str
    target: str | None = None


class PathEvent(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """An event of an agent. `path` lists the workers that enclose the agent, outermost first."""

    path: Sequence[str]
    name: str | None = None
    call_id: str | None = None


class CallEvent(PathEvent, frozen=True, tag="call"):
    pass


class ResultEvent(PathEvent, frozen=True, tag="result"):
    pass


class TextEvent(PathEvent, frozen=True, tag="text"):
    pass


class SpanStart(Struct, frozen=True, omit_defaults=True, kw_only=True, tag="span_start"):
    id: str
    parent: str | None = None
    kind: str
    name: str


class SpanEnd(Struct, frozen=True, omit_defaults=True, kw_only=True, tag="span_end"):
    id: str


Event = HandoffEvent | CallEvent | ResultEvent | TextEvent | SpanStart | SpanEnd
RawEvent = Mapping[str, Any]  # as the driver sent it, with any fields of its own


class PausedCall(Struct, frozen=True):
    id: str
    tool: str
    args: Any


class Outcome(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """How one turn ended, or where it has paused."""

    output: str | None = None
    events: Sequence[Event] = ()
    raw_events: Sequence[RawEvent] = ()
    failure: Failure | None = None
    paused: Sequence[PausedCall] = ()
    state: str | None = None
    streamed: str | None = None  # the text that a user would have seen
    observations: Sequence[Mapping[str, Any]] = ()  # each with a name and a value


def outcome_of(answer: Mapping[str, Any]) -> Outcome:
    """`answer` is a result of `run` or `resume` that has passed the schema."""
    raw_events = answer.get("events", ())
    # Drop the fields with names that are not ASCII. None is ours, and msgspec would raise on a lone surrogate in one.
    known_fields = [{key: value for key, value in event.items() if key.isascii()} for event in raw_events]
    return Outcome(
        output=answer.get("output"),
        events=convert(known_fields, list[Event]),
        raw_events=raw_events,
        paused=convert(answer.get("paused", ()), list[PausedCall]),
        state=answer.get("state"),
        streamed=answer.get("streamed"),
        observations=answer.get("observations", ()),
    )


def kinds_with_own_design(driver: Hello) -> set[str]:
    # `broken_turn` does not count, since the spec has no snapshot of a turn that follows a failed one.
    return {kind for kind, traits in departures(driver.design or {}).items() if set(traits) != {"broken_turn"}}


def exact_kinds(driver: Hello) -> Sequence[str]:
    """The kinds for which the driver is exact.

    A kind with its own design never is, since its messages differ from the spec's.
    """
    own_design = kinds_with_own_design(driver)
    return [kind for kind in (KINDS if driver.exact is None else driver.exact) if kind not in own_design]
