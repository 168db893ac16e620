"""What ADK's callbacks and a plugin see. Each returns None, which leaves the run as it is."""

from typing import Any

from google.adk.plugins import BasePlugin

import handoff_kit as kit


def _before_agent(callback_context: Any) -> None:
    kit.observe("agent-start", {"agent": callback_context.agent_name})


def _after_agent(callback_context: Any) -> None:
    kit.observe("agent-end", {"agent": callback_context.agent_name})


def _before_model(callback_context: Any, llm_request: Any) -> None:
    kit.observe("model-start", {"agent": callback_context.agent_name, "model": llm_request.model})


def _after_model(callback_context: Any, llm_response: Any) -> None:
    if (usage := llm_response.usage_metadata) and not llm_response.partial:
        # The count of input tokens follows the number of messages, which differs between the builds.
        tokens = {"has_input": bool(usage.prompt_token_count), "output": usage.candidates_token_count}
        kit.observe("model-usage", tokens)


def _before_tool(tool: Any, args: kit.Json, tool_context: Any) -> None:
    kit.observe("tool-start", {"agent": tool_context.agent_name, "tool": tool.name})


def _after_tool(tool: Any, args: kit.Json, tool_context: Any, tool_response: Any) -> None:
    kit.observe("tool-end", {"agent": tool_context.agent_name, "tool": tool.name})


CALLBACKS = {
    "before_agent_callback": _before_agent,
    "after_agent_callback": _after_agent,
    "before_model_callback": _before_model,
    "after_model_callback": _after_model,
    "before_tool_callback": _before_tool,
    "after_tool_callback": _after_tool,
}


class Observer(BasePlugin):  # type: ignore[misc]
    """Users guard a whole team's tools with a plugin, so a tool that the plugin misses goes unguarded."""

    async def before_tool_callback(self, *, tool: Any, tool_args: kit.Json, tool_context: Any) -> None:
        kit.observe("plugin-tool-start", {"agent": tool_context.agent_name, "tool": tool.name})
