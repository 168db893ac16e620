"""Driver for langgraph-swarm, with LangChain's own agent and stock chat clients."""

import handoff_kit as kit  # isort: skip

from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph_swarm import create_handoff_tool, create_swarm

from handoff_reference.models import CLIENTS, chat_model
from reference_driver import content_from, message_from


def tool_from(spec: kit.Json) -> StructuredTool:
    async def call(**args: Any) -> str:
        return await kit.acall_tool(spec["url"], args)

    return StructuredTool.from_function(
        coroutine=call, name=spec["name"], description=spec["description"], args_schema=spec["parameters"]
    )


def build(team: kit.Json) -> kit.Built:
    members, calls = [], {}
    for spec in team["members"]:
        name = spec["name"]
        handoffs = {
            target: create_handoff_tool(agent_name=target) for source, target in team["edges"] if source == name
        }
        calls[name] = {target: {"name": handoff.name} for target, handoff in handoffs.items()}
        tools = [*map(tool_from, spec["tools"]), *handoffs.values()]
        members.append(create_agent(chat_model(**spec["model"]), tools, system_prompt=spec["instructions"], name=name))
    swarm = create_swarm(members, default_active_agent=team["entry"]).compile(checkpointer=InMemorySaver())

    async def run(turn: kit.Json) -> str:
        messages = [*map(message_from, turn.get("history", [])), HumanMessage(content_from(turn["user"]))]
        config = {"configurable": {"thread_id": turn["conversation"]}}
        if turn.get("stream"):
            async for _ in swarm.astream({"messages": messages}, config, stream_mode="messages", subgraphs=True):
                pass
            state = (await swarm.aget_state(config)).values
        else:
            state = await swarm.ainvoke({"messages": messages}, config)
        return str(state["messages"][-1].text)

    return kit.Built(run, calls=calls)


if __name__ == "__main__":
    kit.serve(
        build,
        name="langgraph-swarm",
        packages=[
            *("langgraph-swarm", "langgraph", "langchain"),
            *(f"langchain-{package}" for package in ("core", "openai", "anthropic", "aws", "google-genai")),
        ],
        kinds=["swarm"],
        providers=CLIENTS,
        features=["stream", "images", "history", "turns", "concurrent"],
        exact=[],
    )
