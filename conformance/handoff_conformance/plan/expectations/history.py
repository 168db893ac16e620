"""The form in which a member of a graph or swarm sees what came before."""

from collections.abc import Iterator
from dataclasses import dataclass

from handoff_conformance.plan.expectations.base import Expectation, OfRequest
from handoff_conformance.plan.model import Plan, Step
from handoff_conformance.plan.terms import Terms


@dataclass(frozen=True, eq=False)
class NeutralBeforeEntry(OfRequest):
    pass


@dataclass(frozen=True, eq=False)
class NativeSinceEntry(OfRequest):
    pass


@dataclass(frozen=True, eq=False)
class NativeThroughout(OfRequest):
    """Every earlier call is there as a call, in order, with the results in call order."""


@dataclass(frozen=True, eq=False)
class ManagerPrivacy(OfRequest):
    """A manager's calls are gone if its visit ended in a hand-off, and there if it ended in an answer."""


@dataclass(frozen=True, eq=False)
class CallsAsLines(OfRequest):
    """For a provider that would refuse them as calls."""

    is_wording = True


@dataclass(frozen=True, eq=False)
class NoOthersReasoning(OfRequest):
    pass


def of_request(plan: Plan, step: Step, terms: Terms) -> Iterator[Expectation]:
    role = step.role
    if not role.preset:
        return
    if role.preset.history == "neutral":
        yield NeutralBeforeEntry("history.neutral", step)
        if step.visit[0] is not step:
            yield NativeSinceEntry("history.own-loop-native", step)
        return
    yield NoOthersReasoning("swarm.history", step)
    if plan.turns[step.turn].follows_a_break:  # which of its calls survive is the SDK's choice
        return
    if terms.provider_of(role).needs_tools_for_tool_history and not (role.tools or role.targets):
        yield CallsAsLines("swarm.history", step)
    else:
        yield NativeThroughout("swarm.history", step)
        if "manager-members" in plan.features:
            yield ManagerPrivacy("swarm.manager-private", step)
