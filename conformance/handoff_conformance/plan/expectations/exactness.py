"""The spec's own wording and choices, which bind only an SDK that is exact."""

from collections.abc import Iterator
from dataclasses import dataclass

from handoff_conformance.cases.model import description_of
from handoff_conformance.plan.expectations.base import Expectation, OfRequest
from handoff_conformance.plan.model import Action, Plan, Step
from handoff_conformance.plan.terms import Terms
from handoff_conformance.spec import wording


@dataclass(frozen=True, eq=False)
class ToolAsInSpec(OfRequest):
    is_wording = True
    target: str
    any_name: bool  # where the spec's own names clash, an SDK that goes on has to find others


@dataclass(frozen=True, eq=False)
class NoParallelFlag(OfRequest):
    pass


@dataclass(frozen=True, eq=False)
class EndsInRoster(OfRequest):
    is_wording = True
    rosters: list[str]  # any one will do


@dataclass(frozen=True, eq=False)
class AnsweredInWords(OfRequest):
    is_wording = True
    action: Action
    words: str


@dataclass(frozen=True, eq=False)
class OpensWithOneMessage(OfRequest):
    pass


@dataclass(frozen=True, eq=False)
class TaskAsGiven(OfRequest):
    is_wording = True
    task: str


@dataclass(frozen=True, eq=False)
class AnswerAsGiven(OfRequest):
    is_wording = True
    action: Action


@dataclass(frozen=True, eq=False)
class ResultsInCallOrder(OfRequest):
    pass


def of_request(plan: Plan, step: Step, terms: Terms) -> Iterator[Expectation]:
    yield from _of_offer(plan, step)
    yield from _of_transfer(step)
    if "manager" in terms.exact:
        yield from _of_delegation(step)
    if step.via == "step":
        yield OpensWithOneMessage("flow.fresh-start", step)


def _of_offer(plan: Plan, step: Step) -> Iterator[Expectation]:
    role, any_name = step.role, bool(plan.structure and plan.structure.defects)
    if role.workers:
        yield from (ToolAsInSpec("delegation.tool", step, worker, any_name) for worker in role.workers)
        rosters = wording.rosters([(name, description_of(worker)) for name, worker in role.workers.items()])
        if not any_name:  # an SDK that has to find other names lists those
            yield EndsInRoster("delegation.roster", step, rosters)
    if role.preset:
        yield from (ToolAsInSpec(role.preset.tool_requirement, step, target, any_name) for target in role.siblings)
        if role.preset.parallel_flag_requirement:
            yield NoParallelFlag(role.preset.parallel_flag_requirement, step)


def _of_transfer(step: Step) -> Iterator[Expectation]:
    source, group, preset = step.previous, step.role.group, step.role.preset
    if step.via != "handoff" or not (source and source.transfer and group and preset):
        return
    winner = source.transfer.target
    for action in source.actions:
        if action.outcome == "routes":
            yield AnsweredInWords(preset.answer_requirement, step, action, wording.routed(group.kind, winner))
        elif action.outcome in ("ignored", "beaten"):
            requirement = "swarm.handoff-beats-delegation" if action.outcome == "beaten" else preset.answer_requirement
            yield AnsweredInWords(requirement, step, action, wording.passed_over(group.kind, winner))


def _of_delegation(step: Step) -> Iterator[Expectation]:
    if step.via == "delegation" and step.previous:
        yield OpensWithOneMessage("delegation.isolated", step)
        yield TaskAsGiven("delegation.isolated", step, step.previous.actions[step.scope[-1].call].task or "")
    if step.via == "resume" and step.previous and step.role.workers:
        answered = (a for a in step.previous.actions if a.result.strip() and a.work and a.work[-1].reply.object is None)
        yield from (AnswerAsGiven("delegation.reply", step, action) for action in answered)
        yield ResultsInCallOrder("delegation.reply", step)
