"""Teams as graphs that run one turn: a node for each member of a group, and a subgraph for each step of a flow."""

from functools import partial
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from . import events, history, wording
from .agent import Member, State
from .description import Agent, Flow, Graph, Group, Manager, Swarm, Team, by_name
from .node import Node, Work

Built = CompiledStateGraph[State]


def build(team: Team) -> Built:
    """Raises `NotImplementedError` for a kind of team where it cannot stand, and `ValueError` for any other fault."""
    if isinstance(team, Flow):
        return build_flow(team)
    return build_group(team if isinstance(team, Group) else Swarm(team.name, team.name, [team]))


def build_group(group: Group) -> Built:
    style, kinds = (wording.GRAPH, [Agent]) if isinstance(group, Graph) else (wording.SWARM, [Agent, Manager])
    members = by_name(group, group.members, *kinds)
    if strangers := {group.entry}.union(*group.edges) - members.keys():
        raise ValueError(f"{group.name!r} has no members named {sorted(strangers)}")
    graph = StateGraph(State).add_node("begin", partial(begin_turn, group)).add_edge(START, "begin")
    for name, team in members.items():
        member = Member(team, [target for source, target in group.edges if source == name], style)
        graph.add_node(events.node_name("member", name), Node(partial(run_member, group, member)))
    return graph.compile()


def begin_turn(group: Group, state: State) -> Command[Any]:
    messages = [*history.close_visit(state.get("messages", [])), HumanMessage(state["user"])]
    first = state.get("active", group.entry) if isinstance(group, Swarm) else group.entry
    return Command(update=State(messages=messages, model_calls=0), goto=events.node_name("member", first))


def run_member(group: Group, member: Member, state: State) -> Work[Command[Any]]:
    name = member.team.name
    update, target = yield from member.visit(
        state | State(inputs=state.get("inputs", {}) if name == group.entry else {})
    )
    if target:
        get_stream_writer()({"type": "handoff", "source": name, "target": target})
    elif isinstance(group, Graph) and len(member.targets) == 1:
        (target,) = member.targets.values()
        update["messages"].append(HumanMessage("Continue."))  # models refuse a request that ends on their own turn
    return Command(update=update | State(active=name), goto=events.node_name("member", target) if target else END)


def ports(step: Team) -> dict[str, list[str]]:
    """A manager has its lead's ports, and a swarm its entry member's."""
    if isinstance(step, Group):
        return ports(next(member for member in step.members if member.name == step.entry))
    if isinstance(step, Manager):
        return ports(step.lead)
    return {"inputs": list(step.inputs), "outputs": list(step.outputs) if isinstance(step, Agent) else []}


def build_flow(flow: Flow) -> Built:
    steps = {name: build(step) for name, step in by_name(flow, flow.steps, Agent, Manager, Swarm).items()}
    sources = {f"inputs.{port}" for port in flow.inputs}
    loose = list(flow.data)
    for step in flow.steps:
        targets = {f"{step.name}.{port}" for port in ports(step)["inputs"]}
        loose = [(source, target) for source, target in loose if source not in sources or target not in targets]
        sources |= {f"{step.name}.{port}" for port in ports(step)["outputs"]}
    if loose:
        raise ValueError(f"in {flow.name!r}, these edges do not join an output to a later input: {loose}")
    return StateGraph(State).add_node("flow", Node(partial(run_flow, flow, steps))).add_edge(START, "flow").compile()


def run_flow(flow: Flow, steps: dict[str, Built], state: State) -> Work[State]:
    values = {f"inputs.{port}": value for port, value in state.get("inputs", {}).items()}
    with events.span("flow", flow.name):
        for step in flow.steps:
            arrived = {target.rpartition("."): values[source] for source, target in flow.data if source in values}
            inputs = {port: value for (name, _, port), value in arrived.items() if name == step.name}
            end = yield steps[step.name], State(user=state.get("user") or "Begin.", inputs=inputs)
            values |= {f"{step.name}.{port}": end["output"] for port in ports(step)["outputs"]}
    return State(output=end["output"])
