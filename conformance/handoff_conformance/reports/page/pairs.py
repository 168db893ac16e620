"""Which lines, messages and tools share a row, where the page shows two sides."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import eq
from typing import Any, NotRequired, TypedDict

from handoff_conformance.messages.alignment import Pair, align, between_common_ends, message_key, side_by_side
from handoff_conformance.messages.difference import same
from handoff_conformance.messages.model import Message
from handoff_conformance.results.model import Result
from handoff_conformance.snapshots.model import for_sharing, snapshot_of, tool_with

Side = Mapping[str, Any]  # a transcript or a snapshot, or a request of either


class RequestPairs(TypedDict):
    messages: list[Pair]
    tools: list[Pair]


class Pairs(TypedDict):
    """In each pair of requests or messages, the run's own comes first."""

    evidence: list[list[Pair]]  # by finding, and then by change: indexes of its lines
    requests: dict[str, RequestPairs]  # by the name of each request that both sides have
    messages: list[Pair]  # of the neutral rewrite
    own: NotRequired[Side]  # where the other side is a snapshot: the run in that form
    snapshot: NotRequired[Side]


def of(result: Result) -> Pairs:
    pairs = Pairs(evidence=[_evidence(finding.evidence) for finding in result.remarks], requests={}, messages=[])
    own: Side | None = result.transcript
    other: Side | None = result.shown.other
    if own and result.expected:
        taken = snapshot_of(result.shown)
        own = pairs["own"] = taken if any(each.difference for each in result.changes) else for_sharing(taken)
        other = pairs["snapshot"] = _with_tool_lists(result.expected)
    if own and other:
        requests, others = (_by_name(side.get("requests", ())) for side in (own, other))
        pairs["requests"] = {name: _request(each, others[name]) for name, each in requests.items() if name in others}
        pairs["messages"] = _messages(own.get("messages", []), other.get("messages", []))
    return pairs


def _with_tool_lists(snapshot: Side) -> Side:
    """The snapshots in results of formats 1 and 2 have each request's tools by name."""
    requests = [
        request | {"tools": [tool_with(name, **tool) for name, tool in sorted(request["tools"].items())]}
        if isinstance(request["tools"], dict)
        else request
        for request in snapshot.get("requests", ())
    ]
    return {**snapshot, "requests": requests}


def _by_name(requests: Sequence[Side]) -> dict[str, Side]:
    numbers: Counter[str] = Counter()
    named = {}
    for request in requests:
        numbers[request["agent"]] += 1
        named[f"{request['agent']}, request {numbers[request['agent']]}"] = request
    return named


def _request(own: Side, other: Side) -> RequestPairs:
    names, other_names = ([tool["name"] for tool in side["tools"]] for side in (own, other))
    tools = side_by_side(align(names, other_names, eq, str))
    return RequestPairs(messages=_messages(own["messages"], other["messages"]), tools=tools)


def _messages(own: list[Message], other: list[Message]) -> list[Pair]:
    return side_by_side(align(own, other, same, message_key))


def marked_evidence(lines: Sequence[str]) -> list[tuple[str, str, str]]:
    """Each line in three parts. The middle one is where the line differs from its counterpart, if it has one."""
    parts = [(line, "", "") for line in lines]
    for one, other in _evidence(lines):
        if one is not None and other is not None and lines[one][0] + lines[other][0] == "-+":
            for index, span in zip(
                (one, other), between_common_ends(lines[one][2:], lines[other][2:], eq), strict=True
            ):
                start, stop = span.start + 2, max(span.start, span.stop) + 2
                parts[index] = lines[index][:start], lines[index][start:stop], lines[index][stop:]
    return parts


def _evidence(lines: Sequence[str]) -> list[Pair]:
    left, right = ([index for index, line in enumerate(lines) if line[:1] in (" ", sign)] for sign in "-+")
    blocks = align([lines[index][2:] for index in left], [lines[index][2:] for index in right], eq, str)
    return [
        (None if one is None else left[one], None if other is None else right[other])
        for one, other in side_by_side(blocks)
    ]
