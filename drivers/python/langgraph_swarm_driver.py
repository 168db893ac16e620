"""Driver for langgraph-swarm, with LangChain's own agent and stock chat clients."""

import handoff_kit as kit  # isort: skip

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph_swarm import create_handoff_tool, create_swarm

from langchain_models import CLIENTS
from langgraph_observers import Observer
from langgraph_turns import FEATURES, INTERRUPTIONS, PACKAGES, Context, built, gated_tools, model_of, tool_from


def build(team: kit.Json) -> kit.Built:
    members, calls = [], {}
    for spec in team["members"]:
        name = spec["name"]
        handoffs = {
            target: create_handoff_tool(agent_name=target) for source, target in team["edges"] if source == name
        }
        calls[name] = {target: {"name": handoff.name} for target, handoff in handoffs.items()}
        tools = [*map(tool_from, spec["tools"]), *handoffs.values()]
        middleware = [Observer(name), *([HumanInTheLoopMiddleware(gated)] if (gated := gated_tools(spec)) else [])]
        model = model_of(spec)
        members.append(create_agent(model, tools, system_prompt=spec["instructions"], middleware=middleware, name=name))
    swarm = create_swarm(members, default_active_agent=team["entry"], context_schema=Context)
    return built(swarm.compile(checkpointer=InMemorySaver()), team, calls)


if __name__ == "__main__":
    kit.serve(
        build,
        name="langgraph-swarm",
        packages=["langgraph-swarm", *PACKAGES],
        kinds=["swarm"],
        providers=CLIENTS,
        features=[*FEATURES, *INTERRUPTIONS, "ending-tools"],
        exact=[],
        design={"swarm": {"broken_turn": "kept"}},
    )
