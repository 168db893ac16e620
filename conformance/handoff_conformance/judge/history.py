"""Rules on neutral history in a graph's requests."""

from collections.abc import Container, Iterator

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.run import Breach, Run
from handoff_conformance.messages.model import Message, parts_of

# These providers take a model's reasoning back within its own tool loop.
TAKE_REASONING_BACK = ("openai-responses", "anthropic", "bedrock")


def is_native(message: Message, own_calls: Container[str] = (), own_reasoning: Container[str] = ()) -> bool:
    """Whether the message holds a call, result or reasoning beyond the agent's own."""
    if message["role"] == "tool":
        return message["call_id"] not in own_calls
    return any(call["id"] not in own_calls for call in message.get("calls", ())) or any(
        text not in own_reasoning for text in _reasoning(message)
    )


def _reasoning(message: Message) -> list[str]:
    parts = parts_of(message["content"])
    return [text for part in parts if part["type"] == "reasoning" and (text := part["text"].strip())]


def neutral(run: Run) -> Iterator[Breach]:
    for step, asked in run.scripted():
        if step.role.group != "graph":
            continue
        calls = [action.id for action in step.own_actions]
        reasoning = {text: own for own in step.visit if (text := own.reply.get("reasoning", "").strip())}
        if native := [index for index, message in enumerate(asked.messages) if is_native(message, calls, reasoning)]:
            text = "what came before its entry still has calls, results or reasoning"
            yield Breach("history.neutral", text, asked, asked.excerpt(*native))
        for call_id in calls:
            if call_id not in asked.call_ids:
                text = f"its own call {call_id} is no longer a native call"
                yield Breach("history.own-loop-native", text, asked, asked.excerpt())
        shown = {text for message in asked.messages for text in _reasoning(message)}
        for text, own in reasoning.items():
            given = run.arrived[own].exchange
            if given.reasons and given.provider in TAKE_REASONING_BACK and text not in shown:
                yield Breach("history.own-loop-native", f"it lacks its own reasoning, {quote(text)}", asked)
