"""The sets of options under which Strands is checked. Each makes the SDK run other code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from strands import hooks
from strands.agent import SlidingWindowConversationManager

import handoff_kit as kit
from strands_observers import observe_fields


@dataclass(frozen=True)
class Options:
    agent: Callable[[str], kit.Json] = lambda name: {}  # of `Agent`, for the agent with this name
    swarm: kit.Json = field(default_factory=dict)  # of `Swarm`
    transfer: kit.Json = field(default_factory=dict)  # further arguments that a model gives `handoff_to_agent`
    restores_every_turn: bool = False  # from a session, as a server does that keeps no team between requests


def count_visit(event: hooks.BeforeInvocationEvent) -> None:
    """Changes the agent, so that a snapshot shows whether the SDK resets or restores its state and its instructions."""
    state = event.agent.state
    kit.observe("agent-state", {"agent": event.agent.name, "state": state.get()})
    state.set("visits", (state.get("visits") or 0) + 1)
    event.agent.system_prompt = f"{event.agent.system_prompt}\nYou have been called."


def observe_interrupts(event: hooks.BeforeModelCallEvent) -> None:
    """What a user would save of a pause, if the run broke at this model call."""
    saved = event.agent.take_snapshot(include=["interrupt_state"]).data
    observe_fields("state-at-model-call", {"agent": event.agent.name, **saved})


class ObservedWindow(SlidingWindowConversationManager):  # type: ignore[misc]
    """With a tiny threshold, the SDK asks to compress at every model call. Only a full window is trimmed."""

    def reduce_context(self, agent: Any, e: Exception | None = None, **options: Any) -> None:
        kit.observe("reduce-context", {"agent": agent.name, "messages": len(agent.messages)})
        if len(agent.messages) > self.window_size:
            super().reduce_context(agent, e, **options)


def customized_agent(name: str) -> kit.Json:
    example = [("user", "Are you ready?"), ("assistant", "Yes, go ahead.")]
    return {
        "messages": [{"role": role, "content": [{"text": text}]} for role, text in example],
        "state": {"owner": name},
        "hooks": [count_visit, observe_interrupts],
        "conversation_manager": ObservedWindow(
            window_size=32, per_turn=2, pin_first=3, proactive_compression={"compression_threshold": 1e-6}
        ),
    }


class SwarmHooks(hooks.HookProvider):  # type: ignore[misc]
    def register_hooks(self, registry: Any, **_: Any) -> None:
        registry.add_callback(hooks.MultiAgentInitializedEvent, self.on_ready)

    def on_ready(self, event: Any) -> None:
        kit.observe("swarm-ready", {"id": event.source.id, "status": event.source.state.completion_status.value})


OPTIONS = {
    "plain": Options(),
    # Every option that leaves a case's script as it is.
    "customized": Options(
        agent=customized_agent,
        swarm={
            "id": "office",
            "hooks": [SwarmHooks()],
            "repetitive_handoff_detection_window": 8,
            "repetitive_handoff_min_unique_agents": 3,
        },
        transfer={"context": {"urgency": "high"}},
        restores_every_turn=True,
    ),
}
