"""Undoing what a shape did to a reply that has come back, so that the judge sees the reply as it was scripted."""

from collections import defaultdict, deque

from handoff_conformance.messages.difference import canonical, plain_numbers
from handoff_conformance.messages.model import Call, Message, Part, calls_in, content_of
from handoff_conformance.providers.base import IdlessCall, Issued


def as_scripted(messages: list[Message], system: str, issued: Issued) -> list[Message]:
    if issued.split_texts:
        messages = [{**message, "content": _rejoined(message["content"], issued)} for message in messages]
    if issued.idless_calls:
        messages = _with_call_ids(messages, deque(_scripted_ids(calls_in(messages), system, issued)))
    return messages


def _rejoined(content: str | list[Part], issued: Issued) -> str | list[Part]:
    if isinstance(content, str):
        return content
    parts: list[Part] = []
    for part in content:
        follows_text = parts and parts[-1]["type"] == part["type"] == "text"
        if follows_text and (parts[-1]["text"], part["text"]) in issued.split_texts:
            parts[-1] = {"type": "text", "text": parts[-1]["text"] + part["text"]}
        else:
            parts.append(part)
    return content_of(parts)


def _scripted_ids(calls: list[Call], system: str, issued: Issued) -> list[str]:
    """An id for each call. One that went out with none is known by its name and arguments, whatever id it has now."""
    ids = [call["id"] for call in calls]
    positions: dict[str, list[int]] = defaultdict(list)
    for position, call in enumerate(calls):
        if call["id"] not in issued.call_ids:
            positions[_likeness(call["name"], call["args"])].append(position)
    given: dict[str, list[IdlessCall]] = defaultdict(list)
    for idless in issued.idless_calls:
        given[_likeness(idless.call.name, idless.call.args)].append(idless)
    for likeness, found in positions.items():
        meant = _likeliest(given[likeness], len(found), system)
        for position, idless in zip(reversed(found), reversed(meant), strict=False):
            ids[position] = idless.call.id
    return ids


def _likeness(name: str, args: object) -> str:
    return canonical([name, plain_numbers(args)])


def _likeliest(alike: list[IdlessCall], count: int, system: str) -> list[IdlessCall]:
    """Which of some equal calls a request holds if it has only `count`: the agent's own, and then the latest."""
    ranked = sorted(range(len(alike)), key=lambda index: (alike[index].system == system, index))
    return [alike[index] for index in sorted(ranked[-count:])]


def _with_call_ids(messages: list[Message], ids: deque[str]) -> list[Message]:
    renamed: list[Message] = []
    unanswered: dict[str, deque[str]] = defaultdict(deque)  # by the id that was sent, which calls may share
    answered: dict[str, str] = {}
    for message in messages:
        if "calls" in message:
            calls: list[Call] = [{**call, "id": ids.popleft()} for call in message["calls"]]
            for sent, call in zip(message["calls"], calls, strict=True):
                unanswered[sent["id"]].append(call["id"])
            message = {**message, "calls": calls}
        elif (sent_id := message.get("call_id")) is not None:
            if unanswered[sent_id]:
                answered[sent_id] = unanswered[sent_id].popleft()
            message = {**message, "call_id": answered.get(sent_id, sent_id)}
        renamed.append(message)
    return renamed
