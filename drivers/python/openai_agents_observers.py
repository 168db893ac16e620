"""The OpenAI Agents SDK's hooks, guardrails and other callbacks. Each one observes what it is given, and lets it pass.

Callbacks that make the SDK leave its default code, such as `session_input_callback`, are among the driver's options.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import agents
from agents.tool_context import ToolContext

import handoff_kit as kit
from openai_agents_results import kinds_of, observe_progress
from output_models import output_text


def context_of(wrapper: Any) -> str | None:
    return None if wrapper.context is None else str(dict(wrapper.context)["text"])


def call_of(context: Any, agent: Any) -> kit.Json:
    """A shell and a patch tool get the run's own context, which names no call."""
    if not isinstance(context, ToolContext):
        return {"agent": agent.name}
    return {"agent": agent.name, "tool": context.tool_name, "call": context.tool_call_id}


def observe_policy(context: Any, tool: str, args: Any, call_id: str) -> None:
    kit.observe("approval-policy", {"tool": tool, "args": args, "call": call_id, "context": context_of(context)})


def observe_tool_context(context: Any) -> None:
    """Older releases lack some of these fields, and a release can be checked against the one before."""
    name, call = getattr(context, "qualified_tool_name", context.tool_name), context.tool_call_id
    agent, config = getattr(context, "agent", None), getattr(context, "run_config", None)
    seen = {"tool": name, "call": call, "agent": agent and agent.name, "approved": context.is_tool_approved(name, call)}
    kit.observe("tool-context", {**seen, "input": kinds_of(context.turn_input), "has_config": bool(config)})


class RunHooks(agents.RunHooks):  # type: ignore[misc]
    """Also logs the hand-offs, which a run's items do not show reliably, since an input filter may remove them."""

    def __init__(self) -> None:
        self.events: list[kit.Json] = []

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        kit.observe("run-agent-start", {"agent": agent.name, "context": context_of(context)})

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        kit.observe("run-agent-end", {"agent": agent.name, "output": output_text(output)})

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        handoff = {"source": from_agent.name, "target": to_agent.name}
        self.events.append({"type": "handoff", **handoff})
        kit.observe("run-handoff", {**handoff, "context": context_of(context)})
        observe_progress("at-handoff")

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        kit.observe("run-tool-start", call_of(context, agent))

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        kit.observe("run-tool-end", call_of(context, agent))

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        kit.observe("run-model-start", {"agent": agent.name, "items": len(input_items)})
        observe_progress("at-model-call")

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        kit.observe("run-model-end", {"agent": agent.name, "items": len(response.output)})


class AgentHooks(agents.AgentHooks):  # type: ignore[misc]
    """Unlike a run's hooks, these are called in a worker too."""

    def __init__(self, owner: str) -> None:
        self.owner = owner

    async def on_start(self, context: Any, agent: Any) -> None:
        kit.observe("agent-start", {"agent": agent.name, "context": context_of(context)})
        kit.observe("turn-input", {"agent": agent.name, "items": kinds_of(context.turn_input)})

    async def on_end(self, context: Any, agent: Any, output: Any) -> None:
        kit.observe("agent-end", {"agent": agent.name, "output": output_text(output)})

    async def on_handoff(self, context: Any, agent: Any, source: Any) -> None:
        kit.observe("agent-handoff", {"owner": self.owner, "source": source.name, "target": agent.name})

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        kit.observe("agent-tool-start", call_of(context, agent))
        if isinstance(context, ToolContext):
            observe_tool_context(context)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        kit.observe("agent-tool-end", call_of(context, agent))


def agent_options(name: str, guards_output: bool) -> kit.Json:
    def check_input(context: Any, agent: Any, given: Any) -> Any:
        kit.observe("input-guardrail", {"agent": agent.name, "context": context_of(context)})
        return agents.GuardrailFunctionOutput(output_info=name, tripwire_triggered=False)

    def check_output(context: Any, agent: Any, output: Any) -> Any:
        kit.observe("output-guardrail", {"agent": agent.name, "output": output_text(output)})
        return agents.GuardrailFunctionOutput(output_info=name, tripwire_triggered=False)

    return {
        "hooks": AgentHooks(name),
        "input_guardrails": [agents.InputGuardrail(check_input)],
        "output_guardrails": [agents.OutputGuardrail(check_output)] if guards_output else [],
    }


def tool_options(spec: kit.Json) -> kit.Json:
    async def needs_approval(context: Any, args: kit.Json, call_id: str) -> bool:
        observe_policy(context, spec["name"], args, call_id)
        return True

    def check_input(data: Any) -> Any:
        kit.observe("tool-input-guardrail", call_of(data.context, data.agent))
        return agents.ToolGuardrailFunctionOutput.allow(spec["name"])

    def check_output(data: Any) -> Any:
        kit.observe("tool-output-guardrail", call_of(data.context, data.agent))
        return agents.ToolGuardrailFunctionOutput.allow(spec["name"])

    return {
        # Other tools get no policy, since the SDK pauses whenever it cannot give a policy the arguments.
        "needs_approval": needs_approval if spec.get("approval") else False,
        "tool_input_guardrails": [agents.ToolInputGuardrail(check_input)],
        "tool_output_guardrails": [agents.ToolOutputGuardrail(check_output)],
    }


def handoff_options(source: str, target: str, options: kit.Json) -> kit.Json:
    def on_handoff(context: Any) -> None:
        kit.observe("on-handoff", {"source": source, "target": target, "context": context_of(context)})

    def on_handoff_with_input(context: Any, given: Any) -> None:
        on_handoff(context)
        kit.observe("handoff-input", vars(given))

    return {**options, "on_handoff": on_handoff_with_input if "input_type" in options else on_handoff}


def run_options() -> kit.Json:
    """Options for a whole run, which its workers inherit."""

    def filter_input(data: Any) -> Any:
        kit.observe("model-input-filter", {"agent": data.agent.name, "items": len(data.model_data.input)})
        return data.model_data

    def format_error(error: Any) -> None:
        name = "rejection-formatter" if error.kind == "approval_rejected" else "error-formatter"
        kit.observe(name, {"tool": error.tool_name, "call": error.call_id})
        seen = {"type": error.tool_type, "message": error.default_message, "context": context_of(error.run_context)}
        kit.observe(f"{name}-input", seen)

    return {"call_model_input_filter": filter_input, "tool_error_formatter": format_error}


class Callbacks(NamedTuple):
    """Each field gives the options of one kind of object."""

    agent: Callable[[str, bool], kit.Json] = agent_options
    tool: Callable[[kit.Json], kit.Json] = tool_options
    handoff: Callable[[str, str, kit.Json], kit.Json] = handoff_options
    run: Callable[[], kit.Json] = run_options
    hooks: Callable[[], RunHooks] = RunHooks


# An observing callback takes the place of a plain value, such as `needs_approval=True`, whose code then never runs.
NO_CALLBACKS = Callbacks(
    agent=lambda name, guards_output: {},
    tool=lambda spec: {"needs_approval": spec.get("approval", False)},
    handoff=lambda source, target, options: options,
    run=dict,
)
