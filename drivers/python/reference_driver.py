"""Driver for the reference. It uses the async API, or with `--sync` the sync one."""

import handoff_kit as kit  # isort: skip

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

import handoff_reference as reference
from handoff_reference.models import CLIENTS

KINDS: dict[str, Callable[..., reference.Team]] = {
    "agent": reference.Agent,
    "graph": reference.Graph,
    "swarm": reference.Swarm,
    "manager": reference.Manager,
    "flow": reference.Flow,
}
FEATURES = [
    *("stream", "images", "history", "turns", "concurrent", "spans", "handoff-events", "delegation-events"),
    *("fall-through", "neutral-history", "neutralize", "manager-members", "nested-managers", "ports"),
]
ROLES = {"system": "system", "human": "user", "ai": "assistant"}


def team_from(spec: kit.Json) -> reference.Team:
    fields = {key: value for key, value in spec.items() if key != "kind"}
    for key in fields.keys() & {"members", "workers", "steps"}:
        fields[key] = [team_from(child) for child in spec[key]]
    if spec["kind"] == "manager":
        fields["lead"] = team_from(spec["lead"])
    if spec["kind"] == "agent":
        fields["model"] = reference.chat_model(**spec["model"])
        fields["tools"] = [
            reference.Tool(tool["name"], tool["description"], tool["parameters"], partial(kit.call_tool, tool["url"]))
            for tool in spec["tools"]
        ]
    return KINDS[spec["kind"]](**fields)


def content_from(content: str | list[kit.Json]) -> Any:
    def block(part: kit.Json) -> kit.Json:
        if part["type"] == "image":
            return {"type": "image_url", "image_url": {"url": part["url"]}}
        return {"type": part["type"], part["type"]: part["text"]}

    return content if isinstance(content, str) else [block(part) for part in content]


def content_to(content: Any) -> str | list[kit.Json]:
    def part(block: kit.Json) -> kit.Json:
        if block["type"] == "image_url":
            return {"type": "image", "url": block["image_url"]["url"]}
        return {"type": block["type"], "text": block[block["type"]]}

    return content if isinstance(content, str) else [part(block) for block in content]


def message_from(message: kit.Json) -> BaseMessage:
    content = content_from(message["content"])
    if message["role"] == "tool":
        return ToolMessage(content, tool_call_id=message["call_id"], name=message.get("name"))
    if message["role"] == "assistant":
        reply = AIMessage(content)
        reply.tool_calls = message.get("calls", [])  # the constructor takes only objects for arguments
        return reply
    return (SystemMessage if message["role"] == "system" else HumanMessage)(content)


def neutralize(messages: list[kit.Json]) -> list[kit.Json]:
    rewritten = reference.neutralize([message_from(message) for message in messages])
    return [{"role": ROLES[message.type], "content": content_to(message.content)} for message in rewritten]


class Conversations:
    """The conversations of one built team."""

    def __init__(self, team: reference.Team) -> None:
        self.graph = reference.build(team)
        self.states: dict[str, reference.State] = {}

    def run(self, turn: kit.Json) -> kit.Json:
        return self.finish(turn, list(self.graph.stream(**self.start(turn))))

    async def arun(self, turn: kit.Json) -> kit.Json:
        return self.finish(turn, [item async for item in self.graph.astream(**self.start(turn))])

    def start(self, turn: kit.Json) -> kit.Json:
        state = self.states.get(turn["conversation"], {})
        messages = [*state.get("messages", []), *map(message_from, turn.get("history", []))]
        new = {"messages": messages, "user": content_from(turn["user"]), "inputs": turn.get("inputs", {})}
        modes = [
            "values",
            "updates",
            "custom",
            *(["messages"] if turn.get("stream") else []),
        ]  # the last makes clients stream
        return {"input": {**state, **new}, "stream_mode": modes, "subgraphs": True}

    def finish(self, turn: kit.Json, items: list[Any]) -> kit.Json:
        *_, state = (data for namespace, mode, data in items if not namespace and mode == "values")
        self.states[turn["conversation"]] = state
        return {"output": state["output"], "events": [event for item in items for event in reference.events_in(*item)]}


def build(spec: kit.Json, sync: bool) -> kit.Built:
    team = team_from(spec)
    conversations = Conversations(team)
    ports = {step.name: reference.ports(step) for step in team.steps} if isinstance(team, reference.Flow) else None
    return kit.Built(conversations.run if sync else conversations.arun, ports=ports)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sync", action="store_true", help="use the sync API")
    kit.serve(
        partial(build, sync=parser.parse_args().sync),
        name="reference",
        packages=["langgraph", *(f"langchain-{p}" for p in ("core", "openai", "anthropic", "aws", "google-genai"))],
        kinds=KINDS,
        providers=CLIENTS,
        features=FEATURES,
        neutralize=neutralize,
    )


if __name__ == "__main__":
    main()
