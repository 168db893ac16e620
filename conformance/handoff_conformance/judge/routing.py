"""Rules on who is called and how a turn ends: every scripted request arrives, and no other."""

from collections.abc import Iterator

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.run import Asked, Breach, Run, error_lines
from handoff_conformance.plan.model import MISHAPS, Action, Step, Turn
from handoff_conformance.plan.walk import CHAIN_LIMIT
from handoff_conformance.protocol.model import Outcome

_MISHAP_WORDS = {
    "raises": "the tool {} raises",
    "unknown": "a call to the unknown {}",
    "blank": "a blank task for {}",
    "worker-fails": "the worker {} fails",
}


def script_followed(run: Run) -> Iterator[Breach]:
    if run.plan.refusal:
        return
    for index, outcome in sorted(run.recording.outcomes.items()):
        yield from _turn(run, run.plan.turns[index], outcome)


def _turn(run: Run, turn: Turn, outcome: Outcome) -> Iterator[Breach]:
    # Other rules say why. A reply that was merely still held when the turn ended stopped nothing.
    refused = [
        step
        for step, asked in run.arrived.items()
        if _turned_away(asked) and run.plan.turns[step.turn].batch == turn.batch
    ]
    stopped = bool(refused or run.recording.unplayable)
    extras = [asked for asked in run.requests if asked.exchange.turn == turn.index and not asked.exchange.step]
    if run.recording.unplayable or any(step.scope for step in refused):  # a lead rightly goes on if its worker fails
        extras = [asked for asked in extras if not run.plan.roles[asked.exchange.agent].workers]
    missing = next((step for step in turn.steps if _is_overdue(run, step)), None)
    ending = error_lines("the turn failed: ", outcome.failure) if outcome.failure else []
    if not stopped and not _overran(run, turn) and (stumble := _stumble(run, turn)):
        step, action = stumble
        text = f"the run does not go on as it should after {_MISHAP_WORDS[action.fate].format(action.target)}"
        if not any(map(_turned_away, extras)):
            yield Breach(MISHAPS[action.fate], text, run.arrived[step], ending)
        return
    for asked in extras:
        yield _unscripted(run, turn, asked, missing)
    if stopped or (extras and (missing or outcome.failure)):
        return
    if missing:
        rule, text = _never_called(run, missing)
        yield Breach(rule, text, None, ending or [f"  the turn's output: {quote(outcome.output, 160)}"])
    elif turn.ending == "endless" and outcome.output is not None:
        yield Breach("run.bounded", f"an endless cycle ends in the output {quote(outcome.output)}, not in an error")
    elif turn.ending == "failure" and outcome.output is not None:
        yield Breach("run.output", f"the last model call failed, yet the turn gives {quote(outcome.output)}")
    elif turn.ending == "output" and (outcome.output is None or outcome.output.strip() != turn.output.strip()):
        evidence = [f"- {quote(turn.output, 160)}", *(ending or [f"+ {quote(outcome.output, 160)}"])]
        rule = "flow.output" if "flow" in run.plan.kinds else "run.output"
        yield Breach(rule, f"the output of turn {turn.index + 1} is not the last reply's text", None, evidence)


def _turned_away(asked: Asked) -> bool:
    return bool(asked.exchange.refusal or asked.exchange.withheld)


def _is_overdue(run: Run, step: Step) -> bool:
    return not step.optional and step not in run.arrived and run.answered.issuperset(step.needs)


def _overran(run: Run, turn: Turn) -> bool:
    """Whether an endless cycle has used up every reply that was planned for it."""
    cycle = [step for step in turn.steps if step.optional]
    return bool(cycle) and run.answered.issuperset(cycle)


def _stumble(run: Run, turn: Turn) -> tuple[Step, Action] | None:
    """A mishap that took place, and after which the next request never came."""
    for step in reversed(turn.steps):
        if step in run.answered and step.next and not step.next.optional and step.next not in run.arrived:
            for action in step.actions:
                took_place = action in run.ran if action.fate == "raises" else run.answered.issuperset(action.awaits)
                if action.fate in MISHAPS and took_place:
                    return step, action
    return None


