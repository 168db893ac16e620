"""Driver for the OpenAI Agents SDK. A graph is made of hand-offs, and a manager of agents as tools."""

import handoff_kit as kit  # isort: skip

import argparse
from functools import partial
from typing import Any

import agents
from openai.types import Reasoning

from log_observer import observe_log
from official_clients import openai_client
from openai_agents_options import OPTIONS, Options, combined, ending_callback
from openai_agents_results import Spans
from openai_agents_tools import TEXT_TOOLS, tools_from
from openai_agents_turns import MEMORIES, Conversation
from output_models import output_model

agents.set_trace_processors([Spans()])  # or traces go to OpenAI
agents.set_tracing_disabled(False)  # the runner's environment turns tracing off
observe_log("openai.agents")

MODELS = {"openai-chat": agents.OpenAIChatCompletionsModel, "openai-responses": agents.OpenAIResponsesModel}


def entry_from(team: kit.Json, calls: kit.Json, options: Options, guarded: set[str]) -> Any:
    """The agent that a team starts at. How the SDK names each transfer and delegation goes into `calls`."""
    workers: kit.Json = {}
    members = {each["name"]: agent_from(each, calls, workers, options, guarded) for each in team.get("members", [team])}
    for source, target in team.get("edges", []):
        handoff = agents.handoff(members[target], **options.callbacks.handoff(source, target, options.handoff))
        members[source].handoffs.append(handoff)
        note = {"message_arg": "reason"} if "input_type" in options.handoff else {}
        calls.setdefault(source, {})[target] = {"name": handoff.tool_name, **note}
    return members[team["entry" if "members" in team else "name"]]


def agent_from(team: kit.Json, calls: kit.Json, workers: kit.Json, options: Options, guarded: set[str]) -> Any:
    spec = kit.lead_of(team)
    tool_options = tools_from(spec["tools"], options.tools, options.callbacks.tool)
    tools = tool_options.pop("tools")  # the rest are for MCP
    for worker in team.get("workers", []):
        workers.setdefault(worker["name"], agent_from(worker, calls, workers, options, set()))  # managers may share one
        tools.append(tool := workers[worker["name"]].as_tool(None, worker.get("description"), **options.worker))
        calls.setdefault(spec["name"], {})[worker["name"]] = {"name": tool.name, "task_arg": "input"}
    if options.namespace:
        tools = agents.tool_namespace(name=options.namespace, description="The tools of this office.", tools=tools)
    model = spec["model"]
    reasons = model["reasoning"] and model["provider"] == "openai-responses"
    reasoning = Reasoning(summary="auto") if reasons else None
    ending_tools = [tool["name"] for tool in spec["tools"] if tool.get("ends_run")]
    by_name = {"stop_at_tool_names": ending_tools} if ending_tools else "run_llm_again"
    return agents.Agent(
        name=team["name"],
        instructions=spec["instructions"],
        handoff_description=team.get("description"),
        tools=tools,
        **tool_options,
        tool_use_behavior=ending_callback(ending_tools) if options.ends_by_callback else by_name,
        output_type=output_model(spec),
        model=MODELS[model["provider"]](model["id"], openai_client(model)),
        model_settings=agents.ModelSettings(reasoning=reasoning, **options.model, **model.get("settings", {})),
        **options.callbacks.agent(team["name"], options.guards_every_output or team["name"] in guarded),
    )


def plain_answerers(team: kit.Json) -> set[str]:
    """The members that can only answer. On any other agent, even a passing output guardrail changes what the SDK does.

    The SDK then stores a reply's calls later, and gives a lead no earlier result in place of a worker's empty answer.
    """
    members = [each for each in team.get("members", [team]) if each["kind"] == "agent" and not each["tools"]]
    return {member["name"] for member in members} - {source for source, _ in team.get("edges", [])}


def build(team: kit.Json, memory: type[Conversation], options: Options) -> kit.Built:
    calls: kit.Json = {}
    # The SDK refuses output guardrails if the provider holds the conversation.
    guarded = set() if memory.is_sent_by_id else plain_answerers(team)
    entry = entry_from(team, calls, options, guarded)
    conversation_for = kit.per_conversation(lambda: memory(entry, openai_client(kit.entry_of(team)["model"]), options))
    names = [tool["name"] for part in kit.walk(team) for tool in part.get("tools", [])]
    built = kit.Built(
        run=lambda turn: conversation_for(turn).run(turn),
        resume=lambda params: conversation_for(params).resume(params),
        calls=calls,
        tool_types=dict.fromkeys(names, TEXT_TOOLS[options.tools]) if options.tools in TEXT_TOOLS else None,
    )
    return kit.cancellable(built)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", choices=MEMORIES, default="session", help="what holds the conversation")
    parser.add_argument("--options", choices=OPTIONS, nargs="+", default=[], help="the sets of options to combine")
    args = parser.parse_args()
    options, memory = combined(args.options), MEMORIES[args.memory]
    takes_text = options.tools in TEXT_TOOLS
    needs_responses = options.needs_responses or memory.is_held_by_provider
    settings = args.options if memory is Conversation else [args.memory, *args.options]
    kit.serve(
        partial(build, memory=memory, options=options),
        name="-".join(["openai-agents", *settings]),
        packages=["openai-agents", "openai"],
        kinds=options.kinds,
        providers=["openai-responses"] if needs_responses else MODELS,
        features=[
            *("stream", "images", "history", "turns", "concurrent", "handoff-events", "nested-managers"),
            *("approval", "worker-approval", "saved-state", "cancel", "recovery"),
            *("typed-answers", "shared-workers", "stored-history", "long-runs"),
            *("context", "model-settings", "streamed-text", "open-decisions"),
            # `tool_use_behavior` sees only the results of functions, and the other types return only a text.
            *(() if takes_text else ("ending-tools", "structured-results")),
        ],
        exact=[],
        design=options.design,
    )


if __name__ == "__main__":
    main()
