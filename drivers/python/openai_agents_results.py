"""What a run of the OpenAI Agents SDK leaves for its user: the result, the stream, the saved state and the trace."""

import sqlite3
from contextlib import closing
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import agents

import handoff_kit as kit
from public_fields import public_fields

# These hold random ids, or hashes of the ids that the provider gave.
VARYING = {"trace_id", "input_id", "item_digests", "before"}
# An outline of a state leaves these out, since they are large and other observations hold them.
LEFT_OUT = {"usage", "model_responses", "last_model_response", "tool", "trace", "context_meta", "guardrail"}

resumed_state = ContextVar[Any]("resumed_state", default=None)


def observe_fields(name: str, value: Any) -> None:
    named = agents.Agent, agents.FunctionTool, agents.InputGuardrail, agents.OutputGuardrail
    kit.observe(name, public_fields(value, lambda each: each.name if isinstance(each, named) else None, VARYING))


def kinds_of(items: str | list[kit.Json]) -> list[str]:
    return ["user"] if isinstance(items, str) else [item.get("role") or item["type"] for item in items]


def observe_pauses(name: str, interruptions: list[Any]) -> None:
    for item in interruptions:
        kit.observe(name, {"agent": item.agent.name, "tool": item.name, "call": item.call_id})
    if interruptions:
        observe_fields(f"{name}-items", interruptions)


def outline(state: Any) -> Any:
    match state:
        case {"type": kind, "raw_item": item}:
            return f"{kind} {item.get('call_id', '')}".strip()
        case {"call_id": call, "type": kind}:
            return f"{kind} {call}"
        case dict():
            return {key: outline(each) for key, each in state.items() if each and key not in LEFT_OUT}
        case list():
            return [*map(outline, state)]
    return state


def observe_progress(moment: str) -> None:
    """The SDK keeps a resumed state up to date, so that a user can resume it again if the run breaks at this moment."""
    if state := resumed_state.get():
        observe_fields(f"state-{moment}", outline(state.to_json()))


def observe_stream(events: list[Any]) -> None:
    shown = [
        [event.name, event.item.agent] if event.type == "run_item_stream_event" else [event.type, event.new_agent]
        for event in events
        if event.type != "raw_response_event"
    ]
    observe_fields("stream", shown)


def observe_session(items: list[kit.Json]) -> None:
    kit.observe("session", kinds_of(items))
    observe_fields("session-items", items)


def observe_database(path: Path) -> None:
    """The tables and indexes of a stored session, which a later release must still open."""
    with closing(sqlite3.connect(path)) as database:
        for kind, name, definition in database.execute("SELECT type, name, sql FROM sqlite_master").fetchall():
            rows = database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] if kind == "table" else None
            kit.observe("database", {"name": name, "definition": " ".join((definition or "").split()), "rows": rows})


def observe_error(error: Exception) -> None:
    run = getattr(error, "run_data", None)
    so_far = run and {"last_agent": run.last_agent, "new_items": [item.type for item in run.new_items]}
    observe_fields("error", {"type": type(error).__name__, "text": str(error), "run": so_far})


def observe_result(result: Any) -> None:
    observe_summary(result)
    names = "input", "new_items", "last_response_id"
    observe_fields("result", {**{name: getattr(result, name) for name in names}, "replies": len(result.raw_responses)})
    for each in (*result.tool_input_guardrail_results, *result.tool_output_guardrail_results):
        observe_fields("tool-guardrail-result", each.output)


def observe_summary(result: Any) -> None:
    """The TypeScript driver observes these under the same names, so that parity compares them."""
    observe_pauses("pause", result.interruptions)
    kit.observe("last-agent", result.last_agent.name)
    for item in result.new_items:
        kit.observe("new-item", {"agent": item.agent.name, "kind": item.type})
    kit.observe("next-input", kinds_of(result.to_input_list()))
    usage = result.context_wrapper.usage
    kit.observe("usage", {"requests": usage.requests})
    # Parity must skip the tokens: this build asks a Chat Completions stream for them only on OpenAI's own host.
    kit.observe("python-tokens", {"input": usage.input_tokens, "output": usage.output_tokens})
    guardrails = {
        "input": len(result.input_guardrail_results),
        "output": len(result.output_guardrail_results),
        "tool-input": len(result.tool_input_guardrail_results),
        "tool-output": len(result.tool_output_guardrail_results),
    }
    kit.observe("guardrail-results", guardrails)


class Spans(agents.TracingProcessor):  # type: ignore[misc]
    """Takes the place of the SDK's own processor, which would send each trace to OpenAI."""

    def __init__(self) -> None:
        self.open: dict[str, Any] = {}

    def on_span_start(self, span: Any) -> None:
        self.open[span.span_id] = span.span_data

    def on_span_end(self, span: Any) -> None:
        parent = self.open.get(span.parent_id)
        within = parent and [parent.type, getattr(parent, "name", None)]
        data = self.open.pop(span.span_id).export()
        # A model call's span repeats the request, which the snapshot already holds.
        if data["type"] not in ("generation", "response"):
            observe_fields("span", {**data, "within": within, "error": span.error})

    def on_trace_start(self, trace: Any) -> None:
        kit.observe("trace", trace.name)

    def on_trace_end(self, trace: Any) -> None: ...

    def shutdown(self) -> None: ...

    def force_flush(self) -> None: ...
