"""What `neutralize` owes, whatever its wording."""

from collections.abc import Iterator

from handoff_conformance.documents.text import quote, shorten
from handoff_conformance.judge.history import is_native
from handoff_conformance.judge.requests import is_empty_reply
from handoff_conformance.judge.run import Breach, Run
from handoff_conformance.messages.difference import describe
from handoff_conformance.messages.model import calls_in, parts_of, text_of
from handoff_conformance.plan.texts import Finder, Said


def nothing_native(run: Run) -> Iterator[Breach]:
    for message in run.recording.messages or ():
        if is_native(message):
            evidence = [f"+ {shorten(describe(message))}"]
            yield Breach("history.neutral", "the rewrite leaves a call, result or reasoning", None, evidence)
        elif is_empty_reply(message):
            yield Breach("context.kept", "the rewrite leaves an empty reply")


def texts_kept(run: Run) -> Iterator[Breach]:
    if (rewritten := run.recording.messages) is None:
        return
    texts = [text_of(message["content"]) for message in rewritten]
    given = [text_of(message["content"]) for message in run.plan.messages]
    images = {part.get("url") for message in rewritten for part in parts_of(message["content"])}
    calls = {call["id"] for call in calls_in(run.plan.messages)}
    for message in run.plan.messages:
        if message["role"] == "tool" and message["call_id"] not in calls:  # owed to nobody
            continue
        rule = "tools.result-delivered" if message["role"] == "tool" else "context.kept"
        for part in parts_of(message["content"]):
            text = part.get("text", "").strip()
            if part["type"] == "text" and text and not _stands_in(text, texts):
                yield Breach(rule, f"the rewrite loses {quote(text)}")
            elif part["type"] == "reasoning" and text and _stands_in(text, texts) and not _stands_in(text, given):
                yield Breach("context.no-foreign-reasoning", f"the rewrite turns reasoning into text, {quote(text)}")
            elif part["type"] == "image" and message["role"] == "user" and part["url"] not in images:
                yield Breach(rule, "the rewrite loses the user's image")


def _stands_in(text: str, texts: list[str]) -> bool:
    """One search for each text, since those of such a case need not be distinct."""
    return any(Finder([Said(text, "reply", "", "", 0, glued=True)]).search(texts))
