"""Driver for the OpenAI Agents SDK. A graph is made of hand-offs, and a manager of agents as tools."""

import handoff_kit as kit  # isort: skip

import argparse
import json
from functools import partial
from typing import Any

import agents
from agents.tool_context import ToolContext
from openai.types import Reasoning

from official_clients import openai_client
from openai_agents_turns import ChainedConversation, Conversation, StoredConversation
from output_models import output_model

agents.set_tracing_disabled(True)  # or traces go to OpenAI

MODELS = {"openai-chat": agents.OpenAIChatCompletionsModel, "openai-responses": agents.OpenAIResponsesModel}
MEMORIES = {"session": Conversation, "previous-response": ChainedConversation, "conversation": StoredConversation}


def tool_from(spec: kit.Json) -> Any:
    async def call(context: ToolContext) -> str:
        return await kit.acall_tool(spec["url"], json.loads(context.tool_arguments or "{}"))

    # The helper brings the SDK's error handling, but takes a schema only from a Python signature.
    tool = agents.function_tool(
        call,
        name_override=spec["name"],
        description_override=spec["description"],
        strict_mode=False,
        needs_approval=spec.get("approval", False),
    )
    tool.params_json_schema = spec["parameters"]
    return tool


def agent_from(team: kit.Json, calls: kit.Json, workers: kit.Json) -> Any:
    """The agent that a team starts at. How the SDK names each transfer and delegation goes into `calls`."""
    if team["kind"] == "graph":
        members = {member["name"]: agent_from(member, calls, workers) for member in team["members"]}
        for source, target in team["edges"]:
            handoff = agents.handoff(members[target])
            members[source].handoffs.append(handoff)
            calls.setdefault(source, {})[target] = {"name": handoff.tool_name}
        return members[team["entry"]]

    spec = kit.lead_of(team)
    tools = [tool_from(tool) for tool in spec["tools"]]
    for worker in team.get("workers", []):
        workers.setdefault(worker["name"], agent_from(worker, calls, workers))  # managers may share one
        tools.append(tool := workers[worker["name"]].as_tool(None, worker.get("description")))
        calls.setdefault(spec["name"], {})[worker["name"]] = {"name": tool.name, "task_arg": "input"}
    model = spec["model"]
    reasons = model["reasoning"] and model["provider"] == "openai-responses"
    ending_tools = [tool["name"] for tool in spec["tools"] if tool.get("ends_run")]
    return agents.Agent(
        name=team["name"],
        instructions=spec["instructions"],
        handoff_description=team.get("description"),
        tools=tools,
        tool_use_behavior={"stop_at_tool_names": ending_tools} if ending_tools else "run_llm_again",
        output_type=output_model(spec),
        model=MODELS[model["provider"]](model["id"], openai_client(model)),
        model_settings=agents.ModelSettings(reasoning=Reasoning(summary="auto") if reasons else None),
    )


def build(team: kit.Json, memory: type[Conversation]) -> kit.Built:
    calls: kit.Json = {}
    entry = agent_from(team, calls, workers={})
    conversation_for = kit.per_conversation(lambda: memory(entry, openai_client(kit.entry_of(team)["model"])))
    built = kit.Built(
        run=lambda turn: conversation_for(turn).run(turn),
        resume=lambda params: conversation_for(params).resume(params),
        calls=calls,
    )
    return kit.cancellable(built)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", choices=MEMORIES, default="session", help="what holds the conversation")
    memory = parser.parse_args().memory
    is_local = memory == "session"
    kit.serve(
        partial(build, memory=MEMORIES[memory]),
        name="openai-agents" if is_local else f"openai-agents-{memory}",
        packages=["openai-agents", "openai"],
        kinds=["agent", "graph", "manager"],
        providers=MODELS if is_local else ["openai-responses"],
        features=[
            *("stream", "images", "history", "turns", "concurrent", "handoff-events", "nested-managers"),
            *("approval", "worker-approval", "saved-state", "cancel", "recovery"),
            *("typed-answers", "ending-tools", "shared-workers"),
        ],
        exact=[],
        design={"manager": {"silent_worker": "last-result"}},
    )


if __name__ == "__main__":
    main()
