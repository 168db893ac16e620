"""What happened in a run, in a form that belongs to no provider and is the same from run to run."""

from typing import Any, Literal, NotRequired, TypedDict

from handoff_conformance.messages.model import Message, Prompt

FailureKind = Literal["invalid", "unsupported", "failed"]
Via = Literal["start", "handoff", "closing", "fall-through", "delegation", "resume", "step", "unscripted"]


class Request(Prompt):
    agent: str
    turn: int  # from 1
    provider: str
    via: Via  # why this agent was called
    source: NotRequired[str]  # the agent that handed off or delegated
    refused: NotRequired[str]  # the provider rule that refused it
    reply: NotRequired[Message]
    unsettled: NotRequired[bool]  # it raced with the failure of its turn, so another run may lack it


class ToolRun(TypedDict):
    tool: str
    args: Any
    request: NotRequired[int]  # the index of the request whose reply called it
    unsettled: NotRequired[bool]


class Decision(TypedDict):
    """A call that a turn paused for."""

    turn: int
    request: int  # the index of the request whose reply made it
    tool: str
    args: Any
    approved: bool


class Transcript(TypedDict):
    refused: NotRequired[FailureKind]
    requests: list[Request]
    tool_runs: list[ToolRun]
    outputs: list[str | None]  # one for each turn that was started; None where it failed
    pauses: NotRequired[list[Decision]]
    cancelled: NotRequired[list[int]]  # turns, from 1
    messages: NotRequired[list[Message]]  # what `neutralize` returned


def settled(transcript: Transcript) -> dict[str, Any]:
    """The part of a transcript that two runs of a sound SDK must share."""
    return {
        **transcript,
        "requests": [request for request in transcript["requests"] if not request.get("unsettled")],
        "tool_runs": [
            {"tool": run["tool"], "args": run["args"]} for run in transcript["tool_runs"] if not run.get("unsettled")
        ],
    }


def without_newlines(value: Any) -> Any:
    """For comparing a plain run with a streamed one.

    In only one of them, some clients trim a reply's last newlines, or join its text parts by a newline.
    """
    if isinstance(value, list) and value and all(isinstance(p, dict) and p.get("type") == "text" for p in value):
        return without_newlines("".join(str(part.get("text")) for part in value))
    if isinstance(value, dict):
        return {key: without_newlines(item) for key, item in value.items()}
    if isinstance(value, list):
        return [item for item in map(without_newlines, value) if item != {"type": "text", "text": ""}]
    return value.replace("\n", "") if isinstance(value, str) else value
