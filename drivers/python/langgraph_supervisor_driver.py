"""Driver for langgraph-supervisor. A supervisor is a manager whose workers get the conversation, and no task."""

import handoff_kit as kit  # isort: skip

from typing import Any

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph_supervisor import create_handoff_tool, create_supervisor

from langgraph_turns import FEATURES, PACKAGES, Context, built, model_of, tool_from


def graph_from(team: kit.Json, calls: kit.Json, checkpointer: Any = None) -> Any:
    spec = kit.lead_of(team)
    model, tools = model_of(spec), [*map(tool_from, spec["tools"])]
    if team["kind"] == "agent":
        return create_agent(model, tools, system_prompt=spec["instructions"], name=team["name"])
    workers = [graph_from(worker, calls) for worker in team["workers"]]
    calls[spec["name"]] = {each.name: {"name": create_handoff_tool(agent_name=each.name).name} for each in workers}
    supervisor = create_supervisor(
        workers,
        model=model,
        tools=tools,
        prompt=spec["instructions"],
        supervisor_name=spec["name"],
        context_schema=Context,
    )
    return supervisor.compile(checkpointer, name=team["name"])


def build(team: kit.Json) -> kit.Built:
    calls: kit.Json = {}
    return built(graph_from(team, calls, InMemorySaver()), team, calls)


if __name__ == "__main__":
    kit.serve(
        build,
        name="langgraph-supervisor",
        packages=["langgraph-supervisor", *PACKAGES],
        kinds=["manager"],
        providers=["openai-chat", "openai-responses", "anthropic"],  # those on which it turns parallel calls off
        features=[*FEATURES, "nested-managers"],
        exact=[],
        design={"manager": {"worker_sees": "conversation", "parallel_calls": False, "silent_worker": "nothing"}},
    )
