"""Driver for the OpenAI Agents SDK. A graph is made of hand-offs, and a manager of agents as tools."""

import handoff_kit as kit  # isort: skip

import argparse
import json
from functools import partial
from typing import Any

import agents
from agents.extensions.handoff_filters import remove_all_tools
from agents.tool_context import ToolContext
from openai.types import Reasoning

from official_clients import openai_client
from openai_agents_turns import ChainedConversation, Conversation, StoredConversation
from output_models import output_model

agents.set_tracing_disabled(True)  # or traces go to OpenAI

MODELS = {"openai-chat": agents.OpenAIChatCompletionsModel, "openai-responses": agents.OpenAIResponsesModel}
MEMORIES = {"session": Conversation, "previous-response": ChainedConversation, "conversation": StoredConversation}
# What a hand-off does to the history, as options of `agents.handoff`.
HANDOFFS: kit.Json = {
    "plain": {},
    "remove-tools": {"input_filter": remove_all_tools},
    "nest-history": {"nest_handoff_history": True},
}


def tool_from(spec: kit.Json) -> Any:
    async def call(context: ToolContext) -> Any:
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


def entry_from(team: kit.Json, calls: kit.Json, handoff_options: kit.Json) -> Any:
    """The agent that a team starts at. How the SDK names each transfer and delegation goes into `calls`."""
    workers: kit.Json = {}
    members = {member["name"]: agent_from(member, calls, workers) for member in team.get("members", [team])}
    for source, target in team.get("edges", []):
        handoff = agents.handoff(members[target], **handoff_options)
        members[source].handoffs.append(handoff)
        calls.setdefault(source, {})[target] = {"name": handoff.tool_name}
    return members[team["entry" if "members" in team else "name"]]


def agent_from(team: kit.Json, calls: kit.Json, workers: kit.Json) -> Any:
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


def build(team: kit.Json, memory: type[Conversation], handoff_options: kit.Json) -> kit.Built:
    calls: kit.Json = {}
    entry = entry_from(team, calls, handoff_options)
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
    parser.add_argument("--handoff", choices=HANDOFFS, default="plain", help="what a hand-off does to the history")
    options = parser.parse_args()
    memory, handoff = options.memory, options.handoff
    settings = [value for name, value in vars(options).items() if value != parser.get_default(name)]
    designs = {"plain": {"manager": {"silent_worker": "last-result"}}, "remove-tools": {"graph": {"carries": "text"}}}
    kit.serve(
        partial(build, memory=MEMORIES[memory], handoff_options=HANDOFFS[handoff]),
        name="-".join(["openai-agents", *settings]),
        packages=["openai-agents", "openai"],
        kinds=["agent", "graph", "manager"] if handoff == "plain" else ["graph"],
        providers=MODELS if memory == "session" else ["openai-responses"],
        features=[
            *("stream", "images", "history", "turns", "concurrent", "handoff-events", "nested-managers"),
            *("approval", "worker-approval", "saved-state", "cancel", "recovery"),
            *("typed-answers", "ending-tools", "shared-workers"),
            *("stored-history", "long-runs"),
        ],
        exact=[],
        design=designs.get(handoff),
    )


if __name__ == "__main__":
    main()
