"""Driver for Strands Agents. Members form a `Swarm`, and workers are agents as tools."""

import handoff_kit as kit  # isort: skip

import ast
import asyncio
from itertools import permutations
from typing import Any

from strands import Agent, Snapshot, ToolContext, tool
from strands.hooks import BeforeToolCallEvent
from strands.multiagent import Status, Swarm
from strands.session import FileSessionManager

from output_models import ANSWER, output_model, output_text
from strands_models import PROVIDERS, block_from, model_from
from strands_observers import context_in, observe_agent, observe_event, observe_result, observe_swarm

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


def agent_from(team: kit.Json, calls: kit.Json, sessions: Any = None) -> Any:
    if "members" in team or "steps" in team:
        raise NotImplementedError("a member must be an agent or a manager")
    spec = kit.lead_of(team)
    workers = {worker["name"]: agent_from(worker, calls).as_tool() for worker in team.get("workers", [])}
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
    )
    gated = {tool["name"] for tool in spec["tools"] if tool.get("approval")}

    def ask(event: Any) -> None:
        if event.tool_use["name"] in gated and event.interrupt("approval", reason=event.tool_use) != "approved":
            event.cancel_tool = "The call was rejected."

    observe_agent(agent)
    agent.hooks.add_callback(BeforeToolCallEvent, ask)
    return agent


def team_from(team: kit.Json, calls: kit.Json, turn: kit.Json) -> Any:
    """A session manager restores the team as it is made. An agent has no step limit to raise."""
    sessions = FileSessionManager("conversation", turn["store"]) if "store" in turn else None
    if "members" not in team:
        return agent_from(team, calls, sessions)
    agents = {member["name"]: agent_from(member, calls) for member in team["members"]}
    for source, target in permutations(team["members"], 2):
        transfer = {"name": "handoff_to_agent", "args": {"agent_name": target["name"]}, "message_arg": "message"}
        calls[kit.lead_of(source)["name"]][target["name"]] = transfer
    limits = dict.fromkeys(("max_handoffs", "max_iterations"), turn["step_limit"]) if "step_limit" in turn else {}
    swarm = Swarm([*agents.values()], entry_point=agents[team["entry"]], session_manager=sessions, **limits)
    observe_swarm(swarm)
    return swarm


def output_of(result: Any) -> str:
    if hasattr(result, "node_history"):
        if result.status != Status.COMPLETED:
            errors = [node.result for node in result.results.values() if node.status == Status.FAILED]
            raise RuntimeError(f"the swarm ended as {result.status.value}: {errors}")
        result = result.results[result.node_history[-1].node_id].result
    if result.stop_reason == "cancelled":
        raise RuntimeError("the turn was cancelled")
    return output_text(
        result.structured_output or "".join(block.get("text", "") for block in result.message["content"])
    )


async def go_on(team: Any, prompt: str | list[kit.Json], params: kit.Json) -> kit.Json:
    events = []
    async for event in team.stream_async(prompt, invocation_state={"context": params.get("context")}):
        observe_event(event)
        events.append(event)
    handoffs = [
        {"type": "handoff", "source": event["from_node_ids"][0], "target": event["to_node_ids"][0]}
        for event in events
        if event.get("type") == "multiagent_handoff"
    ]
    own = (event["event"] if event.get("type") == "multiagent_node_stream" else event for event in events)
    shown = {"events": handoffs, "streamed": "".join(event.get("data", "") for event in own)}
    result = events[-1]["result"]
    observe_result(result)
    if not result.interrupts:
        return {"output": output_of(result), **shown}
    paused = [{"id": each.id, "tool": each.reason["name"], "args": each.reason["input"]} for each in result.interrupts]
    state = team.serialize_state() if isinstance(team, Swarm) else team.take_snapshot(preset="session").to_dict()
    return {"paused": paused, "state": repr(state), **shown}  # not JSON: an image is bytes


def build(team: kit.Json) -> kit.Built:
    calls: kit.Json = {}
    team_from(team, calls, {})  # fills in `calls`, and raises if the SDK refuses the team
    teams: kit.Json = {}
    running: kit.Json = {}  # the task of each conversation that this process has begun

    def team_for(params: kit.Json) -> Any:
        if params["conversation"] not in teams:
            teams[params["conversation"]] = team_from(team, calls, params)
        return teams[params["conversation"]]

    async def run(turn: kit.Json) -> kit.Json:
        running[turn["conversation"]] = asyncio.current_task()
        prompt = turn["user"] if isinstance(turn["user"], str) else [*map(block_from, turn["user"])]
        return {"state": turn.get("store", "")} | await go_on(team_for(turn), prompt, turn)

    async def resume(params: kit.Json) -> kit.Json:
        paused, state = team_for(params), ast.literal_eval(params["state"])
        if params["conversation"] not in running:
            paused.deserialize_state(state) if isinstance(paused, Swarm) else paused.load_snapshot(
                Snapshot.from_dict(state)
            )
        running[params["conversation"]] = asyncio.current_task()
        answers = [
            {"interruptId": decision["id"], "response": "approved" if decision["approved"] else "rejected"}
            for decision in params["decisions"]
        ]
        return await go_on(paused, [{"interruptResponse": answer} for answer in answers], params)

    async def cancel(params: kit.Json) -> None:
        """A swarm has no `cancel` of its own."""
        (running[params["conversation"]] if "members" in team else team_for(params)).cancel()

    names = [member["name"] for member in team.get("members", [])]
    answers = {part["name"]: {"name": ANSWER} for part in kit.walk(team) if "output_schema" in part}
    return kit.Built(run, calls=calls, edges=[*permutations(names, 2)], answers=answers, resume=resume, cancel=cancel)


if __name__ == "__main__":
    kit.serve(
        build,
        name="strands-agents",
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
