"""What is expected of `build` and of `neutralize`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from handoff_conformance.cases.model import Flow, entry_agent
from handoff_conformance.cases.structure import Defect
from handoff_conformance.messages.model import Message, Part, calls_in, parts_of
from handoff_conformance.plan.expectations.base import Expectation
from handoff_conformance.plan.model import Plan
from handoff_conformance.plan.terms import Terms

# What a sound team is owed, by the first of these that it has.
_OWED = {
    "flow": "flow.ports",
    "manager-members": "swarm.manager-member",
    "nested-managers": "delegation.nested",
    "graph": "handoff.target-runs",
    "swarm": "handoff.target-runs",
    "manager": "delegation.fan-out",
    "agent": "run.output",
    "neutralize": "context.kept",
}


@dataclass(frozen=True, eq=False)
class Builds(Expectation):
    """The team is built, or `neutralize` answers."""


@dataclass(frozen=True, eq=False)
class MayBeRefused(Expectation):
    """If the team is refused, then as invalid."""


@dataclass(frozen=True, eq=False)
class IsRefused(Expectation):
    defect: Defect


@dataclass(frozen=True, eq=False)
class HasPorts(Expectation):
    step_name: str
    ports: Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class RewriteIsNeutral(Expectation):
    pass


@dataclass(frozen=True, eq=False)
class RewriteHasNoEmptyReply(Expectation):
    pass


@dataclass(frozen=True, eq=False)
class RewriteKeeps(Expectation):
    part: Part


@dataclass(frozen=True, eq=False)
class RewriteHides(Expectation):
    reasoning: str


def of_build(plan: Plan, terms: Terms) -> Iterator[Expectation]:
    if plan.refusal:
        yield IsRefused(plan.refusal.requirement, plan.refusal)
        return
    if plan.may_refuse:
        yield MayBeRefused("names.legal")
    else:
        owed = next(requirement for has, requirement in _OWED.items() if has in plan.kinds | plan.features)
        yield Builds("flow.output" if owed == "flow.ports" and not terms.has("ports") else owed)
    if not plan.structure:
        yield from _of_rewrite(plan.messages)
    elif isinstance(flow := plan.structure.team, Flow):
        for step in flow.steps:
            agent = entry_agent(step)
            yield HasPorts("flow.ports", step.name, {"inputs": agent.inputs, "outputs": agent.outputs})


def _of_rewrite(messages: list[Message]) -> Iterator[Expectation]:
    yield RewriteIsNeutral("history.neutral")
    yield RewriteHasNoEmptyReply("context.kept")
    calls = {call["id"] for call in calls_in(messages)}
    for message in messages:
        is_result = message["role"] == "tool"
        if is_result and message["call_id"] not in calls:  # owed to nobody
            continue
        for part in parts_of(message["content"]):
            text = part.get("text", "").strip()
            if part["type"] == "reasoning" and text:
                yield RewriteHides("context.no-foreign-reasoning", text)
            elif text or (part["type"] == "image" and message["role"] == "user"):
                yield RewriteKeeps("tools.result-delivered" if is_result else "context.kept", part)
