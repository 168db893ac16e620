"""The events that a turn reports."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handoff_conformance.documents.text import count, quote
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.run import Run
from handoff_conformance.plan.expectations.events import Reports, ReportsDelegations, ReportsHandoffs, ReportsSpans
from handoff_conformance.plan.model import Span, Step
from handoff_conformance.protocol.model import (
    CallEvent,
    Event,
    HandoffEvent,
    ResultEvent,
    SpanEnd,
    SpanStart,
    TextEvent,
)


class Traffic(NamedTuple):
    """A call or result event. Clients that drop the provider's call ids make their own, so it goes by name."""

    type: str
    path: tuple[str, ...]
    tool: str | None


@is_due.register
def _went_by_script(expected: Reports, run: Run) -> bool:
    return run.succeeded(expected.turn.index) and run.followed(expected.turn.index)


def _played(expected: Reports, run: Run) -> tuple[list[Step], Sequence[Event]]:
    steps = [step for step in expected.turn.steps if step in run.answered]
    return steps, run.recording.outcomes[expected.turn.index].events


def _traffic(run: Run, events: Sequence[Event]) -> Counter[Traffic]:
    traffic = [event for event in events if isinstance(event, CallEvent | ResultEvent)]
    names = {call["id"]: call["name"] for call in run.recording.calls.values()}
    names |= {event.call_id: event.name for event in traffic if event.call_id is not None and event.name}
    return Counter(
        Traffic("call" if isinstance(e, CallEvent) else "result", tuple(e.path), e.name or names.get(e.call_id or ""))
        for e in traffic
    )


def _untraced(run: Run, events: Sequence[Event]) -> Counter[tuple[str, tuple[str, ...]]]:
    """Results known only by an id that the SDK made for a call that had none. Each may be of any tool."""
    named = {call["id"] for call in run.recording.calls.values()}
    named |= {e.call_id for e in events if isinstance(e, CallEvent | ResultEvent) and e.call_id and e.name}
    return Counter(
        ("result", tuple(event.path))
        for event in events
        if isinstance(event, ResultEvent) and event.call_id and event.call_id not in named
        if any(json.dumps(event.call_id).encode() in exchange.body for exchange in run.recording.exchanges)
    )


def _calls_made(run: Run, steps: list[Step]) -> Counter[tuple[tuple[str, ...], str | None]]:
    return Counter((step.thread.path, call["name"]) for step in steps for call in run.recording.replies[step])


@breaches.register
def _handoffs(expected: ReportsHandoffs, run: Run) -> Iterator[Breach]:
    steps, events = _played(expected, run)
    routed = [(step.role.member, step.transfer.target) for step in steps if step.transfer]
    reported = [(event.source, event.target) for event in events if isinstance(event, HandoffEvent)]
    each_fits = all(got in (hop, (hop[0], None)) for hop, got in zip(routed, reported, strict=False))
    if len(routed) != len(reported) or not each_fits:
        kind = "extra-events" if len(reported) > len(routed) else "events-missing" if each_fits else "wrong-events"
        evidence = [f"- {_hops(routed)}", f"+ {_hops(reported)}"]
        yield Breach(kind, "the events do not match the transfers that routed", None, evidence)
    traffic, made = _traffic(run, events), _calls_made(run, steps)
    for name in {run.spelt(action)["name"] for step in steps for action in step.actions if action.kind == "handoff"}:
        if (times := traffic[Traffic("call", (), name)]) > made[(), name]:
            text = f"{name} has {count(times, 'call event')} for {count(made[(), name], 'transfer')}"
            yield Breach("transfer-reported-twice", text)


def _hops(hops: Sequence[tuple[str, str | None]]) -> str:
    return ", ".join(f"{source} → {target or '?'}" for source, target in hops) or "none"


@breaches.register
def _delegations(expected: ReportsDelegations, run: Run) -> Iterator[Breach]:
    steps, events = _played(expected, run)
    yield from _miscounted_traffic(run, steps, events)
    yield from _unheard_workers(run, steps, events)


