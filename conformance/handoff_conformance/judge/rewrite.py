"""What `neutralize` owes, whatever its wording."""

from collections.abc import Iterator

from handoff_conformance.documents.text import quote, shorten
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.history import is_native
from handoff_conformance.judge.requests import is_empty_reply
from handoff_conformance.judge.run import Run
from handoff_conformance.messages.difference import describe
from handoff_conformance.messages.model import Message, parts_of, text_of
from handoff_conformance.plan.expectations.building import (
    RewriteHasNoEmptyReply,
    RewriteHides,
    RewriteIsNeutral,
    RewriteKeeps,
)
from handoff_conformance.plan.tracking import stands_in


@is_due.register
def _was_rewritten(expected: RewriteIsNeutral | RewriteHasNoEmptyReply | RewriteKeeps | RewriteHides, run: Run) -> bool:
    return run.recording.messages is not None


@breaches.register
def _is_neutral(expected: RewriteIsNeutral, run: Run) -> Iterator[Breach]:
    for message in filter(is_native, run.recording.messages or ()):
        evidence = [f"+ {shorten(describe(message))}"]
        yield Breach("rewrite-native", "the rewrite leaves a call, result or reasoning", None, evidence)


@breaches.register
def _has_no_empty_reply(expected: RewriteHasNoEmptyReply, run: Run) -> Iterator[Breach]:
    if any(map(is_empty_reply, run.recording.messages or ())):
        yield Breach("rewrite-empty-reply", "the rewrite leaves an empty reply")


@breaches.register
def _keeps(expected: RewriteKeeps, run: Run) -> Iterator[Breach]:
    rewritten, part = run.recording.messages or [], expected.part
    if part["type"] == "image":
        if all(kept.get("url") != part["url"] for message in rewritten for kept in parts_of(message["content"])):
            yield Breach("rewrite-loses-image", "the rewrite loses the user's image")
    elif not _says(rewritten, text := part["text"].strip()):
        yield Breach("rewrite-loses-text", f"the rewrite loses {quote(text)}")


@breaches.register
def _hides(expected: RewriteHides, run: Run) -> Iterator[Breach]:
    text = expected.reasoning
    if _says(run.recording.messages or [], text) and not _says(run.plan.messages, text):
        yield Breach("rewrite-speaks-reasoning", f"the rewrite turns reasoning into text, {quote(text)}")


def _says(messages: list[Message], text: str) -> bool:
    return stands_in(text, [text_of(message["content"]) for message in messages])
