"""The tools that a request offers, and the options that steer their use."""

from collections import defaultdict
from collections.abc import Iterator

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.messages.difference import canonical
from handoff_conformance.plan.expectations.requests import TargetsToldApart
from handoff_conformance.plan.expectations.tools import (
    KeepsToolsInCycle,
    LeavesReplyOpen,
    OffersOwnTools,
    TurnsParallelCallsOff,
)
from handoff_conformance.plan.model import Step
from handoff_conformance.plan.spelling import answer_call, offered_as
from handoff_conformance.protocol.model import TargetCall
from handoff_conformance.spec import wording
from handoff_conformance.spec.model import SPEC


@is_due.register
def _has_targets(expected: TargetsToldApart, run: Run) -> bool:
    return any(request.role.targets for request in run.requests)


@breaches.register
def _told_apart(expected: TargetsToldApart, run: Run) -> Iterator[Breach]:
    for request in {step.agent: each for step, each in run.arrived.items() if each.exchange.prompt}.values():
        reaches = {canonical([tool, {}]): f"the tool {tool}" for tool in request.role.tools}
        for target, way in request.ways.items():
            call = canonical([way.name, way.args])
            if call in reaches:
                text = f"{reaches[call]} and {quote(target)} are both called as {way.name}, so one of them is lost"
                yield Breach("names-collide", text, request)
            reaches[call] = quote(target)


def _forces_last_answer(step: Step, request: ObservedRequest) -> bool:
    obstacle = request.exchange.obstacle
    return step.optional and (obstacle == "calls-forbidden" or bool(obstacle and not request.tools))


@breaches.register
def _keeps_tools(expected: KeepsToolsInCycle, run: Run) -> Iterator[Breach]:
    if _forces_last_answer(expected.step, request := run.arrived[expected.step]):
        text = "an endless cycle ends in a request without tools to call, not in an error"
        yield Breach("cycle-forces-answer", text, request)


@breaches.register
def _leaves_reply_open(expected: LeavesReplyOpen, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    obstacle, choice = request.exchange.obstacle, request.prompt["options"].get("tool_choice")
    if obstacle == "parallel-calls-off":
        yield Breach(obstacle, "it turns parallel calls off, so its model cannot make the reply's calls", request)
    elif obstacle == "call-forced":
        yield Breach(obstacle, f"it sets tool_choice to {choice}, so its model cannot give the reply", request)
    elif obstacle == "calls-forbidden" and not expected.step.optional:
        yield Breach(obstacle, "it sets tool_choice to none, so its model cannot make a call", request)


@breaches.register
def _turns_parallel_calls_off(expected: TurnsParallelCallsOff, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    if request.prompt["options"].get("parallel_tool_calls") is not False:
        yield Breach("parallel-calls-on", "it leaves parallel calls on, though the design has them off", request)


@breaches.register
def _offers_own_tools(expected: OffersOwnTools, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    if _forces_last_answer(expected.step, request):
        return
    own, evidence = _own_tools(run, request), [f"  offered: {', '.join(request.tools) or 'no tools'}"]
    for name, (kind, what) in own.items():
        if name not in request.tools:
            yield Breach(f"{kind}-not-offered", f"it is not offered {what}", request, evidence)
    for name in request.tools:
        if listing := _listed_agents(run, request, name):
            yield from _listed_wrongly(request, name, listing)
        elif name not in own and (foreign := _foreign(run, name)):
            kind, what = foreign
            yield Breach(kind, f"it is offered {name}, {what}, which it should not have", request, evidence)


def _own_tools(run: Run, request: ObservedRequest) -> dict[str, tuple[str, str]]:
    """By name, the sort of each tool and how to speak of it."""
    role = request.role
    own = {offered_as(role, name, request.tools): ("tool", f"its tool {name}") for name in role.tools}
    step, answer = request.exchange.step, run.recording.built.answers.get(role.name)
    if answer and (answer.name in request.tools or (step and answer_call(run.recording.built, step))):
        own[answer.name] = "answer", f"{answer.name}, its way to answer"
    return own | {way.name: ("target", f"{way.name}, its way to {target}") for target, way in request.ways.items()}


def _declared_ways(run: Run, tool: str) -> list[tuple[str, TargetCall]]:
    every = (item for ways in run.recording.built.calls.values() for item in ways.items())
    return [(target, way) for target, way in every if way.name == tool]


def _foreign(run: Run, tool: str) -> tuple[str, str] | None:
    """What a tool that is not this agent's is, if it is anyone's."""
    if declared := _declared_ways(run, tool):
        targets = {target for target, _ in declared}
        leads_anywhere = len(targets) > 1 or any(way.args for _, way in declared)
        return "foreign-target-offered", "a way to other agents" if leads_anywhere else f"a way to {min(targets)}"
    for member in (role.member for role in run.plan.roles.values()):
        transfers = (name for kind in SPEC.presets for name in wording.transfer_tools(kind, member))
        if tool in (*transfers, wording.delegation_tool(member)):
            return "foreign-target-offered", f"a way to {member}"
    if wording.identifier(tool) in map(wording.identifier, run.plan.tools):
        return "foreign-tool-offered", "a tool of another agent"
    return None


def _listed_agents(run: Run, request: ObservedRequest, tool: str) -> dict[str, tuple[list[object], set[str]]]:
    """Where one tool reaches several agents by an argument: the values that its schema lists, and who they are."""
    agents_by_value: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for target, way in _declared_ways(run, tool):
        for parameter, value in way.args.items():
            agents_by_value[parameter][canonical(value)].add(target)
    properties, listing = request.tools[tool]["parameters"].get("properties"), {}
    for parameter, agents in agents_by_value.items():
        match properties.get(parameter) if isinstance(properties, dict) else None:
            case {"enum": list(values)}:
                by_name = {canonical(role.member): {role.member} for role in run.plan.roles.values()}
                known = by_name | agents
                listing[parameter] = values, {name for value in values for name in known.get(canonical(value), ())}
    return listing


def _listed_wrongly(
    request: ObservedRequest, tool: str, listing: dict[str, tuple[list[object], set[str]]]
) -> Iterator[Breach]:
    for parameter, (values, listed) in listing.items():
        evidence = [f"  {parameter}: {quote(values, 160)}"]
        own = {target for target, way in request.ways.items() if way.name == tool and parameter in way.args}
        for target in sorted(own - listed):
            yield Breach("target-not-offered", f"{tool} does not list its target {target}", request, evidence)
    reachable = set.intersection(*(listed for _, listed in listing.values()))
    for stranger in sorted(reachable - request.ways.keys()):
        yield Breach("foreign-target-offered", f"{tool} lists {stranger}, which is no target", request, evidence)
