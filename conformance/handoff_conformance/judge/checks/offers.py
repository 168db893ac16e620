"""The tools that a request offers, and the options that steer their use."""

from collections import defaultdict
from typing import NamedTuple

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.check import Check, Checks, Fail
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.messages.difference import canonical
from handoff_conformance.messages.model import calls_in
from handoff_conformance.plan.model import Step
from handoff_conformance.plan.spelling import answer_call, carrier_of, offered_as
from handoff_conformance.protocol.model import TargetCall
from handoff_conformance.spec import wording
from handoff_conformance.spec.model import SPEC

checks = Checks()


def _forces_last_answer(step: Step, request: ObservedRequest) -> bool:
    obstacle = request.exchange.obstacle
    return step.optional and (obstacle == "calls-forbidden" or bool(obstacle and not request.tools))


@checks.each_request
def endless_cycle_keeps_its_tools(run: Run, step: Step, request: ObservedRequest, check: Check) -> None:
    if step.optional:
        fail = check("run.bounded")
        if _forces_last_answer(step, request):
            message = "an endless cycle ends in a request without tools to call, not in an error"
            fail("cycle-forces-answer", message, request)


@checks.each_request
def offers_own_tools_and_no_others(run: Run, step: Step, request: ObservedRequest, check: Check) -> None:
    fail = check("tools.offered")
    if _forces_last_answer(step, request):
        return
    own, evidence = _own_tools(run, step, request), [f"  offered: {', '.join(request.tools) or 'no tools'}"]
    for name, (kind, what) in own.items():
        if name not in request.tools:
            fail(kind, f"the agent is not offered {what}", request, evidence)
    for name in request.tools:
        if enums := _target_enums(run, request, name):
            _lists_own_targets(request, name, enums, fail)
        elif name not in own and (foreign := _foreign(run, name)) and not _is_placeholder(run, request, name):
            kind, what = foreign
            fail(kind, f"the agent is offered {name}, {what}, which it should not have", request, evidence)


def _own_tools(run: Run, step: Step, request: ObservedRequest) -> dict[str, tuple[str, str]]:
    """The tools that the request must offer. Each name has the kind of finding if it is missing, and words for it."""
    role, built = request.role, run.recording.built
    carriers = {carrier_of(built, offered_as(role, name, request.tools), request.tools): name for name in role.tools}
    own = {carrier: ("tool-not-offered", f"its tool {name}") for carrier, name in carriers.items()}
    if (answer := built.answers.get(role.name)) and (answer.name in request.tools or answer_call(built, step)):
        own[answer.name] = "answer-not-offered", f"{answer.name}, its way to answer"
    for target, call in request.target_calls.items():
        own[call.name] = "target-not-offered", f"{call.name}, its way to {target}"
    return own


def _declared_calls(run: Run, tool: str) -> list[tuple[str, TargetCall]]:
    """Each target that any agent reaches through this tool, according to the driver."""
    every = (item for calls in run.recording.built.calls.values() for item in calls.items())
    return [(target, call) for target, call in every if call.name == tool]


def _foreign(run: Run, tool: str) -> tuple[str, str] | None:
    """If the tool belongs to another agent, return the kind of finding for offering it, and words for the tool."""
    if declared := _declared_calls(run, tool):
        targets = {target for target, _ in declared}
        leads_anywhere = len(targets) > 1 or any(call.args for _, call in declared)
        return "foreign-target-offered", "a way to other agents" if leads_anywhere else f"a way to {min(targets)}"
    for member in (role.member for role in run.plan.roles.values()):
        transfers = (name for kind in SPEC.presets for name in wording.transfer_tools(kind, member))
        if tool in (*transfers, wording.delegation_tool(member)):
            return "foreign-target-offered", f"a way to {member}"
    if wording.identifier(tool) in map(wording.identifier, run.plan.tools):
        return "foreign-tool-offered", "a tool of another agent"
    return None


def _is_placeholder(run: Run, request: ObservedRequest, name: str) -> bool:
    """Whether the tool is an empty dummy, named after a call in the history.

    Bedrock refuses a history with calls unless the request offers tools, so an SDK may offer such dummies.
    """
    tool = request.tools[name]
    if run.is_exact or tool["parameters"].get("properties"):
        return False
    real = [each.tools[name]["description"] for each in run.requests if _owns(each, name) and name in each.tools]
    real += [run.plan.tools[name].description] if name in run.plan.tools else []
    return tool["description"] not in real and any(call["name"] == name for call in calls_in(request.messages))


def _owns(request: ObservedRequest, tool: str) -> bool:
    return tool in request.role.tools or any(call.name == tool for call in request.target_calls.values())


class _TargetEnum(NamedTuple):
    """A parameter that chooses the target, as `agent_name` does in `hand_off(agent_name)`."""

    parameter: str
    values: list[object]  # the values that the parameter's schema allows
    agents: set[str]  # the agents that those values stand for


def _target_enums(run: Run, request: ObservedRequest, tool: str) -> list[_TargetEnum]:
    agents_by_value: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for target, call in _declared_calls(run, tool):
        for parameter, value in call.args.items():
            agents_by_value[parameter][canonical(value)].add(target)
    properties, enums = request.tools[tool]["parameters"].get("properties"), []
    for parameter, agents in agents_by_value.items():
        match properties.get(parameter) if isinstance(properties, dict) else None:
            case {"enum": list(values)}:
                known = {canonical(role.member): {role.member} for role in run.plan.roles.values()} | agents
                named = {name for value in values for name in known.get(canonical(value), ())}
                enums.append(_TargetEnum(parameter, values, named))
    return enums


def _lists_own_targets(request: ObservedRequest, tool: str, enums: list[_TargetEnum], fail: Fail) -> None:
    for parameter, values, listed in enums:
        evidence = [f"  {parameter}: {quote(values, 160)}"]
        own = {target for target, call in request.target_calls.items() if call.name == tool and parameter in call.args}
        for target in sorted(own - listed):
            fail("target-not-offered", f"{tool} does not list its target {target}", request, evidence)
    reachable = set.intersection(*(enum.agents for enum in enums))
    for other in sorted(reachable - request.target_calls.keys()):
        fail("foreign-target-offered", f"{tool} lists {other}, which is no target", request, evidence)


@checks.each_request
def options_allow_the_reply(run: Run, step: Step, request: ObservedRequest, check: Check) -> None:
    fail, obstacle = check("tools.callable"), request.exchange.obstacle
    if obstacle == "parallel-calls-off":
        fail(obstacle, "the request turns parallel calls off, so the model cannot make the reply's calls", request)
    elif obstacle == "call-forced":
        choice = request.prompt["options"].get("tool_choice")
        fail(obstacle, f"the request sets tool_choice to {choice}, so the model cannot give the reply", request)
    elif obstacle == "calls-forbidden" and not step.optional:
        fail(obstacle, "the request sets tool_choice to none, so the model cannot make a call", request)


@checks.each_request
def parallel_calls_are_off_as_declared(run: Run, step: Step, request: ObservedRequest, check: Check) -> None:
    if not step.traits.parallel_calls and step.role.targets and request.exchange.provider.honours_parallel_flag:
        fail = check("design.kept")
        if request.prompt["options"].get("parallel_tool_calls") is not False:
            fail("parallel-calls-on", "the request leaves parallel calls on, though the design has them off", request)
