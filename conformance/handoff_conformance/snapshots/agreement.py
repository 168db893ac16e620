"""Holding two runs of one script to each other."""

from collections.abc import Sequence
from typing import Any

from handoff_conformance.messages.model import Message, parts_of
from handoff_conformance.results.model import Finding, Result
from handoff_conformance.snapshots.comparison import Comparison, evidence
from handoff_conformance.snapshots.differences import Mismatch
from handoff_conformance.snapshots.model import RequestSnapshot, Snapshot, snapshot_of

DETERMINISTIC = "run.deterministic"


def between_runs(one: Result, other: Result, comparison: Comparison) -> Finding | None:
    found = comparison.differences(one.case, snapshot_of(one), snapshot_of(other))
    return _first(found, "runs-differ", "runs of one script")


def between_plain_and_streamed(plain: Result, streamed: Result, comparison: Comparison) -> Finding | None:
    one, other = _comparable(plain), _comparable(streamed)
    found = comparison.differences(plain.case, one, other)
    if found:
        found = comparison.differences(plain.case, _without_newlines(one), _without_newlines(other))
    return _first(found, "stream-differs", "the plain and the streamed run")


def _first(found: Sequence[Mismatch], kind: str, between: str) -> Finding | None:
    if not found:
        return None
    message = f"{between} differ at {found[0].where}"
    return Finding(rule=DETERMINISTIC, kind=kind, level="fail", message=message, evidence=evidence(found[0]))


def _comparable(result: Result) -> Snapshot:
    """A request that the script lacks is a finding already, and what a broken turn leaves is the SDK's choice."""
    assert result.transcript
    snapshot = snapshot_of(result, other_fields=False)
    outputs = result.transcript["outputs"]
    first_break = next((turn for turn, output in enumerate(outputs, 1) if output is None), len(outputs))
    settled = (request for request in result.transcript["requests"] if not request.get("unsettled"))
    requests = [
        _with_user_messages_merged(kept) if request["provider"] == "anthropic" else kept
        for request, kept in zip(settled, snapshot["requests"], strict=True)
        if request["via"] != "unscripted" and request["turn"] <= first_break
    ]
    return {**snapshot, "requests": requests}


def _with_user_messages_merged(request: RequestSnapshot) -> RequestSnapshot:
    """Anthropic merges neighbouring user messages, so its model cannot tell them from one message."""
    messages: list[Message] = []
    for message in request["messages"]:
        if messages and messages[-1]["role"] == message["role"] == "user":
            message = {"role": "user", "content": [*parts_of(messages.pop()["content"]), *parts_of(message["content"])]}
        messages.append(message)
    return {**request, "messages": messages}


def _without_newlines(value: Any) -> Any:
    """In only one of the two runs, some clients trim a reply's last newlines, or join its text parts by a newline."""
    if isinstance(value, list) and value and all(isinstance(p, dict) and p.get("type") == "text" for p in value):
        return _without_newlines("".join(str(part.get("text")) for part in value))
    if isinstance(value, dict):
        return {key: _without_newlines(item) for key, item in value.items()}
    if isinstance(value, list):
        return [item for item in map(_without_newlines, value) if item != {"type": "text", "text": ""}]
    return value.replace("\n", "") if isinstance(value, str) else value
