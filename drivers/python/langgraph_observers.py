"""What LangChain tells a user's callbacks and middleware. These observers change nothing, and add no step."""

from typing import Any
from uuid import UUID

from langchain.agents.middleware import AgentMiddleware
from langchain_core.callbacks import BaseCallbackHandler

import handoff_kit as kit


def agent_in(metadata: kit.Json | None) -> str | None:
    return (metadata or {}).get("lc_agent_name")


class Callbacks(BaseCallbackHandler):
    """Given to a run at the top of the team, so a worker's calls show only if the SDK passes callbacks on."""

    run_inline = True

    def __init__(self) -> None:
        self.askers: dict[UUID, str | None] = {}

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        self.askers[run_id] = agent_in(details.get("metadata"))

    def on_llm_end(self, response: Any, *, run_id: UUID, **details: Any) -> None:
        usage = response.generations[0][0].message.usage_metadata or {}
        tokens = {"input": usage.get("input_tokens"), "output": usage.get("output_tokens")}
        kit.observe("usage", {"agent": self.askers.pop(run_id, None), **tokens})

    def on_tool_start(self, serialized: Any, input_str: str, **details: Any) -> None:
        kit.observe("tool-start", {"agent": agent_in(details.get("metadata")), "tool": serialized["name"]})


class Observer(AgentMiddleware):  # type: ignore[misc]
    """Given to one agent."""

    def __init__(self, owner: str) -> None:
        self.owner = owner

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        kit.observe("middleware-model-call", {"owner": self.owner, "last_message": request.messages[-1].type})
        return await handler(request)

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        kit.observe("middleware-tool-call", {"owner": self.owner, "tool": request.tool_call["name"]})
        return await handler(request)
