"""Malformed transfers and delegations. An SDK may answer one with an error, or run its evident target.

A script has the first course: the call is answered, and the next reply makes it again. The second course is the same
script without that reply.
"""

from typing import Any

from msgspec.structs import replace

from handoff_conformance.cases.model import CaseFile, JsonObject
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.messages.model import Call
from handoff_conformance.plan.arguments import with_argument
from handoff_conformance.plan.model import Action, Plan
from handoff_conformance.protocol.model import TargetCall
from handoff_conformance.spec import wording


def without_retry(case: CaseFile, plan: Plan) -> CaseFile | None:
    """The case as it goes if the SDK accepts the malformed call. None if it has no such call."""
    steps = [step for step in plan.steps for action in step.actions if action.malformed]
    if not steps:
        return None
    step, call, retry = steps[-1], steps[-1].actions[0], steps[-1].next
    if len(steps) > 1 or len(step.actions) > 1:
        raise DocumentError(step.place, "a case has at most one malformed call, which is alone in its reply")
    if not retry or [(action.kind, action.target) for action in retry.actions] != [(call.kind, call.target)]:
        raise DocumentError(step.place, "after a malformed call, the agent's next reply makes just that call again")
    script = case.script or {}
    kept = [reply for position, reply in enumerate(script[step.agent]) if position != retry.placed.position]
    return replace(case, script={**script, step.agent: kept})


def missing_part(action: Action, way: TargetCall, sends_task: bool) -> str | None:
    """The argument that is to be malformed, if this SDK's call does not have it."""
    has_task = action.kind == "delegate" and sends_task
    match action.malformed:
        case "missing-argument" if not (has_task or way.args or way.message_arg):
            return "argument"
        case "task-as-object" if not has_task:
            return "task"
        case "name-in-list" if not _naming_arguments(action, way):
            return "argument that names its target"
    return None


def spoiled(call: Call, action: Action, way: TargetCall) -> Call:
    """The well-formed call with the action's flaw. Arguments that are not JSON are a string."""
    name, naming = call["name"], _naming_arguments(action, way)
    args: Any = call["args"]
    match action.malformed:
        case "not-json":  # in Python's notation, which a streaming parser cannot complete as it does truncated JSON
            args = repr(args or {"to": action.target})
        case "missing-argument":
            args = {}
        case "task-as-object":
            args = with_argument(args, way.task_arg or wording.TASK_ARGUMENT, {"goal": action.task})
        case "name-in-list":
            args = args | {key: [value] for key, value in naming.items()}
        case "name-in-other-case" if naming:
            args = args | {key: value.swapcase() for key, value in naming.items()}
        case "name-in-other-case":
            before, target, after = name.rpartition(wording.identifier(action.target))
            name = before + target.swapcase() + after if target else name.swapcase()
    return {"id": call["id"], "name": name, "args": args}


def _naming_arguments(action: Action, way: TargetCall) -> JsonObject:
    target = wording.identifier(action.target)
    return {key: value for key, value in way.args.items() if wording.identifier(str(value)) == target}
