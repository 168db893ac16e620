"""Undoing a reply shape in the history that an SDK sends back, so that the judge reads the reply as scripted."""

from collections import defaultdict, deque

from handoff_conformance.messages.model import Call, Message, Part, content_of
from handoff_conformance.providers.base import Issued


def as_scripted(messages: list[Message], issued: Issued) -> list[Message]:
    if issued.split_texts:
        messages = [{**message, "content": _rejoined(message["content"], issued)} for message in messages]
    return _with_distinct_ids(messages, issued) if issued.omitted_call_ids else messages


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


def _with_distinct_ids(messages: list[Message], issued: Issued) -> list[Message]:
    """Calls that had no id may come back sharing one, such as "". Their results are then paired with them in order."""
    renamed: list[Message] = []
    unanswered: dict[str, deque[str]] = defaultdict(deque)  # the new ids, by the id that was sent
    answered: dict[str, str] = {}
    for index, message in enumerate(messages):
        if "calls" in message:
            calls: list[Call] = []
            for position, call in enumerate(message["calls"]):
                is_shared = not call["id"] or (call["id"] in unanswered and call["id"] not in issued.call_ids)
                calls.append({**call, "id": f"{call['id'] or 'call'}@{index}.{position}"} if is_shared else call)
                unanswered[call["id"]].append(calls[-1]["id"])
            message = {**message, "calls": calls}
        elif (sent_id := message.get("call_id")) is not None:
            if unanswered.get(sent_id):
                answered[sent_id] = unanswered[sent_id].popleft()
            message = {**message, "call_id": answered.get(sent_id, sent_id)}
        renamed.append(message)
    return renamed
