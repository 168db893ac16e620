"""The texts in a request: nothing lost, repeated, misplaced or leaked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from handoff_conformance.cases.model import description_of
from handoff_conformance.cases.structure import PLACEHOLDER
from handoff_conformance.plan.expectations.base import Expectation, OfRequest
from handoff_conformance.plan.model import Plan, Step
from handoff_conformance.plan.terms import Terms
from handoff_conformance.plan.tracking import TextKind, TrackedText
from handoff_conformance.plan.visibility import Visible, visible

# The spec does not say that these stand only once.
_MAY_REPEAT: set[TextKind] = {"argument", "task", "error", "reasoning"}

Misrendering = Literal["inputs-stale", "step-output-missing", "step-output-padded", "inputs-not-rendered"]
_MISRENDERINGS: dict[Misrendering, str] = {
    "inputs-stale": "flow.inputs-fresh",
    "step-output-missing": "flow.output",
    "step-output-padded": "flow.output",
    "inputs-not-rendered": "flow.inputs-rendered",
}


@dataclass(frozen=True, eq=False)
class Stands(OfRequest):
    tracked: TrackedText
    times: int  # at least


@dataclass(frozen=True, eq=False)
class NotRepeated(OfRequest):
    tracked: TrackedText
    times: int  # at most


@dataclass(frozen=True, eq=False)
class LeftBehind(OfRequest):
    """It is of this conversation, but the spec or the design does not pass it on."""

    tracked: TrackedText
    times: int  # that an equal text may stand


@dataclass(frozen=True, eq=False)
class KeptOut(OfRequest):
    """Texts that are none of this agent's business."""

    texts: Mapping[str, TrackedText]


@dataclass(frozen=True, eq=False)
class TaskGivenOnce(OfRequest):
    """Its task has a twin in the same words, which it must not see."""

    task: TrackedText


@dataclass(frozen=True, eq=False)
class InOrder(OfRequest):
    texts: Sequence[TrackedText]


@dataclass(frozen=True, eq=False)
class AnswersItsCall(OfRequest):
    tracked: TrackedText
    call_id: str


@dataclass(frozen=True, eq=False)
class NamedRightly(OfRequest):
    """Results of one reply that come as text do not stand under one another's tool."""

    results: Mapping[str, TrackedText]  # by call id


@dataclass(frozen=True, eq=False)
class HoldsText(OfRequest):
    """What the script's `when` asks for."""

    text: str


@dataclass(frozen=True, eq=False)
class Rendered(OfRequest):
    """Its inputs stand in its instructions, or at least they do not fail to in this way."""

    fault: Misrendering


@dataclass(frozen=True, eq=False)
class DescriptionNotRendered(OfRequest):
    worker: str
    description: str


def of_request(plan: Plan, step: Step, terms: Terms) -> Iterator[Expectation]:
    seen = visible(plan, step)
    by_text: dict[str, list[Visible]] = defaultdict(list)
    for each in seen:
        by_text[each.tracked.text].append(each)
    yield from _of_inputs(step)
    for alike in by_text.values():
        yield from _of_count(plan, step, alike)
    required = [each for each in seen if each.need == "required"]
    yield from _of_places(plan, step, required)
    yield from _of_twin_task(plan, step, seen)
    yield from _of_strangers(plan, step, by_text)
    when = step.reply.when
    # A design of its own need not pass on all that the case's author expected.
    if when and (not plan.is_adapted or any(when in each.tracked.text for each in required)):
        yield HoldsText("context.kept", step, when)


def _of_inputs(step: Step) -> Iterator[Expectation]:
    if step.role.agent.inputs:
        for fault, requirement in _MISRENDERINGS.items():
            yield Rendered(requirement, step, fault)
        for name, worker in step.role.workers.items():
            if PLACEHOLDER.search(description := description_of(worker)):
                yield DescriptionNotRendered("flow.inputs-rendered", step, name, description)


def _of_count(plan: Plan, step: Step, alike: list[Visible]) -> Iterator[Expectation]:
    required = [each for each in alike if each.need == "required"]
    allowed = [each for each in alike if each.need != "unwanted"]
    if required:
        last = required[-1]
        is_rendered = last.tracked.kind == "instructions" and step.role.agent.inputs
        if not is_rendered:
            # Good SDKs cancel a failed worker's siblings, too.
            requirement = "delegation.worker-failure" if _is_beside_failure(step, last) else last.requirement
            yield Stands(requirement, step, last.tracked, len(required))
    if any(each.tracked.kind in _MAY_REPEAT or _is_echoed(plan, step, each.tracked) for each in allowed):
        return
    if unwanted := [each for each in alike if each.need == "unwanted"]:
        yield LeftBehind(unwanted[-1].requirement, step, unwanted[-1].tracked, len(allowed))
    if allowed:
        yield NotRepeated(allowed[-1].requirement, step, allowed[-1].tracked, len(alike))


