"""A run's events without their ids and their order, which vary where agents work side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence

from handoff_conformance.protocol.model import RawEvent


def event_lines(turns: Sequence[Sequence[RawEvent]]) -> list[str]:
    counts = Counter(f"turn {turn}: {line}" for turn, events in enumerate(turns, 1) for line in _lines(events))
    return [line if times == 1 else f"{line}, {times} times" for line, times in sorted(counts.items())]


def _lines(events: Sequence[RawEvent]) -> Iterator[str]:
    spans: dict[str | None, str] = {}  # by id: the span, within those around it
    texts: set[str] = set()  # a stream may cut a text into any number of events
    for event in events:
        under = "".join(f" under {name}" for name in reversed(event.get("path", ())))
        match event["type"]:
            case "span_start":
                within = f" in {spans[event['parent']]}" if event.get("parent") in spans else ""
                spans[event["id"]] = f"{event['kind']} {event['name']}{within}"
                yield f"start of {spans[event['id']]}"
            case "span_end":
                yield f"end of {spans.get(event['id'], 'a span that never started')}"
            case "handoff":
                yield f"hand-off from {event['source']} to {event.get('target', 'an unnamed target')}"
            case "text":
                texts.add(f"text{under}")
            case other:
                yield f"{other} {event.get('name', 'without a name')}{under}"
    yield from texts
