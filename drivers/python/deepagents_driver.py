"""Driver for deepagents. Workers are subagents, behind the one tool `task`."""

import handoff_kit as kit  # isort: skip

from typing import Any

from deepagents import create_deep_agent
from langchain.agents.structured_output import ProviderStrategy
from langgraph.checkpoint.memory import InMemorySaver

from langgraph_observers import Observer
from langgraph_turns import FEATURES, INTERRUPTIONS, PACKAGES, Context, built, gated_tools, model_of, tool_from


def fields_of(spec: kit.Json) -> kit.Json:
    schema = spec.get("output_schema")
    return {
        "name": spec["name"],
        "model": model_of(spec),
        "system_prompt": spec["instructions"],
        "tools": [*map(tool_from, spec["tools"])],
        "middleware": [Observer(spec["name"])],
        "interrupt_on": gated_tools(spec) or None,
        "response_format": schema and ProviderStrategy({"title": "Answer", **schema}),
    }


def subagent_from(worker: kit.Json, calls: kit.Json) -> kit.Json:
    """A plain subagent can have none of its own, so a manager is given ready made."""
    body = {"runnable": agent_from(worker, calls)} if worker["kind"] == "manager" else fields_of(worker)
    return {"name": worker["name"], "description": worker.get("description", ""), **body}


def agent_from(team: kit.Json, calls: kit.Json, checkpointer: Any = None) -> Any:
    lead, workers = kit.lead_of(team), team.get("workers", [])
    calls[lead["name"]] = {
        worker["name"]: {"name": "task", "args": {"subagent_type": worker["name"]}, "task_arg": "description"}
        for worker in workers
    }
    subagents = [subagent_from(worker, calls) for worker in workers]
    return create_deep_agent(**fields_of(lead), subagents=subagents, context_schema=Context, checkpointer=checkpointer)


def build(team: kit.Json) -> kit.Built:
    calls: kit.Json = {}
    return built(agent_from(team, calls, InMemorySaver()), team, calls)


if __name__ == "__main__":
    kit.serve(
        build,
        name="deepagents",
        packages=["deepagents", *PACKAGES],
        kinds=["agent", "manager"],
        providers=["anthropic", "openai-responses"],  # its defaults; langgraph-swarm tries all of LangChain's clients
        features=[*FEATURES, *INTERRUPTIONS, "nested-managers", "shared-workers", "typed-answers", "ending-tools"],
        exact=[],
    )
