"""What stands beside what, where the page shows two sides."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import eq
from typing import Any, TypedDict

from handoff_conformance.messages.alignment import Pair, align, message_key, side_by_side
from handoff_conformance.messages.difference import same
from handoff_conformance.messages.model import Message
from handoff_conformance.results.model import Result

Side = Mapping[str, Any]  # a transcript or a snapshot, or a request of either


class RequestPairs(TypedDict):
    messages: list[Pair]
    tools: list[Pair]


class Pairs(TypedDict):
    """In each pair of requests or messages, the run's own comes first."""

    evidence: list[list[Pair]]  # by finding: indexes of its lines
    requests: list[RequestPairs | None]  # by the run's own request; None if the other side lacks it
    messages: list[Pair]  # of the neutral rewrite


def of(result: Result) -> Pairs:
    pairs = Pairs(evidence=[_evidence(finding.evidence) for finding in result.findings], requests=[], messages=[])
    counterpart: Side | None = result.expected or result.other
    if result.transcript and counterpart:
        theirs = _numbered(counterpart.get("requests", ()))
        for name, request in _numbered(result.transcript["requests"]).items():
            pairs["requests"].append(_request(request, theirs[name]) if name in theirs else None)
        pairs["messages"] = _messages(result.transcript.get("messages", []), counterpart.get("messages", []))
    return pairs


def _numbered(requests: Sequence[Side]) -> dict[tuple[str, int], Side]:
    numbers: Counter[str] = Counter()
    numbered = {}
    for request in requests:
        numbers[request["agent"]] += 1
        numbered[request["agent"], numbers[request["agent"]]] = request
    return numbered


def _request(own: Side, other: Side) -> RequestPairs:
    tools: list[Pair] = []
    if isinstance(other["tools"], list):  # a snapshot has only signatures, which share one row
        names, other_names = ([tool["name"] for tool in side["tools"]] for side in (own, other))
        tools = side_by_side(align(names, other_names, eq, str))
    return RequestPairs(messages=_messages(own["messages"], other["messages"]), tools=tools)


def _messages(own: list[Message], other: list[Message]) -> list[Pair]:
    def alike(left: Message, right: Message) -> bool:
        return same({**left, "name": None}, {**right, "name": None})  # a snapshot has no names

    return side_by_side(align(own, other, alike, message_key))


def _evidence(lines: Sequence[str]) -> list[Pair]:
    left, right = ([index for index, line in enumerate(lines) if line[:1] in (" ", sign)] for sign in "-+")
    blocks = align([lines[index][2:] for index in left], [lines[index][2:] for index in right], eq, str)
    return [
        (None if one is None else left[one], None if other is None else right[other])
        for one, other in side_by_side(blocks)
    ]
