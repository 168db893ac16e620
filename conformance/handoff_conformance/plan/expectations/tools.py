"""The tools that an agent is offered, and what becomes of its calls."""

from collections.abc import Iterator
from dataclasses import dataclass

from handoff_conformance.plan.expectations.base import Expectation, OfRequest
from handoff_conformance.plan.model import MISHAPS, Action, Plan, Step
from handoff_conformance.plan.terms import Terms


@dataclass(frozen=True, eq=False)
class OffersOwnTools(OfRequest):
    """Its tools and a way to each target, and nothing of another agent's."""


@dataclass(frozen=True, eq=False)
class LeavesReplyOpen(OfRequest):
    """No option rules out the scripted reply."""


@dataclass(frozen=True, eq=False)
class KeepsToolsInCycle(OfRequest):
    """An endless cycle is not ended by forcing an answer."""


@dataclass(frozen=True, eq=False)
class TurnsParallelCallsOff(OfRequest):
    pass


@dataclass(frozen=True, eq=False)
class ToolRuns(OfRequest):
    """This call of the request's reply runs once, with its arguments."""

    action: Action


@dataclass(frozen=True, eq=False)
class ToldOfMishap(OfRequest):
    action: Action


def of_request(plan: Plan, step: Step, terms: Terms) -> Iterator[Expectation]:
    if step.optional:
        yield KeepsToolsInCycle("run.bounded", step)
    yield OffersOwnTools("tools.offered", step)
    yield LeavesReplyOpen("tools.callable", step)
    if not step.traits.parallel_calls and step.role.targets and terms.provider_of(step.role).honours_parallel_flag:
        yield TurnsParallelCallsOff("design.kept", step)
    if not step.reply.cancel:
        yield from (ToolRuns("tools.run-once", step, action) for action in step.actions if action.runs_tool)
    workers_answer_apart = plan.design["manager"].worker_sees == "conversation"
    for action in step.previous.actions if step.previous else ():
        requirement = "approval.rejection" if action.outcome == "rejected" else MISHAPS.get(action.outcome)
        if requirement and _hears_of(step, action) and not (action.work and workers_answer_apart):
            yield ToldOfMishap(requirement, step, action)


def _hears_of(step: Step, mishap: Action) -> bool:
    """Once another transfer has routed, an unknown one is a loser, which an SDK may erase."""
    takes_over = step.via == "closing" or (step.via == "handoff" and step.traits.carries == "all")
    return step.via == "resume" or (takes_over and mishap.outcome in ("raises", "rejected"))
