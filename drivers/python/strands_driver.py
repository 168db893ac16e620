"""Driver for Strands Agents. Members form a `Swarm`, and workers are agents as tools."""

import handoff_kit as kit  # isort: skip

import argparse
from functools import partial
from itertools import permutations
from typing import Any

from strands import Agent, ToolContext, tool
from strands.hooks import BeforeToolCallEvent
from strands.multiagent import Swarm

from log_observer import observe_log
from output_models import ANSWER, output_model
from strands_models import PROVIDERS, model_from
from strands_observers import context_in, observe_agent, observe_swarm
from strands_options import OPTIONS, Options
from strands_turns import Conversation, RestoredConversation

observe_log("strands")

SWARM = {
    "edges": "own",
    "winner": "last",
    "after_transfer": "closing-call",
    "carries": "message",
    "next_turn": "entry",
    "earlier_turns": "dropped",
}


def tool_from(spec: kit.Json) -> Any:
    async def call(tool_context: ToolContext) -> Any:
        kit.observe("tool-caller", {"agent": tool_context.agent.name, "tool": spec["name"]})
        context = context_in(tool_context.invocation_state)
        return await kit.acall_tool(spec["url"], tool_context.tool_use["input"], context)

    schema = {"json": spec["parameters"]}
    return tool(call, name=spec["name"], description=spec["description"], inputSchema=schema, context=True)


def agent_from(team: kit.Json, calls: kit.Json, options: Options, sessions: Any = None) -> Any:
    if "members" in team or "steps" in team:
        raise NotImplementedError("a member must be an agent or a manager")
    spec = kit.lead_of(team)
    workers = {worker["name"]: agent_from(worker, calls, options).as_tool() for worker in team.get("workers", [])}
    calls[spec["name"]] = {name: {"name": tool.tool_name, "task_arg": "input"} for name, tool in workers.items()}
    agent = Agent(
        name=team["name"],
        description=team.get("description"),
        system_prompt=spec["instructions"],
        model=model_from(spec["model"]),
        tools=[*map(tool_from, spec["tools"]), *workers.values()],
        structured_output_model=output_model(spec),
        session_manager=sessions,
        callback_handler=None,  # or it prints every reply
        **options.agent(team["name"]),
    )
    gated = {tool["name"] for tool in spec["tools"] if tool.get("approval")}

    def ask(event: Any) -> None:
        if event.tool_use["name"] in gated and event.interrupt("approval", reason=event.tool_use) != "approved":
            event.cancel_tool = "The call was rejected."

    observe_agent(agent)
    agent.hooks.add_callback(BeforeToolCallEvent, ask)
    return agent


def team_from(team: kit.Json, calls: kit.Json, options: Options, turn: kit.Json, sessions: Any) -> Any:
    """A session manager restores the team as it is made. An agent has no step limit to raise."""
    if "members" not in team:
        return agent_from(team, calls, options, sessions)
    agents = {member["name"]: agent_from(member, calls, options) for member in team["members"]}
    for source, target in permutations(team["members"], 2):
        args = {"agent_name": target["name"], **options.transfer}
        transfer = {"name": "handoff_to_agent", "args": args, "message_arg": "message"}
        calls[kit.lead_of(source)["name"]][target["name"]] = transfer
    limits = dict.fromkeys(("max_handoffs", "max_iterations"), turn["step_limit"]) if "step_limit" in turn else {}
    entry = agents[team["entry"]]
    swarm = Swarm([*agents.values()], entry_point=entry, session_manager=sessions, **limits, **options.swarm)
    observe_swarm(swarm)
    return swarm


def build(team: kit.Json, options: Options) -> kit.Built:
    calls: kit.Json = {}
    make_team = partial(team_from, team, calls, options)
    make_team({}, None)  # fills in `calls`, and raises if the SDK refuses the team
    kind = RestoredConversation if options.restores_every_turn else Conversation
    conversation_for = kit.per_conversation(lambda: kind(make_team))
    names = [member["name"] for member in team.get("members", [])]
    return kit.Built(
        run=lambda turn: conversation_for(turn).run(turn),
        resume=lambda params: conversation_for(params).resume(params),
        cancel=lambda params: conversation_for(params).cancel(),
        calls=calls,
        edges=[*permutations(names, 2)],
        answers={part["name"]: {"name": ANSWER} for part in kit.walk(team) if "output_schema" in part},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--options", choices=OPTIONS, default="plain", help="which of the SDK's options are set")
    chosen = parser.parse_args().options
    kit.serve(
        partial(build, options=OPTIONS[chosen]),
        name="strands-agents" if chosen == "plain" else f"strands-agents-{chosen}",
        packages=["strands-agents", "boto3", "anthropic", "google-genai", "openai"],
        kinds=["agent", "graph", "swarm", "manager"],
        providers=PROVIDERS,
        features=[
            *("images", "turns", "concurrent", "handoff-events", "nested-managers", "manager-members"),
            *("approval", "worker-approval", "saved-state", "cancel", "recovery", "typed-answers"),
            *("stored-history", "long-runs", "stream"),
            *("context", "model-settings", "streamed-text", "structured-results", "open-decisions"),
        ],
        exact=[],
        design={"graph": SWARM, "swarm": SWARM, "manager": {"silent_worker": "nothing"}},
    )


if __name__ == "__main__":
    main()
