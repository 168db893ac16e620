"""Driver for the OpenAI Agents SDK. A graph is made of hand-offs, and a manager of agents as tools."""

import handoff_kit as kit  # isort: skip

import json
from collections.abc import Iterator
from typing import Any

import agents
from agents.tool_context import ToolContext
from openai import AsyncOpenAI
from openai.types import Reasoning

agents.set_tracing_disabled(True)  # or traces go to OpenAI

MODELS = {"openai-chat": agents.OpenAIChatCompletionsModel, "openai-responses": agents.OpenAIResponsesModel}
CLIENT = AsyncOpenAI(api_key="unset", max_retries=0)  # its copies share one connection pool


def tool_from(spec: kit.Json) -> Any:
    async def call(context: ToolContext) -> str:
        return await kit.acall_tool(spec["url"], json.loads(context.tool_arguments or "{}"))

    # The helper brings the SDK's error handling, but takes a schema only from a Python signature.
    tool = agents.function_tool(
        call, name_override=spec["name"], description_override=spec["description"], strict_mode=False
    )
    tool.params_json_schema = spec["parameters"]
    return tool


def agent_from(team: kit.Json, calls: kit.Json) -> Any:
    """The agent that a team starts at. How the SDK names each transfer and delegation goes into `calls`."""
    if team["kind"] == "graph":
        members = {member["name"]: agent_from(member, calls) for member in team["members"]}
        for source, target in team["edges"]:
            handoff = agents.handoff(members[target])
            members[source].handoffs.append(handoff)
            calls.setdefault(source, {})[target] = {"name": handoff.tool_name}
        return members[team["entry"]]

    spec = team.get("lead", team)
    tools = [tool_from(tool) for tool in spec["tools"]]
    for worker in team.get("workers", []):
        tool = agent_from(worker, calls).as_tool(None, worker.get("description"))
        tools.append(tool)
        calls.setdefault(spec["name"], {})[worker["name"]] = {"name": tool.name, "task_arg": "input"}
    model = spec["model"]
    reasons = model["reasoning"] and model["provider"] == "openai-responses"
    return agents.Agent(
        name=team["name"],
        instructions=spec["instructions"],
        handoff_description=team.get("description"),
        tools=tools,
        model=MODELS[model["provider"]](model["id"], CLIENT.copy(base_url=model["base_url"], api_key=model["api_key"])),
        model_settings=agents.ModelSettings(reasoning=Reasoning(summary="auto") if reasons else None),
    )


def items_from(message: kit.Json) -> Iterator[kit.Json]:
    """Reasoning is left out: the SDK takes it only with the id that a provider gave it."""
    role, content = message["role"], message["content"]
    if role == "tool":
        yield {"type": "function_call_output", "call_id": message["call_id"], "output": kit.text_of(content)}
    elif role != "assistant":
        yield {"role": role, "content": content if isinstance(content, str) else [part_from(part) for part in content]}
    elif text := kit.text_of(content):
        parts = [{"type": "output_text", "text": text, "annotations": []}]
        yield {"type": "message", "role": role, "status": "completed", "content": parts}
    for call in message.get("calls", []):
        arguments = json.dumps(call["args"])
        yield {"type": "function_call", "call_id": call["id"], "name": call["name"], "arguments": arguments}


def part_from(part: kit.Json) -> kit.Json:
    if part["type"] == "image":
        return {"type": "input_image", "image_url": part["url"]}
    return {"type": "input_text", "text": part["text"]}


def build(team: kit.Json) -> kit.Built:
    calls: kit.Json = {}
    entry = agent_from(team, calls)
    conversations: dict[str, list[kit.Json]] = {}

    async def run(turn: kit.Json) -> kit.Json:
        messages = [*turn.get("history", []), {"role": "user", "content": turn["user"]}]
        items = conversations.get(turn["conversation"], []) + [item for each in messages for item in items_from(each)]
        if turn.get("stream"):
            result = agents.Runner.run_streamed(entry, items)
            async for _ in result.stream_events():
                pass
        else:
            result = await agents.Runner.run(entry, items)
        conversations[turn["conversation"]] = result.to_input_list()
        events = [
            {"type": "handoff", "source": item.source_agent.name, "target": item.target_agent.name}
            for item in result.new_items
            if item.type == "handoff_output_item"
        ]
        return {"output": result.final_output, "events": events}

    return kit.Built(run, calls=calls)


if __name__ == "__main__":
    kit.serve(
        build,
        name="openai-agents",
        packages=["openai-agents", "openai"],
        kinds=["agent", "graph", "manager"],
        providers=MODELS,
        features=["stream", "images", "history", "turns", "concurrent", "handoff-events", "nested-managers"],
        exact=[],
    )
