"""A hook and a session store that fail for a moment in a resumed run, as a user's own services do.

The user then resumes the same state again, and no tool may run twice.
"""

from contextvars import ContextVar
from typing import Any

import agents

import handoff_kit as kit
from openai_agents_observers import RunHooks
from openai_agents_results import kinds_of, observe_progress, resumed_state

past_outages = ContextVar[set[str]]("past_outages")  # of the current resume


class Outage(Exception):
    """The driver resumes again after this error."""


def is_outage(error: BaseException | None) -> bool:
    """The SDK wraps an error from a tool's hook in one of its own."""
    return error is not None and (isinstance(error, Outage) or is_outage(error.__cause__))


def fail_once(moment: str) -> None:
    if resumed_state.get() and moment not in past_outages.get():
        past_outages.get().add(moment)
        kit.observe("outage", moment)
        raise Outage(moment)


class FailingHooks(RunHooks):
    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        """Fails only if one call was waiting, since the SDK would cancel any other call at a random point."""
        await super().on_tool_end(context, agent, tool, result)
        if (state := resumed_state.get()) and len(state.get_interruptions()) == 1:
            fail_once("tool-end")

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        await super().on_handoff(context, from_agent, to_agent)
        fail_once("handoff")

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        await super().on_llm_start(context, agent, system_prompt, input_items)
        fail_once("model-start")


class FailingSession(agents.SQLiteSession):  # type: ignore[misc]
    async def add_items(self, items: list[kit.Json]) -> None:
        """The first write of a tool's result is lost. The second is stored, and its confirmation is lost."""
        has_result = any(kind.endswith("_output") for kind in kinds_of(items))
        observe_progress("at-session-write")
        if has_result:
            fail_once("before-write")
        await super().add_items(items)
        if has_result:
            fail_once("after-write")
