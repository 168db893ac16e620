"""The part of a transcript that the spec fixes, and comparing it with what is expected."""

from typing import Any, NotRequired, TypedDict, cast

from handoff_conformance.documents.schemas import FORMAT
from handoff_conformance.messages.difference import first_difference, plain_numbers
from handoff_conformance.messages.model import Message, Tool
from handoff_conformance.messages.transcript import Request, ToolRun, Transcript, settled
from handoff_conformance.results.model import Finding, Result
from handoff_conformance.spec.requirements import SNAPSHOT


class Signature(TypedDict):
    types: dict[str, Any]  # of each parameter, as its JSON Schema has it
    required: list[str]


class ExpectedRequest(TypedDict):
    agent: str
    system: str
    messages: list[Message]
    tools: dict[str, Signature]
    parallel_tool_calls: NotRequired[bool]


class Snapshot(TypedDict):
    format: int
    case: str
    withheld: NotRequired[str]  # why the build that wrote a team's own folder gave none for this case
    requests: NotRequired[list[ExpectedRequest]]
    tool_runs: NotRequired[list[ToolRun]]
    outputs: NotRequired[list[str | None]]
    messages: NotRequired[list[Message]]  # what `neutralize` returns


def signature(tool: Tool) -> Signature:
    """Each parameter's type, and which are required."""
    properties, required = tool["parameters"].get("properties"), tool["parameters"].get("required")
    schemas = properties if isinstance(properties, dict) else {}
    return {
        "types": {
            name: schema.get("type") if isinstance(schema, dict) else None for name, schema in sorted(schemas.items())
        },
        "required": sorted(map(str, required)) if isinstance(required, list) else [],
    }


def _message(message: Message) -> Message:
    fields = {key: value for key in ("role", "call_id", "content", "calls") if (value := message.get(key)) is not None}
    return cast(Message, fields)


def _request(request: Request) -> ExpectedRequest:
    expected = ExpectedRequest(
        agent=request["agent"],
        system=request["system"],
        messages=list(map(_message, request["messages"])),
        tools={tool["name"]: signature(tool) for tool in sorted(request["tools"], key=lambda tool: tool["name"])},
    )
    if (flag := request["options"].get("parallel_tool_calls")) is not None:
        expected["parallel_tool_calls"] = flag
    return expected


def snapshot_of(case_id: str, transcript: Transcript) -> Snapshot:
    if "messages" in transcript:
        return Snapshot(format=FORMAT, case=case_id, messages=list(map(_message, transcript["messages"])))
    kept = settled(transcript)
    requests = list(map(_request, kept["requests"]))
    return Snapshot(
        format=FORMAT, case=case_id, requests=requests, tool_runs=kept["tool_runs"], outputs=kept["outputs"]
    )


def snapshot_to_keep(result: Result) -> Snapshot | None:
    """A snapshot may be taken only of a run that was played, and broke no rule."""
    if result.status == "pass" and result.transcript and "refused" not in result.transcript:
        return snapshot_of(result.case, result.transcript)
    return None


def rule_for(transcript: Transcript) -> str:
    """The rule that a difference from the snapshot breaks."""
    return "history.rewrite" if "messages" in transcript else SNAPSHOT


def compare(snapshot: Snapshot, transcript: Transcript) -> Finding | None:
    actual = snapshot_of(snapshot["case"], transcript)
    expected = {key: [] for key in actual} | plain_numbers(snapshot)
    if not (difference := first_difference(expected, actual)):
        return None
    match difference.path:
        case ("requests", int(index), *inside):
            request = index if index < len(transcript["requests"]) else None
            part = inside[0] if inside else "requests"
        case _:
            request, part = None, difference.path[0]
    return Finding(
        rule=rule_for(transcript),
        kind=f"{part}-changed".replace("_", "-"),
        level="fail",
        message=f"{difference.where(expected, actual)}: it differs from the snapshot",
        evidence=difference.lines(),
        request=request,
    )
