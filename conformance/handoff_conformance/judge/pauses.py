"""Tools that need approval, and turns that are cancelled."""

from collections.abc import Iterator

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.run import Run
from handoff_conformance.plan.expectations.pauses import (
    AskedAbout,
    AsksNothingElse,
    GivesState,
    RunsOnlyIfApproved,
    StopsWhenCancelled,
)
from handoff_conformance.plan.model import Action, Step
from handoff_conformance.standin.recording import Pause


def _pauses(run: Run, turn: int) -> list[Pause]:
    return [pause for pause in run.recording.pauses if pause.turn == turn]


@is_due.register
def _went_out(expected: RunsOnlyIfApproved, run: Run) -> bool:
    return expected.step in run.answered


@breaches.register
def _runs_only_if_approved(expected: RunsOnlyIfApproved, run: Run) -> Iterator[Breach]:
    action, request = expected.action, run.arrived[expected.step]
    for use in (use for use in run.recording.tool_uses if use.action is action):
        evidence = [f"+ {use.tool} {quote(use.args, 160)}"]
        if use.moment == "undecided":
            yield Breach("ran-unapproved", f"its call to {use.tool} ran before it was approved", request, evidence)
        elif action.outcome == "rejected":
            yield Breach("ran-rejected", f"its call to {use.tool} ran, though it was rejected", request, evidence)


@is_due.register
def _had_its_chance(expected: AskedAbout, run: Run) -> bool:
    step = expected.step
    was_asked = any(pause.action is expected.action for pause in run.recording.pauses)
    is_stopped = any(request.exchange.turned_away for request in run.requests)
    may_end_first = run.plan.turns[step.turn].ending != "output" and step.next not in run.arrived
    return was_asked or (step in run.answered and expected.action not in run.ran and not (is_stopped or may_end_first))


@breaches.register
def _asked_about(expected: AskedAbout, run: Run) -> Iterator[Breach]:
    action, request = expected.action, run.arrived[expected.step]
    pause = next((pause for pause in run.recording.pauses if pause.action is action), None)
    wanted = f"- {action.target} {quote(action.args, 160)}"
    if not pause:
        yield Breach("never-asked", f"the turn does not pause for its call to {action.target}", request, [wanted])
    elif pause.is_misquoted:
        evidence = [wanted, f"+ {pause.tool} {quote(pause.args, 160)}"]
        yield Breach("asked-otherwise", f"its call to {action.target} is shown with other arguments", request, evidence)


@is_due.register
def _paused(expected: AsksNothingElse | GivesState, run: Run) -> bool:
    return bool(_pauses(run, expected.turn.index))


@breaches.register
def _asks_nothing_else(expected: AsksNothingElse, run: Run) -> Iterator[Breach]:
    for pause in _pauses(run, expected.turn.index):
        evidence = [f"+ {pause.tool} {quote(pause.args, 160)}"]
        if pause.is_repeated:
            yield Breach("asked-again", f"the turn pauses again for {pause.tool}, which is decided", None, evidence)
        elif not pause.action:
            yield Breach(
                "asked-needlessly", f"the turn pauses for {pause.tool}, which needs no approval", None, evidence
            )


@breaches.register
def _gives_state(expected: GivesState, run: Run) -> Iterator[Breach]:
    if not all(pause.has_state for pause in _pauses(run, expected.turn.index)):
        yield Breach("no-state", "the turn pauses and gives no state")


@is_due.register
def _was_cancelled(expected: StopsWhenCancelled, run: Run) -> bool:
    return expected.turn.index in run.recording.cancelled


@breaches.register
def _stops(expected: StopsWhenCancelled, run: Run) -> Iterator[Breach]:
    if expected.turn.index in run.recording.hung:
        yield Breach("cancel-hangs", "the turn was cancelled, and never ends")
    own = {action for step in expected.turn.steps for action in _not_yet_begun(step)}
    for use in (use for use in run.recording.tool_uses if use.moment == "cancelled" and use.action in own):
        text = f"{use.tool} runs after its turn was cancelled"
        yield Breach("tool-after-cancel", text, None, [f"+ {use.tool} {quote(use.args, 160)}"])


def _not_yet_begun(step: Step) -> list[Action]:
    """The calls before the one that cancels are under way by then, however late they reach their tools."""
    return step.actions[next((index for index, action in enumerate(step.actions) if action.cancels), 0) :]
