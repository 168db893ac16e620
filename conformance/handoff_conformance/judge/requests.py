"""What any request is held to, scripted or not."""

from collections import Counter
from collections.abc import Iterator

from handoff_conformance.documents.text import count
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.messages.model import Call, Message
from handoff_conformance.plan.expectations.requests import (
    CallsAnswered,
    NoEmptyReply,
    NoObjection,
    Streams,
    ToolNamesLegal,
)


@breaches.register
def _no_objection(expected: NoObjection, run: Run) -> Iterator[Breach]:
    for request in run.requests:
        for objection in request.exchange.objections:
            if objection.refuses == expected.refuses:
                yield Breach(objection.rule, request.exchange.provider.describe(objection), request)


@is_due.register
def _offers_tools(expected: ToolNamesLegal, run: Run) -> bool:
    return any(request.tools for request in run.requests)


@breaches.register
def _names_legal(expected: ToolNamesLegal, run: Run) -> Iterator[Breach]:
    for request in run.requests:
        for name, times in Counter(tool["name"] for tool in request.prompt["tools"]).items():
            if times > 1:  # not every provider refuses this
                yield Breach("tool-name-repeated", f"it is offered {times} tools named {name}", request)
        if any(objection.refuses and "tool-name" in objection.rule for objection in request.exchange.objections):
            evidence = [f"+ {', '.join(request.tools)}"]
            yield Breach("tool-name-illegal", "its tool names are not distinct and legal", request, evidence)


@is_due.register
def _shows_calls(expected: CallsAnswered, run: Run) -> bool:
    return any(request.call_ids or request.results for request in run.requests)


@breaches.register
def _calls_answered(expected: CallsAnswered, run: Run) -> Iterator[Breach]:
    for request in run.requests:
        calls = Counter(request.call_ids)
        results = Counter(message["call_id"] for message in request.messages if message["role"] == "tool")
        for index, message in enumerate(request.messages if calls != results else ()):
            for call in message.get("calls", ()):
                if results[call["id"]] != calls[call["id"]]:
                    kind, text = _unpaired(run, call, calls[call["id"]], results[call["id"]])
                    yield Breach(kind, text, request, _from_here_on(request, index))
            if message["role"] == "tool" and message["call_id"] not in calls:
                text = f"a result answers {message['call_id']}, a call that the request does not show"
                yield Breach("result-without-call", text, request, request.excerpt(index))


def _from_here_on(request: ObservedRequest, index: int) -> list[str]:
    return request.excerpt(*range(index, len(request.messages)), sign=" ")


def _unpaired(run: Run, call: Call, shown: int, results: int) -> tuple[str, str]:
    named = f"the call {call['name']} ({call['id']})"
    if results > shown:
        return "result-repeated", f"{named} has {count(results, 'result')}"
    if results:
        return "call-repeated", f"{named} stands {shown} times, with {count(results, 'result')}"
    return f"{_sort_of(run, call)}-unanswered", f"{named} has no result"


def _sort_of(run: Run, call: Call) -> str:
    """SDKs lose the results of different sorts of call for different reasons."""
    action = next((action for action in run.recording.calls if action.id == call["id"]), None)
    if action and action.outcome in ("ignored", "beaten"):
        return "loser"
    if action and action.is_gated:
        return "gated-call"
    if action and action.outcome == "unknown":
        return "unknown-call"
    return {"handoff": "transfer", "delegate": "delegation"}.get(action.kind if action else "", "call")


def is_empty_reply(message: Message) -> bool:
    return message["role"] == "assistant" and not message["content"] and not message.get("calls")


@breaches.register
def _no_empty_reply(expected: NoEmptyReply, run: Run) -> Iterator[Breach]:
    for request in run.requests:
        for index in range(request.exchange.stored_messages, len(request.messages)):
            if is_empty_reply(request.messages[index]):
                yield Breach("empty-reply-sent", f"message {index + 1} is an empty reply", request, request.excerpt())


@is_due.register
def _was_read(expected: Streams, run: Run) -> bool:
    return any(request.exchange.prompt for request in run.requests)


@breaches.register
def _streams(expected: Streams, run: Run) -> Iterator[Breach]:
    """A worker is often run as a tool, unstreamed, so one request that streams is enough."""
    if not any(request.exchange.streamed for request in run.requests):
        yield Breach("never-streams", "the turn was asked to stream, and none of its requests did")
