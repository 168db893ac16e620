"""Turning a scripted call, such as a hand-off to `refunds`, into the tool name and arguments that this SDK uses."""

from collections.abc import Collection, Mapping

from handoff_conformance.cases.model import JsonObject
from handoff_conformance.cases.structure import Role
from handoff_conformance.messages.model import BUILT_IN_TOOLS, Call
from handoff_conformance.plan.actions import spec_name
from handoff_conformance.plan.arguments import with_argument, with_optional_arguments
from handoff_conformance.plan.malformed import spoiled
from handoff_conformance.plan.model import Action, Step
from handoff_conformance.protocol.model import Built, TargetCall
from handoff_conformance.spec import wording


def target_call(built: Built, role: Role, target: str, offered: Collection[str]) -> TargetCall:
    """The tool call by which `role` reaches `target`. The spec's call is used unless the driver has named another."""
    if declared := built.calls.get(role.name, {}).get(target):
        return declared
    names = role.spec_tools(target)
    return TargetCall(name=next((name for name in names if name in offered), names[0]))


def offered_as(role: Role, tool: str, offered: Collection[str]) -> str:
    """The name under which an ordinary tool is offered. An SDK may change its case and punctuation, as for agents."""
    alike = (n for n in offered if n not in role.tools and wording.identifier(n) == wording.identifier(tool))
    return tool if tool in offered else min(alike, default=tool)


def carrier_of(built: Built, tool: str, offered: Collection[str]) -> str:
    """The tool that takes a call to this one: the tool itself, or the shell or patch tool that runs it."""
    return tool if tool in offered else BUILT_IN_TOOLS.get(built.tool_types.get(tool, ""), tool)


def takes_note(built: Built, action: Action) -> bool:
    """Whether the call has a `message_arg` to fill. A call to a made-up target has one if a real target's call does."""
    if action.kind == "tool" or action.malformed == "missing-argument":
        return False
    ways = built.calls.get(action.caller.name, {})
    return any(way.message_arg for target, way in ways.items() if target == action.target or action.target not in ways)


def spell(built: Built, action: Action, offered: Mapping[str, JsonObject]) -> Call:
    """The call as the model sends it to this SDK. `offered` maps each tool in the request to its schema."""
    if action.kind == "tool":
        name = (
            offered_as(action.caller, action.target, offered)
            if action.runs_tool or action.outcome == "cut"
            else action.target
        )
        return {"id": action.id, "name": name, "args": action.args}
    if action.outcome == "unknown":
        way = _call_to_no_target(built, action, offered)
    else:
        way = target_call(built, action.caller, action.target, offered)
    args = {**action.args, **way.args}
    if action.task is not None:
        args = with_argument(args, way.task_arg or wording.TASK_ARGUMENT, action.task)
    if action.note is not None and way.message_arg:
        args = with_argument(args, way.message_arg, action.note)
    if action.fills_optional and way.name in offered:
        args = with_optional_arguments(args, offered[way.name])
    call: Call = {"id": action.id, "name": way.name, "args": args}
    return spoiled(call, action, way) if action.malformed else call


def answer_call(built: Built, step: Step) -> Call | None:
    """The reply as a call, if it is a final answer and its agent gives those through a tool."""
    typed, way = step.reply.object, built.answers.get(step.agent)
    if not way or step.actions or step.fails or step.ends_badly or (typed is None and step.traits.answer != "tool"):
        return None
    args = {way.text_arg: step.text} if way.text_arg else typed or {}
    return {"id": f"answer_{step.index + 1}", "name": way.name, "args": args}


def _call_to_no_target(built: Built, action: Action, offered: Collection[str]) -> TargetCall:
    """Make up a call to a target that the agent lacks, by copying a real target's call and swapping the name."""
    role = action.caller
    if declared := built.calls.get(role.name, {}).get(action.target):
        return declared
    real = {target: target_call(built, role, target, offered) for target in role.targets}
    taken = [(way.name, way.args) for way in real.values()] + [(tool, {}) for tool in role.tools]
    for target in role.workers if action.kind == "delegate" else role.siblings:
        made_up = _retargeted(real[target], target, action.target)
        if (made_up.name, made_up.args) not in taken:
            return made_up
    return TargetCall(name=spec_name(action))


def _retargeted(way: TargetCall, old: str, new: str) -> TargetCall:
    def forms(name: str) -> list[str]:
        legal = wording.legal_forms(name)[0]
        return [legal, legal.lower(), wording.identifier(name), name]

    swaps = [(was, now) for was, now in zip(forms(old), forms(new), strict=True) if was]
    whole_values = dict([*swaps, (old, new)])
    args: JsonObject = {
        key: whole_values.get(value, value) if isinstance(value, str) else value for key, value in way.args.items()
    }
    renamed = (now.join(way.name.rsplit(was, 1)) for was, now in swaps if was in way.name)
    name = way.name if args != way.args else next(renamed, way.name)
    return TargetCall(name=name, args=args, task_arg=way.task_arg, message_arg=way.message_arg)
