"""The sets of options under which the OpenAI Agents SDK is checked. A build may combine several."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import agents
from agents.extensions.handoff_filters import remove_all_tools
from pydantic import BaseModel, Field

import handoff_kit as kit
from openai_agents_observers import NO_CALLBACKS, Callbacks, context_of, observe_policy
from openai_agents_outages import FailingHooks, FailingSession
from openai_agents_results import kinds_of, observe_fields, observe_progress
from openai_agents_tools import TEXT_TOOLS
from output_models import output_text


@dataclass(frozen=True)
class Options:
    design: kit.Json = field(default_factory=lambda: {"manager": {"silent_worker": "last-result"}})
    kinds: tuple[str, ...] = ("agent", "graph", "manager")
    needs_responses: bool = False  # Chat Completions lacks something that these options use
    tools: str = "function"  # their type
    namespace: str | None = None  # holds every agent's tools
    handoff: kit.Json = field(default_factory=dict)  # of `agents.handoff`
    worker: kit.Json = field(default_factory=dict)  # of `Agent.as_tool`
    run: kit.Json = field(default_factory=dict)  # of `RunConfig`
    model: kit.Json = field(default_factory=dict)  # of `ModelSettings`
    approval: kit.Json = field(default_factory=dict)  # of `RunState.approve`
    rejection: kit.Json = field(default_factory=dict)  # of `RunState.reject`
    saving: kit.Json = field(default_factory=dict)  # of `RunState.to_string`
    restoring: kit.Json = field(default_factory=dict)  # of `RunState.from_string`
    context: Callable[..., Any] = dict  # takes the keyword `text`
    session: Callable[[str, str | Path], Any] = agents.SQLiteSession  # takes an id and the database's path
    callbacks: Callbacks = field(default_factory=Callbacks)
    reviews: bool = False  # each paused call, before the final decision
    ends_by_callback: bool = False  # and not by a list of the tools that end a run
    guards_every_output: bool = False
    resumes_from_object: bool = False  # and from text only in another process


def combined(names: list[str]) -> Options:
    """Where two of the named sets give the same field, the later one wins."""
    plain = vars(Options())
    return Options(
        **{key: value for name in names for key, value in vars(OPTIONS[name]).items() if value != plain[key]}
    )


class Customer(BaseModel):
    """A run's context that is no mapping, so that the SDK must be told how to save it."""

    text: str


class Order(BaseModel):
    """Some work for a colleague, which the SDK words by itself."""

    input: str
    urgency: Literal["high", "low"] = "low"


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


def compacting_session(name: str, path: str | Path, store: Callable[..., Any] = LoggedSession) -> Any:
    def should_compact(facts: kit.Json) -> bool:
        """Never, since the stand-in does not play the provider's endpoint for compaction."""
        counts = {key: len(each) if isinstance(each, list) else each for key, each in facts.items()}
        kit.observe("compaction-policy", counts)
        return False

    return agents.OpenAIResponsesCompactionSession(name, store(name, path), should_trigger_compaction=should_compact)


def is_enabled(context: Any, agent: Any) -> bool:
    kit.observe("is-enabled", {"agent": agent.name, "context": context_of(context)})
    return True


async def never_needs_approval(context: Any, args: kit.Json, call_id: str) -> bool:
    observe_policy(context, "worker", args, call_id)
    return False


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
    # A context that was restored from text lacks these fields.
    caller = {name: getattr(context, name, None) for name in ("agent", "tool_namespace", "tool_call")}
    observe_fields("worker-output", {**seen, **caller, "has_config": bool(getattr(context, "run_config", None))})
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


NOT_STORED = {"store": False, "response_include": ["reasoning.encrypted_content"]}

OPTIONS = {
    "remove-tools": Options({"graph": {"carries": "text"}}, ("graph",), handoff={"input_filter": remove_all_tools}),
    "nest-history": Options({}, ("graph",), handoff={"nest_handoff_history": True}),
    **{kind: Options(tools=kind, needs_responses=True) for kind in ("deferred", *TEXT_TOOLS)},
    # The SDK takes only a plain text for a silent worker's last result, and an MCP tool gives none.
    **{kind: Options({}, tools=kind, resumes_from_object=True) for kind in ("mcp", "mcp-policy")},
    "reviewed": Options(reviews=True, resumes_from_object=True),
    # After a turn with a tool, the last two items are a result without its call, and the answer.
    "short-window": Options(session=partial(agents.SQLiteSession, session_settings=agents.SessionSettings(limit=2))),
    "typed": Options(
        context=Customer,
        saving={"context_serializer": lambda customer: {"said": customer.text}, "strict_context": True},
        restoring={"context_deserializer": lambda saved: Customer(text=saved["said"]), "strict_context": True},
        worker={"parameters": Order, "needs_approval": never_needs_approval},
    ),
    # Each decision also holds for the run's later calls to that tool.
    "always": Options(
        approval={"always_approve": True},
        rejection={"always_reject": True, "rejection_message": "The user rejects all such calls."},
    ),
    "outages": Options(callbacks=Callbacks(hooks=FailingHooks), session=FailingSession),
    # While an output guardrail may refuse a tool's result, the SDK keeps a paused turn's items out of the session.
    "guarded-outages": Options(
        {"manager": {"silent_worker": "nothing"}},
        needs_responses=True,
        handoff={"input_filter": keep_history},
        model=NOT_STORED,
        session=partial(compacting_session, store=FailingSession),
        callbacks=Callbacks(hooks=FailingHooks),
        ends_by_callback=True,
        guards_every_output=True,
    ),
    # Only options that are plain values.
    "no-callbacks": Options(
        callbacks=NO_CALLBACKS,
        model=NOT_STORED,
        handoff={"tool_description_override": "Lets a colleague take over."},
        run={"session_settings": agents.SessionSettings(limit=60), "tool_name_collision_policy": "error"},
        resumes_from_object=True,
    ),
    # Every callback and option that leaves a case's script as it is.
    "customized": Options(
        {"manager": {"silent_worker": "nothing"}},
        needs_responses=True,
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
