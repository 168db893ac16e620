"""The part of a transcript that the spec fixes, and comparing it with what is expected."""

from typing import Any

from handoff_conformance.documents.schemas import FORMAT
from handoff_conformance.messages.difference import first_difference, plain_numbers
from handoff_conformance.messages.model import Message, Tool
from handoff_conformance.messages.transcript import Request, Transcript, settled
from handoff_conformance.results.model import Finding, Result
from handoff_conformance.spec.requirements import SNAPSHOT

Snapshot = dict[str, Any]


def signature(tool: Tool) -> dict[str, Any]:
    """Each parameter's type, and which are required."""
    properties, required = tool["parameters"].get("properties"), tool["parameters"].get("required")
    schemas = properties if isinstance(properties, dict) else {}
    return {
        "types": {
            name: schema.get("type") if isinstance(schema, dict) else None for name, schema in sorted(schemas.items())
        },
        "required": sorted(map(str, required)) if isinstance(required, list) else [],
    }


def _message(message: Message) -> dict[str, Any]:
    return {key: value for key in ("role", "call_id", "content", "calls") if (value := message.get(key)) is not None}


def _request(request: Request) -> dict[str, Any]:
    flag = request["options"].get("parallel_tool_calls")
    return {
        "agent": request["agent"],
        "system": request["system"],
        "messages": list(map(_message, request["messages"])),
        "tools": {tool["name"]: signature(tool) for tool in sorted(request["tools"], key=lambda tool: tool["name"])},
    } | ({} if flag is None else {"parallel_tool_calls": flag})


def snapshot_of(case_id: str, transcript: Transcript) -> Snapshot:
    head: Snapshot = {"format": FORMAT, "case": case_id}
    if "messages" in transcript:
        return head | {"messages": list(map(_message, transcript["messages"]))}
    kept = settled(transcript)
    return head | {
        "requests": list(map(_request, kept["requests"])),
        "tool_runs": kept["tool_runs"],
        "outputs": kept["outputs"],
    }


def worth_keeping(result: Result) -> bool:
    """Whether a snapshot may be taken of this run: it was played, and broke no rule."""
    return result["status"] == "pass" and "refused" not in result["transcript"]


def compare(expected: Snapshot, transcript: Transcript) -> Finding | None:
    actual = snapshot_of(expected["case"], transcript)
    expected = {key: [] for key in actual} | plain_numbers(expected)
    if not (difference := first_difference(expected, actual)):
        return None
    finding: Finding = {
        "rule": "history.rewrite" if "messages" in transcript else SNAPSHOT,
        "level": "fail",
        "message": f"{difference.where(expected, actual)}: it differs from the snapshot",
        "evidence": difference.lines(),
    }
    match difference.path:
        case ("requests", int(index), *_) if index < len(transcript["requests"]):
            finding["request"] = index
    return finding
