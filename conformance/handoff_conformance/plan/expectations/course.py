"""Who is called in a turn, who must not be, and how the turn ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from handoff_conformance.plan.expectations.base import Expectation, OfTurn
from handoff_conformance.plan.model import MISHAPS, Action, Plan, Step, Turn
from handoff_conformance.plan.walk import CHAIN_LIMIT


class Charge(NamedTuple):
    """What it means if an expectation of the course is broken."""

    requirement: str
    kind: str
    text: str


@dataclass(frozen=True, eq=False)
class Arrives(OfTurn):
    """This request comes, once the replies that it needs have gone out."""

    step: Step
    kind: str
    text: str


@dataclass(frozen=True, eq=False)
class GoesOn(OfTurn):
    """After this mishap, the next request comes. If it does not, the rest of the turn is not judged."""

    step: Step
    mishap: Action


@dataclass(frozen=True, eq=False)
class Ends(OfTurn):
    """The turn gives its output, or fails if the script has it fail."""


class Precedence(IntEnum):
    OUT_OF_TURN = 0  # anyone, while another request is due or after the last
    AFTER_REPLY = 1  # one agent, after a reply that concerns it
    OVERRIDING = 2


@dataclass(frozen=True, eq=False)
class StaysAway(OfTurn):
    """No request comes that the script lacks. One that does breaks the strongest ban then in force, and the latest."""

    kind: str
    text: str
    agent: str | None  # None for any
    after: Sequence[Step]  # in force once these replies have gone out
    until: Step | None = None  # and until this one has
    precedence: Precedence = Precedence.AFTER_REPLY


@dataclass(frozen=True, eq=False)
class WaitsForWorkers(StaysAway):
    """A lead that comes back early may have been told why."""


@dataclass(frozen=True, eq=False)
class BlankTaskNotRun(StaysAway):
    """It concerns only a request that holds none of the worker's real tasks."""


@dataclass(frozen=True, eq=False)
class NotAskedAgain(StaysAway):
    """It concerns only a request that repeats an earlier one."""


@dataclass(frozen=True, eq=False)
class WaitsForDecision(StaysAway):
    """It concerns only a request that comes before the decision."""


@dataclass(frozen=True, eq=False)
class NotAfterCancel(StaysAway):
    """It is in force only if the run got as far as being cancelled."""


def of_turn(plan: Plan, turn: Turn) -> Iterator[Expectation]:
    if not turn.steps:
        return
    after_end = Charge("run.output", "called-after-the-end", "it is called after the turn's last reply")
    yield _ban(turn, after_end, None, [], precedence=Precedence.OUT_OF_TURN)
    for step in turn.steps:
        missing = _if_missing(turn, step)
        if not step.optional:
            yield Arrives(missing.requirement, turn, step, missing.kind, missing.text)
            yield _ban(turn, _in_place_of(step, missing), None, step.needs, step, Precedence.OUT_OF_TURN)
        if step.next and not step.next.optional:
            yield from (GoesOn(MISHAPS[a.outcome], turn, step, a) for a in step.actions if a.outcome in MISHAPS)
        yield from _bans_after(plan, turn, step)
    if cycle := [step for step in turn.steps if step.optional]:
        overrun = Charge("run.bounded", "cycle-unbounded", f"an endless cycle goes on past {CHAIN_LIMIT} model calls")
        yield _ban(turn, overrun, None, cycle, precedence=Precedence.OVERRIDING)
    for step in (step for step in turn.steps if step.is_cancelled_here):
        goes_on = Charge("cancel.stops", "called-after-cancel", "it is called after its turn was cancelled")
        yield _ban(turn, goes_on, None, [step], precedence=Precedence.OVERRIDING, sort=NotAfterCancel)
    yield Ends(_ending_requirement(plan, turn), turn)


def _ending_requirement(plan: Plan, turn: Turn) -> str:
    if turn.ending != "output":
        return {"failure": "run.output", "endless": "run.bounded", "cancelled": "cancel.stops"}[turn.ending]
    if turn.object is not None:
        return "typed.output"
    if any(step.ending_call and not (step.scope or step.next) for step in turn.steps):
        return "tools.ends-run"
    return "flow.output" if "flow" in plan.kinds else "run.output"


def _ban(
    turn: Turn,
    charge: Charge,
    agent: str | None,
    after: Sequence[Step],
    until: Step | None = None,
    precedence: Precedence = Precedence.AFTER_REPLY,
    sort: type[StaysAway] = StaysAway,
) -> StaysAway:
    return sort(charge.requirement, turn, charge.kind, charge.text, agent, after, until, precedence)


def _in_place_of(step: Step, missing: Charge) -> Charge:
    kind = "wrong-agent-opens" if step.via == "start" else "wrong-agent"
    return Charge(missing.requirement, kind, f"it is called where {step.agent} should be")


def _bans_after(plan: Plan, turn: Turn, step: Step) -> Iterator[StaysAway]:
    """The more particular come later."""
    assert plan.structure
    teams, role_of = plan.structure.teams, plan.structure.role_of
    waits = not step.transfer and any(action.awaits for action in step.actions)
    yield _ban(turn, _if_called_again(step), step.agent, [step], sort=WaitsForWorkers if waits else StaysAway)
    if step.next and step.next.via in ("handoff", "closing"):
        wrong_edge = _in_place_of(step.next, _if_missing(turn, step.next))
        yield from (_ban(turn, wrong_edge, role_of(t).name, [step], step.next) for t in step.role.siblings.values())
    if step.gated_calls:
        again = Charge(_resuming(turn), "asked-again", "it is asked again for a reply that it gave before the pause")
        yield _ban(turn, again, None, [step], precedence=Precedence.OVERRIDING, sort=NotAskedAgain)
        early = Charge("approval.resumes", "called-while-paused", "it is called while a call still awaits approval")
        yield _ban(turn, early, None, [step], precedence=Precedence.OVERRIDING, sort=WaitsForDecision)
    for action in step.actions:
        if action.kind == "tool" or action.target not in teams or not (charge := _if_it_runs(step, action)):
            continue
        agent = role_of(teams[action.target]).name
        if action.outcome == "blank":
            yield _ban(turn, charge, agent, [step], precedence=Precedence.OVERRIDING, sort=BlankTaskNotRun)
        elif agent != step.agent:
            yield _ban(turn, charge, agent, [step])


