"""LaunchDarkly's agent graphs, through `to_lang_graph`. Needs that SDK, and the `reference` extra's clients."""

import handoff_kit as kit  # isort: skip

import os
from collections import defaultdict
from functools import partial
from importlib import import_module
from uuid import uuid4

from handoff_reference import chat_model

# Where the OpenTelemetry SDK is installed, init_client aims an exporter at LaunchDarkly, whatever client it is given.
os.environ["OTEL_TRACES_SAMPLER"] = "always_off"

server = import_module("launchdarkly_ai_server")
agents = import_module("launchdarkly_ai_langchain_agents")


class Client:
    """In place of LaunchDarkly's own: serves flags and keeps events by context, of which each run has its own."""

    def __init__(self) -> None:
        self.flags: kit.Json = {}
        self.sources: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def variation(self, key: str, context: kit.Json, default: object) -> object:
        return self.flags.get(key, default)

    def track(self, event: str, context: kit.Json, data: kit.Json, value: float) -> None:
        self.sources[context["key"], event].append(data["configKey"])


client = Client()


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
    members = {agent["name"]: agent for agent in team["members"]}
    edges = {name: [{"key": target} for source, target in team["edges"] if source == name] for name in members}
    client.flags = {name: node_flag(agent) for name, agent in members.items()}
    client.flags[team["name"]] = {"root": team["entry"], "edges": edges}
    client.sources.clear()
    models = {name: chat_model(**agent["model"]) for name, agent in members.items()}
    tools = {
        tool["name"]: partial(kit.acall_tool, tool["url"]) for agent in members.values() for tool in agent["tools"]
    }

    async def run(turn: kit.Json) -> kit.Json:
        context = {"kind": "user", "key": str(uuid4())}
        options = {"tool_handlers": tools, "model_factory": lambda node: models[node.key], "context": context}
        graph = agents.to_lang_graph(server.resolve_graph(team["name"], context=context), options)
        try:
            result = await graph.invoke(kit.text_of(turn["user"]))
        except Exception as error:
            # `invoke` also builds the graph, and tracks a failure only once that is done.
            if client.sources[context["key"], "$ld:ai:graph:invocation_failure"]:
                raise
            raise kit.Invalid(error) from error
        sources = client.sources[context["key"], "$ld:ai:graph:handoff_success"]
        return {"output": result["response"], "events": [{"type": "handoff", "source": name} for name in sources]}

    return run


kit.serve(
    build,
    name="launchdarkly",
    packages=["launchdarkly-ai-server", "launchdarkly-ai-langchain-agents", "langgraph"],
    kinds=["graph"],
    providers=["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
    features=["concurrent", "handoff-events", "fall-through", "neutral-history"],
)