def _is_echoed(plan: Plan, step: Step, tracked: TrackedText) -> bool:
    """What went out as an argument may come back in the call's result as well."""
    speaker = plan.roles.get(tracked.speaker)
    if tracked.kind == "reply" and speaker and speaker.agent.output_schema:
        return True
    went_as_argument = tracked.kind == "note" or (tracked.kind == "reply" and step.traits.answer == "tool")
    return went_as_argument and speaker is step.role


def _is_beside_failure(step: Step, seen: Visible) -> bool:
    if seen.tracked.kind != "answer":
        return False
    given_by = next((entry.round for entry in step.thread.entries if entry.item is seen.tracked), None)
    return given_by is not None and any(action.outcome == "worker-fails" for action in given_by.actions)


def _of_places(plan: Plan, step: Step, required: list[Visible]) -> Iterator[Expectation]:
    if len(spoken := [each.tracked for each in required if _has_a_fixed_place(plan, step, each.tracked)]) > 1:
        yield InOrder("context.kept", step, spoken)
    yield from (AnswersItsCall(each.requirement, step, each.tracked, each.answers) for each in required if each.answers)
    results = {each.answers: each for each in required if each.answers}
    if step.via == "handoff" and len(results) > 1:
        for round in dict.fromkeys(entry.round for entry in step.thread.entries[: step.seen] if entry.round):
            if len(together := {a.id: results[a.id].tracked for a in round.actions if a.id in results}) > 1:
                yield NamedRightly("tools.result-delivered", step, together)


def _has_a_fixed_place(plan: Plan, step: Step, tracked: TrackedText) -> bool:
    """A typed answer's fields have no order, and nor have remembered tasks, which may have run at once."""
    speaker = plan.roles.get(tracked.speaker)
    is_typed = speaker is not None and speaker.agent.output_schema is not None
    is_remembered = step.scope[: len(tracked.scope)] != tracked.scope
    return tracked.kind in ("user", "reply") and not (is_typed or is_remembered)


def _of_twin_task(plan: Plan, step: Step, seen: list[Visible]) -> Iterator[Expectation]:
    tasks = [each.tracked for each in seen if each.tracked.kind in ("task", "argument")]
    if step.via != "delegation" or len(tasks) != 1:  # under some designs it may see the others
        return
    if any(other.kind == "task" and other is not tasks[0] for other in plan.origins[tasks[0].text]):
        yield TaskGivenOnce("delegation.isolated", step, tasks[0])


def _of_strangers(plan: Plan, step: Step, known: Mapping[str, object]) -> Iterator[Expectation]:
    kept_out: dict[str, dict[str, TrackedText]] = defaultdict(dict)
    for text, origins in plan.origins.items():
        if text not in known:
            conversation = plan.turns[step.turn].conversation
            near = (origin for origin in origins if plan.turns[origin.turn].conversation == conversation)
            origin = next(near, origins[0])
            kept_out[_what_keeps_out(plan, step, origin)][text] = origin
    return (KeptOut(requirement, step, texts) for requirement, texts in kept_out.items())


def _what_keeps_out(plan: Plan, step: Step, origin: TrackedText) -> str:
    if origin.kind == "instructions":
        return "context.own-instructions"
    if plan.turns[origin.turn].conversation != plan.turns[step.turn].conversation:
        return "run.isolated"
    is_from_outside_its_task = origin.scope[: len(step.scope)] != step.scope
    sees = plan.design["manager"].worker_sees
    shares_conversation = sees == "conversation" or (sees == "task-and-conversation" and is_from_outside_its_task)
    if origin.kind == "reasoning" and shares_conversation:  # as after a hand-off, where good SDKs disagree
        return "context.no-foreign-reasoning"
    if is_from_outside_its_task:
        return "delegation.shared" if step.role.is_shared else "delegation.isolated"
    if origin.scope != step.scope:
        return "delegation.reply"
    return "context.no-foreign-reasoning" if origin.kind == "reasoning" else "context.kept"
