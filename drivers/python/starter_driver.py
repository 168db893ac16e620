"""A driver for handoff-conformance: it creates each team with your SDK, and runs its turns.

As written it passes, on a toy SDK that knows only single agents. Put your SDK in its place, and declare more
kinds, providers and features as you map them.
"""

import handoff_kit as kit  # isort: skip  # first, so that nothing after it can reach the network

import json
from urllib.request import Request, urlopen


def build(team: kit.Json) -> kit.Run:
    """Create `team` with your SDK. Each agent's client must use its own `model["base_url"]`, with retries off."""

    def run(turn: kit.Json) -> str:
        return run_agent(team, kit.text_of(turn["user"]))

    return run


def run_agent(agent: kit.Json, user: str) -> str:
    """The toy SDK: replace it with yours."""
    urls = {tool["name"]: tool["url"] for tool in agent["tools"]}
    messages = [{"role": "system", "content": agent["instructions"]}, {"role": "user", "content": user}]
    for _ in range(25):
        reply = ask(agent, messages)
        if not reply.get("tool_calls"):
            return reply["content"] or ""
        messages.append(reply)
        for call in reply["tool_calls"]:
            function = call["function"]
            try:
                result = kit.call_tool(urls[function["name"]], json.loads(function["arguments"] or "{}"))
            except (KeyError, kit.ToolError) as error:
                result = f"Error: {error}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    raise RuntimeError("too many model calls")


def ask(agent: kit.Json, messages: list[kit.Json]) -> kit.Json:
    model = agent["model"]
    functions = [{key: tool[key] for key in ("name", "description", "parameters")} for tool in agent["tools"]]
    tools = {"tools": [{"type": "function", "function": function} for function in functions]} if functions else {}
    body = json.dumps({"model": model["id"], "messages": messages, **tools}).encode()
    with urlopen(
        Request(f"{model['base_url']}/chat/completions", body, {"Content-Type": "application/json"})
    ) as answer:
        reply: kit.Json = json.load(answer)["choices"][0]["message"]
    return reply


kit.serve(
    build,
    name="my-sdk",
    packages=[],  # your SDK's distributions, so that reports give their versions
    kinds=["agent"],  # agent, graph, swarm, manager, flow
    providers=["openai-chat"],
    features=[],
    exact=[],  # the kinds for which your SDK follows the spec's own wording
)
