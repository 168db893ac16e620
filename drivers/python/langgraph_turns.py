"""What the drivers of SDKs on LangGraph share: tools, and the turns of a compiled graph that has a checkpointer."""

import json
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import StructuredTool
from langgraph.types import Command

import handoff_kit as kit
from langchain_messages import content_from, message_from
from langchain_models import chat_model
from langgraph_observers import Callbacks, agent_in
from langgraph_threads import config_for, dump, load

FEATURES = ["stream", "images", "history", "turns", "concurrent", "stored-history", "long-runs"]
FEATURES += ["context", "model-settings", "streamed-text", "structured-results"]
# Not `open-decisions`: `HumanInTheLoopMiddleware` raises unless a resume decides every paused call of a reply.
INTERRUPTIONS = ["approval", "worker-approval", "saved-state", "cancel", "recovery"]
PACKAGES = ["langgraph", "langchain"]
PACKAGES += [f"langchain-{part}" for part in ("core", "openai", "anthropic", "aws", "google-genai")]


@dataclass
class Context:
    text: str | None


def model_of(agent: kit.Json) -> Any:
    model: Any = chat_model(**agent["model"])
    if agent["model"]["provider"] == "openai-chat":
        model.stream_usage = True  # the default, unless the client is given a base URL
    return model


def tool_from(spec: kit.Json) -> StructuredTool:
    async def call(runtime: ToolRuntime[Any, Any], **args: Any) -> Any:
        kit.observe("tool-caller", {"agent": agent_in(runtime.config.get("metadata")), "tool": spec["name"]})
        return await kit.acall_tool(spec["url"], args, runtime.context and runtime.context.text)

    return StructuredTool.from_function(
        coroutine=call,
        name=spec["name"],
        description=spec["description"],
        args_schema=spec["parameters"],
        return_direct=spec.get("ends_run", False),
    )


def gated_tools(agent: kit.Json) -> dict[str, bool]:
    """As LangChain's `HumanInTheLoopMiddleware` takes them."""
    return {tool["name"]: True for tool in agent["tools"] if tool.get("approval")}


def built(graph: Any, team: kit.Json, calls: kit.Json) -> kit.Built:
    ending_tools = {tool["name"] for part in kit.walk(team) for tool in part.get("tools", []) if tool.get("ends_run")}

    async def go_on(given: Any, params: kit.Json) -> kit.Json:
        shown = await play(graph, given, params)
        state = await graph.aget_state(config_for(params))
        paused = [
            {"id": f"{interrupt.id}/{position}", "tool": action["name"], "args": action["args"]}
            for task in state.tasks
            if task.result is None
            for interrupt in task.interrupts
            for position, action in enumerate(interrupt.value["action_requests"])
        ]
        if paused:
            return {"paused": paused, "state": dump(graph.checkpointer, params["conversation"]), **shown}
        stored = {"state": dump(graph.checkpointer, params["conversation"])} if "store" in params else {}
        return {"output": output_of(state.values, ending_tools), **stored, **shown}

    async def run(turn: kit.Json) -> kit.Json:
        if "state" in turn:
            load(graph.checkpointer, turn["conversation"], turn["state"])
        messages = [*map(message_from, turn.get("history", [])), HumanMessage(content_from(turn["user"]))]
        return await go_on({"messages": messages}, turn)

    async def resume(params: kit.Json) -> kit.Json:
        load(graph.checkpointer, params["conversation"], params["state"])
        answers: kit.Json = {}
        for decision in params["decisions"]:
            answer = answers.setdefault(decision["id"].partition("/")[0], {"decisions": []})
            answer["decisions"].append({"type": "approve" if decision["approved"] else "reject"})
        return await go_on(Command(resume=answers), params)

    return kit.cancellable(kit.Built(run, calls=calls, resume=resume))


async def play(graph: Any, given: Any, params: kit.Json) -> kit.Json:
    """Run until the turn ends or pauses. A stream also holds tools' results, which are not shown to a user."""
    config, context = config_for(params) | {"callbacks": [Callbacks()]}, Context(params.get("context"))
    if not params.get("stream"):
        await graph.ainvoke(given, config, context=context)
        return {}
    stream = graph.astream(given, config, context=context, stream_mode="messages", subgraphs=True)
    return {"streamed": "".join([message.text async for _, (message, _) in stream if isinstance(message, AIMessage)])}


def output_of(values: kit.Json, ending_tools: set[str]) -> str:
    if typed := values.get("structured_response"):
        return json.dumps(typed, ensure_ascii=False, separators=(",", ":"))  # as `JSON.stringify`, for parity
    last_results = takewhile(lambda message: message.type == "tool", reversed(values["messages"]))
    return str(next((each for each in last_results if each.name in ending_tools), values["messages"][-1]).text)
