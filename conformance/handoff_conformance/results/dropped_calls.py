"""Recognising one bug behind many findings: a model client that keeps only some of a reply's calls.

What then goes wrong depends on which call is lost, and many runs do not show the loss itself: if the first of two
transfers is lost, a run only shows that the second routed. So the runs on one provider are read together.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handoff_conformance.messages.model import Message, calls_in
from handoff_conformance.results.kinds import UNAPPROVED, topic_of
from handoff_conformance.results.model import Finding, Result

DROPPED_CALLS = "call-dropped"  # the key of the cause of all findings that the bug explains


class _Reply(NamedTuple):
    """A reply with several calls, after which the run went on."""

    request: int
    client: tuple[str, bool, str | None]  # what decides which code reads the reply: provider, streaming and shape
    came_back_whole: bool  # some later request contains all its calls
    came_back_in_part: bool  # some later request contains some of them, and not all


class DroppedCalls:
    def __init__(self, results: Sequence[Result]) -> None:
        replies = [reply for result in results for reply in _replies(result)]
        self._clients = {reply.client for reply in replies if reply.came_back_in_part}
        self._clients -= {reply.client for reply in replies if reply.came_back_whole}

    def explain(self, result: Result, finding: Finding) -> bool:
        """Whether the finding comes at or after a reply that went to a client which drops calls."""
        if finding.rule == UNAPPROVED or topic_of(finding) not in ("conversation", "course"):
            return False
        return any(
            reply.client in self._clients and (finding.request is None or reply.request <= finding.request)
            for reply in _replies(result)
        )


def _call_ids(messages: list[Message]) -> set[str]:
    return {call["id"] for call in calls_in(messages)}


def _replies(result: Result) -> Iterator[_Reply]:
    requests = result.transcript["requests"] if result.transcript else []
    for index, request in enumerate(requests[:-1]):
        if "reply" in request and len(ids := _call_ids([request["reply"]])) > 1:
            counts = {len(ids & _call_ids(later["messages"])) for later in requests[index + 1 :]}
            client = request["provider"], result.stream, result.shape
            yield _Reply(index, client, len(ids) in counts, bool(counts - {0, len(ids)}))