def _if_it_runs(step: Step, action: Action) -> Charge | None:
    """For a call whose target must not run."""
    if action.outcome == "unknown":
        return Charge("targets.enforced", "non-target-runs", f"it runs, though it is no target of {step.agent}")
    if action.outcome == "blank":
        return Charge("delegation.worker-failure", "blank-task-runs", "it runs, though its task is blank")
    if action.outcome == "beaten":
        return Charge(
            "swarm.handoff-beats-delegation", "beaten-worker-runs", "it runs, though the same reply hands off"
        )
    if action.outcome == "ignored" and step.transfer and step.transfer.target != action.target:
        text = f"it runs, though the {step.traits.winner} transfer was to {step.transfer.target}"
        return Charge("handoff.first-wins", "loser-runs", text)
    return None


def _if_called_again(step: Step) -> Charge:
    if step.ending_call:
        text = f"it is called again after {step.ending_call.target} has ended its run"
        return Charge("tools.ends-run", "called-after-ending-tool", text)
    if step.transfer:
        text = f"it is called again after it handed off to {step.transfer.target}"
        return Charge("handoff.source-stops", "called-after-handoff", text)
    if step.via == "closing":
        return Charge("handoff.source-stops", "called-after-closing", "it is called again after its closing call")
    if any(action.awaits for action in step.actions):
        return Charge("delegation.fan-out", "lead-too-early", "it is called again before all its workers have answered")
    if step.fails:
        if step.reply.status is None:
            return Charge("design.kept", "called-after-empty-reply", "it is called again after an empty reply")
        requirement = "delegation.worker-failure" if step.scope else "run.output"
        return Charge(requirement, "called-after-failure", "it is called again after its model failed")
    if step.scope:
        return Charge("delegation.fan-out", "worker-runs-again", "it runs again after it has answered its task")
    if step.via == "handoff" and step.previous and _names_twice(step.previous, step.role.member):
        text = f"it runs again, though only the {step.traits.winner} transfer routes"
        return Charge("handoff.first-wins", "target-runs-twice", text)
    if step.next and step.next.via == "fall-through":
        text = f"it is called again where {step.next.agent} should take over"
        return Charge("graph.fall-through", "called-after-answer", text)
    return Charge("run.output", "called-after-answer", "it is called again after it has answered")


def _names_twice(step: Step, member: str) -> bool:
    return any(action.outcome == "ignored" and action.target == member for action in step.actions)


def _resuming(turn: Turn) -> str:
    return "approval.saved-state" if turn.given.restart else "approval.resumes"


def _if_missing(turn: Turn, step: Step) -> Charge:
    charge = _if_missing_without_pause(turn, step)
    gated = [action for needed in step.needs for action in needed.gated_calls]
    if not gated:
        return charge
    is_rejected = any(action.outcome == "rejected" for action in gated)
    requirement = "approval.rejection" if is_rejected and not turn.given.restart else _resuming(turn)
    return charge._replace(requirement=requirement, text=f"after the pause, {charge.text}")


def _if_missing_without_pause(turn: Turn, step: Step) -> Charge:
    previous = step.previous
    if not previous:
        return Charge(
            _opening_requirement(turn, step), "turn-not-started", f"turn {turn.index + 1} does not reach {step.agent}"
        )
    match step.via:
        case "handoff":
            text = f"{previous.agent} hands off to {step.role.member}, which is never called"
            return Charge(_handoff_requirement(previous, step), "target-never-called", text)
        case "closing":
            return Charge("design.kept", "no-closing-call", f"{step.agent} hands off, and gets no closing call")
        case "fall-through":
            text = f"{previous.agent} answers, and its one child {step.agent} is never called"
            return Charge("graph.fall-through", "child-never-called", text)
        case "delegation":
            requirement = "delegation.nested" if step.role.workers or previous.scope else "delegation.fan-out"
            text = f"{previous.agent} gives {step.role.member} a task, which never reaches it"
            return Charge("delegation.shared" if step.role.is_shared else requirement, "task-not-run", text)
        case "step":
            return Charge("flow.output", "step-never-called", f"the flow does not go on to {step.agent}")
        case _:
            delegates = any(action.awaits for action in previous.actions)
            text = f"{step.agent} is not called again with the results of its calls"
            return Charge("delegation.reply" if delegates else "tools.result-delivered", "not-resumed", text)


def _handoff_requirement(source: Step, target: Step) -> str:
    if any(action.outcome == "ignored" and action.target != target.role.member for action in source.actions):
        return "handoff.first-wins"
    return "swarm.manager-member" if source.role.workers or target.role.workers else "handoff.target-runs"


def _opening_requirement(turn: Turn, step: Step) -> str:
    if step.via == "step":
        return "flow.inputs-rendered" if step.role.agent.inputs else "flow.output"
    if turn.before and turn.before.ending != "output":
        return "recovery.next-turn"
    if turn.before:
        return "run.turns" if step.traits.next_turn == "entry" else "swarm.active-agent"
    return "run.isolated" if turn.index else "run.output"
