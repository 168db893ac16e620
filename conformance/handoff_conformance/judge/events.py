"""Rules on the events that a turn reports."""

from collections import Counter
from collections.abc import Iterator, Sequence

from handoff_conformance.documents.text import count, quote
from handoff_conformance.judge.run import Breach, Run
from handoff_conformance.plan.model import Span, Step, Turn
from handoff_conformance.protocol.model import (
    CallEvent,
    Event,
    HandoffEvent,
    ResultEvent,
    SpanEnd,
    SpanStart,
    TextEvent,
)


def _turns(run: Run) -> Iterator[tuple[Turn, list[Step], Sequence[Event]]]:
    """Each turn that went by the script, with the steps that it played and its events."""
    for turn in run.plan.turns:
        if turn.steps and run.succeeded(turn.index) and run.followed(turn.index) and turn.ending == "output":
            steps = [step for step in turn.steps if step in run.answered]
            yield turn, steps, run.recording.outcomes[turn.index].events


def handoff_events(run: Run) -> Iterator[Breach]:
    for _, steps, events in _turns(run):
        expected = [(step.role.member, step.transfer.target) for step in steps if step.transfer]
        reported = [(event.source, event.target) for event in events if isinstance(event, HandoffEvent)]
        if len(expected) != len(reported) or any(
            got not in (wanted, (wanted[0], None)) for wanted, got in zip(expected, reported, strict=True)
        ):
            evidence = [f"- {_hops(expected)}", f"+ {_hops(reported)}"]
            yield Breach("handoff.event", "the events do not match the transfers that routed", None, evidence)


def _hops(hops: Sequence[tuple[str, str | None]]) -> str:
    return ", ".join(f"{source} → {target or '?'}" for source, target in hops) or "none"


def delegation_events(run: Run) -> Iterator[Breach]:
    for _, steps, events in _turns(run):
        # Clients that drop the provider's call ids make their own, so events are matched by name.
        names = {call["id"]: call["name"] for call in run.recording.calls.values()}
        traffic = [event for event in events if isinstance(event, CallEvent | ResultEvent)]
        names |= {event.call_id: event.name for event in traffic if event.call_id is not None and event.name}
        reported = Counter(
            (
                "call" if isinstance(event, CallEvent) else "result",
                tuple(event.path),
                event.name or names.get(event.call_id or ""),
            )
            for event in traffic
        )
        expected = Counter(
            (kind, step.path, run.spelt(action)["name"])
            for step in steps
            for action in step.actions
            if not step.optional and (action.fate == "delegates" or (step.path and action.fate == "runs"))
            for kind in ("call", "result")
        )
        made = Counter((step.path, run.spelt(action)["name"]) for step in steps for action in step.actions)
        for (kind, path, name), least in expected.items():
            if not least <= (got := reported[kind, path, name]) <= made[path, name]:
                text = f"{name} has {count(got, kind + ' event')} under the path {quote(path)}, not {least}"
                yield Breach("delegation.visible", text)
        speaking = {tuple(event.path) for event in events if isinstance(event, TextEvent)}
        for step in steps:
            if step.path and step.text.strip() and step.path not in speaking:
                yield Breach("delegation.visible", f"the text of {step.agent} has no event under {quote(step.path)}")


def spans(run: Run) -> Iterator[Breach]:
    leads = {name for name, role in run.plan.roles.items() if role.workers}
    for turn, steps, events in _turns(run):
        try:
            reported = Counter(_closed_spans(events, leads))
        except ValueError as error:
            yield Breach("events.spans", str(error))
            continue
        if any(step.optional for step in turn.steps):  # how many runs an endless cycle makes is up to the SDK
            continue
        expected = Counter(turn.spans)
        resumptions = Counter(step.agent for step in steps if step.via == "resume" and step.agent in leads)
        for span in expected | reported:
            spare = resumptions[span.name] if span.kind == "agent" and span in expected else 0
            if not expected[span] <= reported[span] <= expected[span] + spare:
                where = f"within {' > '.join(span.within)}" if span.within else "at the top"
                text = f"the {span.kind} {span.name} has {count(reported[span], 'span')} {where}, not {expected[span]}"
                yield Breach("events.spans", text)


def _closed_spans(events: Sequence[Event], leads: set[str]) -> Iterator[Span]:
    """Each span of an agent, manager or flow. Raises ValueError where spans do not open and close in order."""
    opened: dict[str, SpanStart] = {}
    below: dict[str | None, tuple[str, ...]] = {None: ()}  # what a child of each span is within
    for event in events:
        if isinstance(event, SpanStart):
            parent, name = event.parent, event.name
            if event.id in below:
                raise ValueError(f"the span id of {name} is used twice")
            if parent is not None and parent not in opened:
                raise ValueError(f"the span of {name} starts outside its parent")
            counts = event.kind in ("agent", "manager", "flow")
            if counts:
                yield Span(event.kind, name, below[parent])
            encloses = counts and not (event.kind == "agent" and name in leads)
            below[event.id] = (*below[parent], name) if encloses else below[parent]
            opened[event.id] = event
        elif isinstance(event, SpanEnd):
            if not opened.pop(event.id, None):
                raise ValueError(f"the span {quote(event.id)} ends though it is not open")
            for child in opened.values():
                if child.parent == event.id:
                    raise ValueError(f"the span of {child.name} outlasts its parent")
    for span in opened.values():
        raise ValueError(f"the span of {span.name} never ends")
