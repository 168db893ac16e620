"""The sets of options under which the OpenAI Agents SDK is checked. Each makes the SDK run other code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import agents
from agents.extensions.handoff_filters import remove_all_tools
from pydantic import BaseModel, Field

import handoff_kit as kit
from openai_agents_observers import NO_CALLBACKS, Callbacks, context_of
from openai_agents_outages import FailingHooks, FailingSession
from openai_agents_results import kinds_of, observe_fields, observe_progress
from output_models import output_text


@dataclass(frozen=True)
class Options:
    design: kit.Json
    kinds: tuple[str, ...] = ("agent", "graph", "manager")
    namespace: str | None = None  # holds every agent's tools, which only the Responses API allows
    handoff: kit.Json = field(default_factory=dict)  # of `agents.handoff`
    worker: kit.Json = field(default_factory=dict)  # of `Agent.as_tool`
    run: kit.Json = field(default_factory=dict)  # of `RunConfig`
    approval: kit.Json = field(default_factory=dict)  # of `RunState.approve`
    rejection: kit.Json = field(default_factory=dict)  # of `RunState.reject`
    session: Callable[[str, str | Path], Any] = agents.SQLiteSession  # takes an id and the database's path
    model: kit.Json = field(default_factory=dict)  # of `ModelSettings`
    callbacks: Callbacks = field(default_factory=Callbacks)
    tools: str = "function"  # their type, which `--tools` sets
    ends_by_callback: bool = False  # and not by a list of the tools that end a run
    guards_every_output: bool = False
    resumes_from_object: bool = False  # and from text only in another process


class Reason(BaseModel):
    reason: str


class Task(BaseModel):
    """Some work for a colleague."""

    input: str = Field(description="What to do.")


class LoggedSession(agents.SessionABC):  # type: ignore[misc]
    """A user's own store, which the SDK also gives the run's context."""

    def __init__(self, name: str, path: str | Path) -> None:
        self.session_id, self.inner = name, agents.SQLiteSession(name, path)

    async def get_items(self, limit: int | None = None, *, wrapper: Any = None) -> Any:
        kit.observe("session-read", {"limit": limit, "context": wrapper and context_of(wrapper)})
        return await self.inner.get_items(limit)

    async def add_items(self, items: list[kit.Json], *, wrapper: Any = None) -> None:
        kit.observe("session-write", {"items": kinds_of(items), "context": wrapper and context_of(wrapper)})
        observe_progress("at-session-write")
        await self.inner.add_items(items)

    async def pop_item(self, *, wrapper: Any = None) -> Any:
        kit.observe("session-pop", {"context": wrapper and context_of(wrapper)})
        return await self.inner.pop_item()

    async def clear_session(self, *, wrapper: Any = None) -> None:
        await self.inner.clear_session()


def compacting_session(name: str, path: str | Path) -> Any:
    def should_compact(facts: kit.Json) -> bool:
        """Never, since the stand-in does not play the provider's endpoint for compaction."""
        counts = {key: len(each) if isinstance(each, list) else each for key, each in facts.items()}
        kit.observe("compaction-policy", counts)
        return False

    store = LoggedSession(name, path)
    return agents.OpenAIResponsesCompactionSession(name, store, should_trigger_compaction=should_compact)


def is_enabled(context: Any, agent: Any) -> bool:
    kit.observe("is-enabled", {"agent": agent.name, "context": context_of(context)})
    return True


def keep_history(data: Any) -> Any:
    before, new = ([item.type for item in items] for items in (data.pre_handoff_items, data.new_items))
    seen = {"history": len(data.input_history), "before": before, "new": new}
    kit.observe("input-filter", {**seen, "context": context_of(data.run_context)})
    return data


def join_history(history: list[kit.Json], new: list[kit.Json]) -> list[kit.Json]:
    kit.observe("session-input", {"history": kinds_of(history), "new": kinds_of(new)})
    return history + new


def task_from(options: kit.Json) -> str:
    observe_fields("worker-input", options)
    return str(options["params"]["input"])


async def answer_from(result: Any) -> str:
    context = result.context_wrapper
    seen = {"call": result.agent_tool_invocation, "input": context.tool_input, "context": context_of(context)}
    observe_fields("worker-output", seen)
    return output_text(result.final_output)


def observe_worker_event(payload: kit.Json) -> None:
    if (event := payload["event"]).type == "run_item_stream_event":
        seen = {"agent": payload["agent"].name, "call": payload["tool_call"].call_id, "event": event.name}
        kit.observe("worker-event", seen)


def ending_callback(ending_tools: list[str]) -> Any:
    def decide(context: Any, results: list[Any]) -> Any:
        observe_fields("tool-results", [[each.tool, each.output, each.run_item.call_id] for each in results])
        answers = [each.output for each in results if each.tool.name in ending_tools]
        return agents.ToolsToFinalOutputResult(bool(answers), *answers[:1])

    return decide


class WorkerHooks(agents.RunHooks):  # type: ignore[misc]
    async def on_agent_start(self, context: Any, agent: Any) -> None:
        kit.observe("worker-start", {"agent": agent.name, "context": context_of(context)})


DESIGN = {"manager": {"silent_worker": "last-result"}}
NOT_STORED = {"store": False, "response_include": ["reasoning.encrypted_content"]}

OPTIONS = {
    "plain": Options(DESIGN),
    "remove-tools": Options({"graph": {"carries": "text"}}, ("graph",), handoff={"input_filter": remove_all_tools}),
    "nest-history": Options({}, ("graph",), handoff={"nest_handoff_history": True}),
    # Each decision also holds for the run's later calls to that tool.
    "always": Options(
        DESIGN,
        approval={"always_approve": True},
        rejection={"always_reject": True, "rejection_message": "The user rejects all such calls."},
    ),
    "outages": Options(DESIGN, callbacks=Callbacks(hooks=FailingHooks), session=FailingSession),
    # Only options that are plain values.
    "no-callbacks": Options(
        DESIGN,
        callbacks=NO_CALLBACKS,
        model=NOT_STORED,
        handoff={"tool_description_override": "Lets a colleague take over."},
        run={"session_settings": agents.SessionSettings(limit=60)},
        resumes_from_object=True,
    ),
    # Every callback and option that leaves a case's script as it is.
    "customized": Options(
        {"manager": {"silent_worker": "nothing"}},
        namespace="office",
        handoff={
            "input_type": Reason,
            "input_filter": keep_history,
            "is_enabled": is_enabled,
            "failure_error_function": lambda context, error: "The transfer failed.",
        },
        worker={
            "parameters": Task,
            "include_input_schema": True,
            "input_builder": task_from,
            "custom_output_extractor": answer_from,
            "on_stream": observe_worker_event,
            "hooks": WorkerHooks(),
            "failure_error_function": lambda context, error: "The worker failed.",
            "is_enabled": is_enabled,
        },
        run={
            "session_input_callback": join_history,
            "session_settings": agents.SessionSettings(limit=60),
            "reasoning_item_id_policy": "omit",
            "run_handoff_input_guardrails": True,
            "tool_not_found_behavior": "return_error_to_model",
            "tool_execution": {"pre_approval_tool_input_guardrails": True},
        },
        model=NOT_STORED,
        rejection={"rejection_message": "The user rejected this call."},
        session=compacting_session,
        ends_by_callback=True,
        guards_every_output=True,
        resumes_from_object=True,
    ),
}
