"""Which requirements a case puts to the test: those that some fault in playing it would break."""

from collections.abc import Iterable, Iterator

from handoff_conformance.judge.history import is_native
from handoff_conformance.messages.model import calls_in, parts_of
from handoff_conformance.plan.model import MISHAPS, Plan, Step
from handoff_conformance.spec.requirements import EXACT_PROVIDER

_OF_EVERY_REQUEST = ("request.accepted", "request.undisputed", "tools.offered", "run.deterministic")
_OF_EVENTS = {"events.spans", "handoff.event", "delegation.visible"}


def exercised(plan: Plan, provider: str, steps: Iterable[Step] | None = None) -> set[str]:
    """For the whole plan, or for the steps that a run got to."""
    if plan.refusal:
        return {plan.refusal.rule}
    if not plan.structure:
        rules = {"history.rewrite", "context.kept"}
        rules |= {"history.neutral"} if any(map(is_native, plan.messages)) else set()
        answered = {message.get("call_id") for message in plan.messages} & {c["id"] for c in calls_in(plan.messages)}
        rules |= {"tools.result-delivered"} if answered else set()
        parts = {part["type"] for message in plan.messages for part in parts_of(message["content"])}
        return rules | ({"context.no-foreign-reasoning"} if "reasoning" in parts else set())
    rules = {"names.legal"} if plan.may_refuse else set()
    reached = set(plan.steps if steps is None else steps)
    # Only a turn that gets to its output reports events.
    reporting = {
        turn.index
        for turn in plan.turns
        if turn.ending == "output" and all(step in reached or step.optional for step in turn.steps)
    }
    reasoners = {said.speaker for said in plan.said if said.kind == "reasoning"} - plan.roles.keys()  # in a history
    for step in filter(reached.__contains__, plan.steps):
        due = {"events.spans", *_OF_EVERY_REQUEST, *_of_request(plan, step), *_of_reply(step)}
        rules |= due if step.turn in reporting else due - _OF_EVENTS
        rules.update(sight.rule for sight in step.sights if sight.need != "optional")
        if reasoners - {step.agent}:
            rules.add("context.no-foreign-reasoning")
        if "reasoning" in step.reply and step.role.agent.get("provider", provider) != EXACT_PROVIDER:
            reasoners.add(step.agent)  # reasoning that a provider never gives out cannot leak
    return rules


def _of_request(plan: Plan, step: Step) -> Iterator[str]:
    role, previous, turn = step.role, step.previous, plan.turns[step.turn]
    reruns = any(other.conversation == turn.conversation for other in plan.turns[: step.turn])
    after_reasoning = (previous or reruns or "history" in turn.params) and any(s.kind == "reasoning" for s in plan.said)
    conditions = {
        "calls.answered": step.earlier_calls,
        "names.legal": role.targets,
        "run.isolated": "concurrent" in plan.features,
        "handoff.target-runs": step.via == "handoff",
        "graph.fall-through": step.via == "fall-through",
        "graph.tool-name": role.group == "graph" and role.siblings,
        "graph.answer": role.group == "graph" and step.via == "handoff",
        "graph.no-parallel-flag": role.group == "graph",
        "history.neutral": role.group == "graph"
        and (len(step.earlier_calls) > len(step.own_actions) or after_reasoning),
        "history.own-loop-native": role.group == "graph" and step.visit,
        "swarm.history": role.group == "swarm" and (previous or reruns or "history" in turn.params),
        "swarm.answer": role.group == "swarm" and role.siblings,
        "swarm.active-agent": role.group == "swarm" and step.via == "start" and reruns,
        "swarm.manager-member": role.group == "swarm" and role.workers,
        "swarm.manager-private": role.group == "swarm" and role.workers and (reruns or (step.transfer and step.visit)),
        "delegation.tool": role.workers,
        "delegation.roster": role.workers,
        "delegation.fan-out": step.via == "delegation",
        "delegation.visible": step.via == "delegation",
        "delegation.reply": step.via == "resume" and previous and any(action.awaits for action in previous.actions),
        "delegation.nested": step.via == "delegation" and role.workers,
        "flow.ports": step.via == "step",
        "flow.output": step.via == "step",
        "flow.fresh-start": step.via == "step",
        "flow.inputs-rendered": role.agent.get("inputs"),
        "flow.inputs-fresh": role.agent.get("inputs") and step.turn,
    }
    return (rule for rule, holds in conditions.items() if holds)


def _of_reply(step: Step) -> Iterator[str]:
    fates = {action.fate for action in step.actions}
    conditions = {
        "tools.run-once": fates & {"runs", "raises"},
        "handoff.source-stops": "routes" in fates,
        "handoff.first-wins": "ignored" in fates,
        "handoff.event": step.role.siblings,
        "swarm.handoff-beats-delegation": step.transfer and step.role.workers and fates & {"beaten", "runs"},
        "run.bounded": step.optional,
        "run.output": not (step.next or step.scope or step.optional),
    }
    yield from (rule for rule, holds in conditions.items() if holds)
    yield from (MISHAPS[fate] for fate in fates if fate in MISHAPS)
