"""LaunchDarkly's agent graphs, through `to_lang_graph`. It declares the rewrite if the installed build has one."""

import handoff_kit as kit  # isort: skip

import os
from collections import defaultdict
from contextvars import ContextVar
from functools import partial
from typing import Any
from uuid import uuid4

import launchdarkly_ai_server as server
from langchain_core.callbacks import AsyncCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tracers.context import register_configure_hook
from launchdarkly_ai_langchain_agents import native_graph, to_lang_graph

from langchain_messages import message_from, message_to
from langchain_models import CLIENTS, chat_model

# Where the OpenTelemetry SDK is installed, init_client aims an exporter at LaunchDarkly, whatever client it is given.
os.environ["OTEL_TRACES_SAMPLER"] = "always_off"

GRAPH_KEY = "the graph's flag"  # not the team's name, which a lone agent's flag has
HAS_REWRITE = hasattr(native_graph, "_to_neutral_history")


class Client:
    """In place of LaunchDarkly's own: serves flags, and keeps hand-offs by context, of which each run has its own."""

    def __init__(self) -> None:
        self.flags: kit.Json = {}
        self.handoffs: defaultdict[str, list[kit.Json]] = defaultdict(list)

    def variation(self, key: str, context: kit.Json, default: object) -> object:
        return self.flags.get(key, default)

    def track(self, event: str, context: kit.Json, data: kit.Json, value: float) -> None:
        if event == "$ld:ai:graph:handoff_success":
            self.handoffs[context["key"]].append({"type": "handoff", "source": data["configKey"]})


class GraphWatch(AsyncCallbackHandler):
    """Notes whether LangGraph started."""

    has_started = False

    async def on_chain_start(self, *args: Any, **kwargs: Any) -> None:
        self.has_started = True


client = Client()
current_watch: ContextVar[GraphWatch | None] = ContextVar("current_watch", default=None)
register_configure_hook(current_watch, inheritable=False)


def node_flag(agent: kit.Json) -> kit.Json:
    fields = ("name", "description", "parameters")
    return {
        "_ldMeta": {"enabled": True},
        "model": {"name": agent["model"]["id"]},
        "provider": {"name": agent["model"]["provider"]},
        "instructions": agent["instructions"],
        "tools": {tool["name"]: {"type": "function"} | {key: tool[key] for key in fields} for tool in agent["tools"]},
    }


async def build(team: kit.Json) -> kit.Run:
    await server.init_client(client=client)
    members = {agent["name"]: agent for agent in team.get("members", [team])}
    edges = {name: [{"key": target} for source, target in team.get("edges", []) if source == name] for name in members}
    client.flags = {name: node_flag(agent) for name, agent in members.items()}
    client.flags[GRAPH_KEY] = {"root": kit.entry_of(team)["name"], "edges": edges}
    client.handoffs.clear()
    models = {name: chat_model(**agent["model"]) for name, agent in members.items()}
    tools = {
        tool["name"]: partial(kit.acall_tool, tool["url"]) for agent in members.values() for tool in agent["tools"]
    }

    async def run(turn: kit.Json) -> kit.Json:
        context = {"kind": "user", "key": str(uuid4())}
        options = {"tool_handlers": tools, "model_factory": lambda node: models[node.key], "context": context}
        graph = to_lang_graph(server.resolve_graph(GRAPH_KEY, context=context), options)
        current_watch.set(watch := GraphWatch())
        try:
            result = await graph.invoke(kit.text_of(turn["user"]))
        except Exception as error:
            if watch.has_started:  # `invoke` also builds the graph, and an error before that is done is a refusal
                raise
            raise kit.Invalid(error) from error
        return {"output": result["response"], "events": client.handoffs[context["key"]]}

    return run


def neutralize(messages: list[kit.Json]) -> list[kit.Json]:
    rewritten = native_graph._to_neutral_history([*map(message_from, messages)], AIMessage, HumanMessage)
    return [*map(message_to, rewritten)]


kit.serve(
    build,
    name="launchdarkly",
    packages=["launchdarkly-ai-langchain-agents", "launchdarkly-ai-server", "langgraph", "langchain-core"],
    kinds=["agent", "graph"],
    providers=CLIENTS,
    features=[
        "concurrent",
        "handoff-events",
        "fall-through",
        "neutral-history",
        "long-runs",  # LangGraph's default limit is high enough
        *(["neutralize"] if HAS_REWRITE else []),
    ],
    neutralize=neutralize,
)
