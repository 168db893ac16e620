"""What Strands tells its users and no model: the events of its hooks and its stream, its results and what it saves."""

import handoff_kit as kit  # isort: skip

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from strands import Agent, hooks
from strands.multiagent import Swarm
from strands.multiagent.swarm import SwarmNode

from public_fields import public_fields

# These hold times, durations or random ids.
VARYING = {
    *("created_at", "updated_at", "start_time", "execution_time"),
    *("latencyMs", "timeToFirstByteMs", "metrics", "tracking_id"),
}


def observe_fields(name: str, value: Any) -> None:
    kit.observe(name, public_fields(value, lambda each: each.node_id if isinstance(each, SwarmNode) else None, VARYING))


def observe_store(folder: Path) -> None:
    """The files of a session."""
    for path in folder.rglob("*"):
        entry = {"path": path.relative_to(folder).as_posix(), "is_private": not path.stat().st_mode & 0o077}
        observe_fields("session-file", {**entry, "content": json.loads(path.read_bytes()) if path.is_file() else None})


def observe_stored_team(folder: Path) -> None:
    """What a session would restore if the process ended now, apart from the messages."""
    for path in folder.rglob("*agent.json"):
        observe_fields("session-in-run", json.loads(path.read_bytes()))


def context_in(invocation_state: kit.Json | None) -> Any:
    return (invocation_state or {}).get("context")


def _tools_of(interrupts: Any) -> list[str]:
    return sorted(each.reason["name"] for each in interrupts or ())


def _tokens(usage: kit.Json) -> kit.Json:
    return {"input": usage["inputTokens"], "output": usage["outputTokens"], "total": usage["totalTokens"]}


def observe_agent(agent: Agent) -> None:
    def observe(name: str, event: Any, **facts: Any) -> None:
        kit.observe(name, {"agent": event.agent.name, **facts})

    def started(event: Any) -> None:
        observe("agent-start", event, context=context_in(event.invocation_state))

    def ended(event: Any) -> None:
        observe("agent-end", event)
        if result := event.result:
            observe("agent-result", event, stop_reason=result.stop_reason)
            observe("agent-usage", event, **_tokens(result.metrics.latest_agent_invocation.usage))
            for tool in _tools_of(result.interrupts):
                observe("pause", event, tool=tool)

    def model_ended(event: Any) -> None:
        observe("model-end", event, stop_reason=event.stop_response and event.stop_response.stop_reason)

    def tool_started(event: Any) -> None:
        observe("tool-start", event, tool=event.tool_use["name"])

    def tool_ended(event: Any) -> None:
        observe("tool-end", event, tool=event.tool_use["name"], status=event.result["status"])

    agent.hooks.add_callback(hooks.BeforeInvocationEvent, started)
    agent.hooks.add_callback(hooks.AfterInvocationEvent, ended)
    agent.hooks.add_callback(hooks.AfterModelCallEvent, model_ended)
    agent.hooks.add_callback(hooks.BeforeToolCallEvent, tool_started)
    agent.hooks.add_callback(hooks.AfterToolCallEvent, tool_ended)


def observe_swarm(swarm: Swarm) -> None:
    def on(kind: Any, name: str) -> None:
        def observe(event: Any) -> None:
            node = {"node": event.node_id} if hasattr(event, "node_id") else {}
            kit.observe(name, {**node, "context": context_in(event.invocation_state)})
            if kind is hooks.BeforeNodeCallEvent:
                observe_fields("swarm-state", replace(swarm.state, results={}))  # `result` has the results
            if request := event.invocation_context:
                kit.observe(f"{name}-request", {**node, "turns": request.usage["turns_taken"]})

        swarm.hooks.add_callback(kind, observe)

    on(hooks.BeforeMultiAgentInvocationEvent, "swarm-start")
    on(hooks.AfterMultiAgentInvocationEvent, "swarm-end")
    on(hooks.BeforeNodeCallEvent, "node-start")
    on(hooks.AfterNodeCallEvent, "node-end")


def observe_event(event: kit.Json, workers: tuple[str, ...] = ()) -> None:
    """`workers` names the workers in whose stream the event lies, outermost first."""
    match event:
        case {"type": "multiagent_node_start"}:
            kit.observe("node-announced", {"node": event["node_id"], "type": event["node_type"]})
        case {"type": "multiagent_node_stop", "node_result": result}:
            kit.observe("node-result", {"node": event["node_id"], "status": result.status.value})
            kit.observe("node-usage", {"node": event["node_id"], **_tokens(result.accumulated_usage)})
        case {"type": "multiagent_node_interrupt"}:
            for tool in _tools_of(event["interrupts"]):
                kit.observe("node-pause", {"node": event["node_id"], "tool": tool})
        case {"type": "multiagent_handoff"}:
            kit.observe("handoff-message", event.get("message"))
        case {"type": "multiagent_node_stream"}:
            if "result" in event["event"]:
                kit.observe("node-streamed", {"node": event["node_id"]})
            observe_event(event["event"])
        case {"type": "tool_stream", "tool_stream_event": {"tool_use": call, "data": dict(inner)}}:
            observe_event(inner, (*workers, call["name"]))
        case {"message": {"role": role}} if workers:
            kit.observe("worker-streamed", {"path": workers, "role": role})


def observe_result(result: Any) -> None:
    """The result of a turn, or of its part up to a pause."""
    observe_fields("result", result)
    if request := result.invocation_context:
        kit.observe("request-usage", {"turns": request.usage["turns_taken"], **_tokens(request.usage)})
    if hasattr(result, "node_history"):
        kit.observe("swarm-result", {"status": result.status.value})
        kit.observe("node-history", [node.node_id for node in result.node_history])
        kit.observe("swarm-usage", _tokens(result.accumulated_usage))
        nodes = {name: [node.status.value, node.execution_count] for name, node in result.results.items()}
        kit.observe("swarm-nodes", {"runs": result.execution_count, "nodes": nodes})