def _miscounted_traffic(run: Run, steps: list[Step], events: Sequence[Event]) -> Iterator[Breach]:
    reported, made = _traffic(run, events), _calls_made(run, steps)
    due = Counter(
        Traffic(type, step.thread.path, run.spelt(action)["name"])
        for step in steps
        for action in step.actions
        if not step.optional and (action.outcome == "delegates" or (step.scope and action.outcome == "runs"))
        for type in ("call", "result")
    )
    untraced = _untraced(run, events)
    for event, least in due.items():
        borrowed = min(untraced[event.type, event.path], max(least - reported[event], 0))
        untraced[event.type, event.path] -= borrowed
        if not least <= (got := reported[event] + borrowed) <= made[event.path, event.tool]:
            text = (
                f"{event.tool} has {count(got, event.type + ' event')} under the path {quote(event.path)}, not {least}"
            )
            yield Breach("events-missing" if got < least else "extra-events", text)


def _unheard_workers(run: Run, steps: list[Step], events: Sequence[Event]) -> Iterator[Breach]:
    speaking = {tuple(event.path) for event in events if isinstance(event, TextEvent)}
    for step in steps:
        path = step.thread.path
        if path and step.text.strip() and not run.answered_by_tool(step) and path not in speaking:
            yield Breach("text-event-missing", f"the text of {step.agent} has no event under {quote(path)}")


class _Disorder(Exception):
    """Spans do not open and close in order. Its arguments are a kind and a message."""


@breaches.register
def _spans(expected: ReportsSpans, run: Run) -> Iterator[Breach]:
    steps, events = _played(expected, run)
    leads = {name for name, role in run.plan.roles.items() if role.workers}
    try:
        reported = Counter(_closed_spans(events, leads))
    except _Disorder as disorder:
        yield Breach(*disorder.args)
        return
    if any(step.optional for step in expected.turn.steps):  # how many runs an endless cycle makes is up to the SDK
        return
    due = Counter(expected.turn.spans)
    resumptions = Counter(step.agent for step in steps if step.via == "resume" and step.agent in leads)
    for span in due | reported:
        spare = resumptions[span.name] if span.kind == "agent" and span in due else 0
        if not due[span] <= reported[span] <= due[span] + spare:
            where = f"within {' > '.join(span.within)}" if span.within else "at the top"
            text = f"the {span.kind} {span.name} has {count(reported[span], 'span')} {where}, not {due[span]}"
            yield Breach("span-missing" if reported[span] < due[span] else "extra-span", text)


def _closed_spans(events: Sequence[Event], leads: set[str]) -> Iterator[Span]:
    """Each span of an agent, manager or flow."""
    opened: dict[str, SpanStart] = {}
    below: dict[str | None, tuple[str, ...]] = {None: ()}  # what a child of each span is within
    for event in events:
        if isinstance(event, SpanEnd):
            _close(event, opened)
        elif isinstance(event, SpanStart):
            if event.id in below:
                raise _Disorder("span-id-reused", f"the span id of {event.name} is used twice")
            if event.parent is not None and event.parent not in opened:
                raise _Disorder("span-outside-parent", f"the span of {event.name} starts outside its parent")
            within, counts = below[event.parent], event.kind in ("agent", "manager", "flow")
            if counts:
                yield Span(event.kind, event.name, within)
            is_lead = event.kind == "agent" and event.name in leads
            below[event.id] = (*within, event.name) if counts and not is_lead else within
            opened[event.id] = event
    for span in opened.values():
        raise _Disorder("span-never-ends", f"the span of {span.name} never ends")


def _close(end: SpanEnd, opened: dict[str, SpanStart]) -> None:
    if not opened.pop(end.id, None):
        raise _Disorder("span-ends-twice", f"the span {quote(end.id)} ends though it is not open")
    for child in opened.values():
        if child.parent == end.id:
            raise _Disorder("span-outlasts-parent", f"the span of {child.name} outlasts its parent")
