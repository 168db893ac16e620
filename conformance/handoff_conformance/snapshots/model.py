"""The snapshot of one run."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

from handoff_conformance.messages.invented_ids import invented_ids, without_invented_ids
from handoff_conformance.messages.model import Message
from handoff_conformance.messages.transcript import Request
from handoff_conformance.results.observations import Play
from handoff_conformance.snapshots.events import event_lines
from handoff_conformance.snapshots.wire import Field, unread_fields

Json = dict[str, Any]


class RequestSnapshot(TypedDict):
    agent: str
    system: str
    messages: list[Message]
    tools: list[Json]
    parallel_tool_calls: NotRequired[bool]
    settings: NotRequired[Json]
    message_fields: NotRequired[list[Field]]
    envelope: NotRequired[Json]  # query, headers, system_names and system_cuts; releases up to 0.3 did not take it
    refused: NotRequired[str]  # the provider rule that refused the request


class Snapshot(TypedDict, total=False):
    withheld: str  # in a shared folder: why the build that wrote the folder gave no snapshot
    design: Json  # in a team's shared folder: the traits that the build declared, by kind of team
    plain_only: bool  # in a team's shared folder: the build's streamed run differed, so no streamed run is compared
    refused: str  # how the team was refused
    unfinished: bool  # the driver's process ended or hung
    built: Json  # what `build` returned
    requests: list[RequestSnapshot]
    tool_runs: list[Json]
    pauses: list[Json]
    outputs: list[str | None]
    events: list[str]
    overlaps: list[str]
    streamed: list[str]
    observations: list[Json]
    messages: list[Message]  # what `neutralize` returned


def snapshot_of(play: Play, *, other_fields: bool = True) -> Snapshot:
    """Take the snapshot of a play.

    Without `other_fields`, it leaves out the events, the observations, and the fields that only a request's raw body
    shows, such as its settings.
    """
    transcript = play.transcript
    assert transcript
    if "messages" in transcript:
        return {"messages": transcript["messages"]}
    snapshot: Snapshot = {}
    if "refused" in transcript:
        snapshot["refused"] = transcript["refused"]
    if "built" in transcript:
        snapshot["built"] = transcript["built"]
    invented = invented_ids(play.raw_ids)
    bodies = [*(play.raw if other_fields else ()), *["{}"] * len(transcript["requests"])]
    http = [*(play.http if other_fields else ()), *[None] * len(transcript["requests"])]
    snapshot["requests"] = [
        _request(request, body, sent_with, invented)
        for request, body, sent_with in zip(transcript["requests"], bodies, http, strict=False)
        if not request.get("unsettled")
    ]
    if transcript.get("unfinished"):  # how much else the driver had reported by then is a matter of timing
        return snapshot | {"unfinished": True}
    runs = (run for run in transcript["tool_runs"] if not run.get("unsettled"))
    snapshot["tool_runs"] = [{"tool": run["tool"], "args": run["args"]} for run in runs]
    if pauses := transcript.get("pauses"):
        snapshot["pauses"] = [{"tool": each["tool"], "args": each["args"]} for each in pauses]
    snapshot["outputs"] = transcript["outputs"]
    if other_fields and play.events:
        snapshot["events"] = event_lines(play.events)
    for key in ("overlaps", "streamed", "observations") if other_fields else ():
        if key in transcript:
            snapshot[key] = transcript[key]
    return snapshot


def _request(request: Request, body: str, http: Mapping[str, Any] | None, invented: dict[str, str]) -> RequestSnapshot:
    other = unread_fields(body)
    messages = request["messages"]
    snapshot = RequestSnapshot(
        agent=request["agent"],
        system=request["system"],
        messages=[_without_ids(message, invented) for message in messages] if invented else messages,
        tools=[{**tool, **other.of_tools.get(tool["name"], {})} for tool in request["tools"]],
        settings=({"model": request["model"]} if "model" in request else {}) | other.settings,
        message_fields=other.of_messages,
    )
    if http is not None:
        snapshot["envelope"] = {**http, **other.of_system}
    if (flag := request["options"].get("parallel_tool_calls")) is not None:
        snapshot["parallel_tool_calls"] = flag
    if "refused" in request:
        snapshot["refused"] = request["refused"]
    return snapshot


def _without_ids(message: Message, invented: dict[str, str]) -> Message:
    text = message["content"]
    return {**message, "content": without_invented_ids(text, invented)} if isinstance(text, str) else message


def for_sharing(play: Play, design: Json | None = None) -> Snapshot:
    """What every build of an SDK must agree on. A team's snapshot also has its design, and the tools' descriptions."""
    snapshot = snapshot_of(play, other_fields=False)
    if "messages" in snapshot:
        return {"messages": list(map(_unnamed, snapshot["messages"]))}
    requests = [_shared_request(each, with_descriptions=design is not None) for each in snapshot["requests"]]
    shared = Snapshot(requests=requests, tool_runs=snapshot["tool_runs"], outputs=snapshot["outputs"])
    return shared if design is None else Snapshot(design=design) | shared


def without_descriptions(shared: Snapshot) -> Snapshot:
    """A team's snapshot, reduced to what an earlier release took."""
    return shared | Snapshot(requests=[_shared_request(each, with_descriptions=False) for each in shared["requests"]])


def _shared_request(request: RequestSnapshot, with_descriptions: bool) -> RequestSnapshot:
    keys = ("type", "description") if with_descriptions else ("type",)
    tools = sorted(request["tools"], key=lambda tool: tool["name"])
    shared = RequestSnapshot(
        agent=request["agent"],
        system=request["system"],
        messages=list(map(_unnamed, request["messages"])),
        tools=[_shared_tool(tool, keys) for tool in tools],
    )
    if "parallel_tool_calls" in request:
        shared["parallel_tool_calls"] = request["parallel_tool_calls"]
    return shared


def _unnamed(message: Message) -> Message:
    fields = {key: value for key in ("role", "call_id", "content", "calls") if (value := message.get(key)) is not None}
    return cast(Message, fields)


def _shared_tool(tool: Json, keys: tuple[str, ...]) -> Json:
    """The tool's name, which parameters are required, and these keys of the tool and of each parameter."""

    def kept(schema: object) -> Json:
        return {key: schema[key] for key in keys if schema.get(key)} if isinstance(schema, dict) else {}

    properties, required = tool["parameters"].get("properties"), tool["parameters"].get("required")
    schemas = sorted(properties.items()) if isinstance(properties, dict) else []
    parameters = {
        "properties": {name: kept(schema) for name, schema in schemas},
        "required": sorted(map(str, required)) if isinstance(required, list) else [],
    }
    return {"name": tool["name"], **kept({"description": tool.get("description")}), "parameters": parameters}
