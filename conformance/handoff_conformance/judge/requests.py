"""Rules that any request is held to, scripted or not."""

from collections import Counter
from collections.abc import Iterator

from handoff_conformance.documents.text import count
from handoff_conformance.judge.run import Breach, Run
from handoff_conformance.messages.model import Message


def accepted(run: Run) -> Iterator[Breach]:
    for asked in run.requests:
        for complaint in asked.exchange.complaints:
            yield Breach("request.accepted" if complaint.refuses else "request.undisputed", complaint.text, asked)
            if complaint.refuses and "tool-name" in complaint.rule:
                yield Breach(
                    "names.legal", "its tool names are not distinct and legal", asked, [f"+ {', '.join(asked.tools)}"]
                )


def calls_answered(run: Run) -> Iterator[Breach]:
    for asked in run.requests:
        calls = Counter(asked.call_ids)
        results = Counter(message["call_id"] for message in asked.messages if message["role"] == "tool")
        for index, message in enumerate(asked.messages if calls != results else ()):
            for call in message.get("calls", ()):
                if results[call["id"]] != calls[call["id"]]:
                    has = count(results[call["id"]], "result") if results[call["id"]] else "no result"
                    text = f"the call {call['name']} ({call['id']}) has {has}"
                    yield Breach(
                        "calls.answered", text, asked, asked.excerpt(*range(index, len(asked.messages)), sign=" ")
                    )
            if message["role"] == "tool" and message["call_id"] not in calls:
                text = f"a result answers {message['call_id']}, a call that the request does not show"
                yield Breach("calls.answered", text, asked, asked.excerpt(index))


def is_empty_reply(message: Message) -> bool:
    return message["role"] == "assistant" and not message["content"] and not message.get("calls")


def no_empty_reply(run: Run) -> Iterator[Breach]:
    for asked in run.requests:
        for index, message in enumerate(asked.messages):
            if is_empty_reply(message):
                yield Breach("context.kept", f"message {index + 1} is an empty reply", asked, asked.excerpt())