def _unscripted(run: Run, turn: Turn, asked: Asked, missing: Step | None) -> Breach:
    role = run.plan.roles[asked.exchange.agent]
    answered = [step for step in reversed(turn.steps) if step in run.answered]

    def breach(rule: str, text: str) -> Breach:
        return Breach(rule, text, asked, asked.excerpt())

    if _overran(run, turn):
        return Breach("run.bounded", f"an endless cycle goes on past {CHAIN_LIMIT} model calls", asked)
    if any(action.fate == "blank" and action.target == role.member for step in answered for action in step.actions):
        return breach("delegation.worker-failure", "it runs, though its task is blank")
    # Where a hand-off takes the wrong edge, it makes no difference that this agent has run before.
    sender = missing.previous if missing and missing.via == "handoff" else None
    wrong_edge = sender and role.member in sender.role.siblings
    for step in answered:
        for action in step.actions:
            if action.kind != "tool" and action.target == role.member:
                if action.fate == "ignored" and step.transfer and step.transfer.target != role.member:
                    return breach(
                        "handoff.first-wins", f"it runs, though the first transfer was to {step.transfer.target}"
                    )
                if action.fate == "beaten":
                    return breach("swarm.handoff-beats-delegation", "it runs, though the same reply hands off")
        if step.role is role and not wrong_edge:
            return breach(*_called_again(step, missing))
    if missing:
        return breach(_never_called(run, missing)[0], f"it is called where {missing.agent} should be")
    return breach("run.output", "it is called after the turn's last reply")


def _called_again(last: Step, missing: Step | None) -> tuple[str, str]:
    if last.transfer:
        return "handoff.source-stops", f"it is called again after it handed off to {last.transfer.target}"
    if any(action.awaits for action in last.actions):
        return "delegation.fan-out", "it is called again before all its workers have answered"
    if last.fails:
        return "delegation.worker-failure" if last.scope else "run.output", "it is called again after its model failed"
    if last.scope:
        return "delegation.fan-out", "it runs again after it has answered its task"
    if last.via == "handoff" and last.previous and sum(a.kind == "handoff" for a in last.previous.actions) > 1:
        return "handoff.first-wins", "it runs again, though only the first transfer routes"
    if missing and missing.via == "fall-through":
        return "graph.fall-through", f"it is called again where {missing.agent} should take over"
    return "run.output", "it is called again after it has answered"


def _never_called(run: Run, step: Step) -> tuple[str, str]:
    previous = step.previous
    if not previous:
        turn = run.plan.turns[step.turn]
        text = f"turn {step.turn + 1} does not reach {step.agent}"
        if step.via == "step":
            return "flow.inputs-rendered" if step.role.agent.get("inputs") else "flow.output", text
        if any(earlier.conversation == turn.conversation for earlier in run.plan.turns[: step.turn]):
            return "swarm.active-agent" if step.role.group == "swarm" else "run.turns", text
        others_start = any(other.steps[0] in run.arrived for other in run.plan.turns)
        return "run.isolated" if others_start else "run.output", text
    match step.via:
        case "handoff":
            text = f"{previous.agent} hands off to {step.role.member}, which is never called"
            if len({action.target for action in previous.actions if action.fate in ("routes", "ignored")}) > 1:
                return "handoff.first-wins", text
            return "swarm.manager-member" if step.role.workers or previous.role.workers else "handoff.target-runs", text
        case "fall-through":
            return "graph.fall-through", f"{previous.agent} answers, and its one child {step.agent} is never called"
        case "delegation":
            rule = "delegation.nested" if step.role.workers or previous.scope else "delegation.fan-out"
            return rule, f"{previous.agent} gives {step.role.member} a task, which never reaches it"
        case "step":
            return "flow.output", f"the flow does not go on to {step.agent}"
        case _:
            rule = "delegation.reply" if any(a.awaits for a in previous.actions) else "tools.result-delivered"
            return rule, f"{step.agent} is not called again with the results of its calls"
