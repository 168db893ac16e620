"""Faults in what a turn reports."""

from faults.miniature import Miniature
from faults.registry import fault


class Reports(Miniature):
    """Puts other events in the place of each one of a type."""

    def report(self, events):
        return [new for event in events for new in (self.instead(event) if event["type"] == self.type else [event])]

    def instead(self, event):
        return []


@fault("handoff.event/events-missing", "handoff/one-child")
class NoHandoffEvents(Reports):
    type = "handoff"


@fault("handoff.event/wrong-events", "handoff/one-child")
class HandoffEventReversed(Reports):
    type = "handoff"

    def instead(self, event):
        return [event | {"source": event["target"], "target": event["source"]}]


@fault("handoff.event/extra-events", "handoff/two-transfers")
class IgnoredTransferGivesEvent(Miniature):
    async def answer(self, role, chain, call, transfer):
        if call is not transfer and (target := self.target_of(role, call)) in role.siblings:
            chain.events.append({"type": "handoff", "source": role.name, "target": target.name})
        return await super().answer(role, chain, call, transfer)


@fault("handoff.event/extra-events", "handoff/fall-through")
class FallThroughGivesEvent(Miniature):
    def fall_through(self, role, chain):
        if target := super().fall_through(role, chain):
            chain.events.append({"type": "handoff", "source": role.name, "target": target.name})
        return target


@fault("handoff.event/transfer-reported-twice", "handoff/one-child")
class TransferReportedAsCallTwice(Reports):
    type = "call"

    def instead(self, event):
        return [event, event]


@fault("delegation.visible/events-missing", "delegation/one-worker")
class NoResultEvents(Reports):
    type = "result"


@fault("delegation.visible/extra-events", "delegation/one-worker")
class CallEventsDoubled(Reports):
    type = "call"

    def instead(self, event):
        return [event, event]


@fault("delegation.visible/text-event-missing", "delegation/one-worker")
class WorkerSpeaksAsLead(Reports):
    type = "text"

    def instead(self, event):
        return [event | {"path": []}]


@fault("events.spans/span-missing", "delegation/one-worker")
class NoSpans(Miniature):
    def report(self, events):
        return [event for event in events if not event["type"].startswith("span")]


@fault("events.spans/extra-span", "delegation/one-worker")
class SpansFlat(Reports):
    type = "span_start"

    def instead(self, event):
        return [event | {"parent": None}]


@fault("events.spans/span-never-ends", "handoff/lone-answer")
class SpansNeverEnd(Reports):
    type = "span_end"


@fault("events.spans/span-ends-twice", "handoff/lone-answer")
class SpansEndTwice(Reports):
    type = "span_end"

    def instead(self, event):
        return [event, event]


@fault("events.spans/span-id-reused", "delegation/worker-called-again")
class SpanIdIsName(Miniature):
    def report(self, events):
        names = {event["id"]: event["name"] for event in events if "id" in event}
        return [e | {"id": e["name"], "parent": names.get(e["parent"])} if "id" in e else e for e in events]


@fault("events.spans/span-outside-parent", "delegation/one-worker")
class SpansEndAtOnce(Miniature):
    def report(self, events):
        ends = {event["id"]: event for event in events if event["type"] == "span_end"}
        rest = [event for event in events if event["type"] != "span_end"]
        return [new for event in rest for new in ([event, ends[event["id"]]] if "id" in event else [event])]


@fault("events.spans/span-outlasts-parent", "delegation/one-worker")
class AgentSpansEndLast(Miniature):
    def report(self, events):
        return sorted(events, key=lambda event: (event["type"], event.get("kind")) == ("span_end", "agent"))
