"""Who is called and how a turn ends: every scripted request arrives, and no other."""

from collections.abc import Iterator, Sequence

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.strict_json import parse_json
from handoff_conformance.documents.text import quote
from handoff_conformance.judge.evaluation import Breach, error_lines
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.messages.difference import plain_numbers, same
from handoff_conformance.plan.expectations.base import Expectation
from handoff_conformance.plan.expectations.course import (
    Arrives,
    BlankTaskNotRun,
    Ends,
    GoesOn,
    NotAfterCancel,
    NotAskedAgain,
    StaysAway,
    WaitsForDecision,
    WaitsForWorkers,
)
from handoff_conformance.plan.model import CallOutcome, Step, Turn
from handoff_conformance.standin.recording import Stray

_MISHAPS: dict[CallOutcome, tuple[str, str]] = {
    "raises": ("stops-at-tool-error", "the tool {} raises"),
    "unknown": ("stops-at-unknown-call", "a call to the unknown {}"),
    "blank": ("stops-at-blank-task", "a blank task for {}"),
    "worker-fails": ("stops-at-worker-failure", "the worker {} fails"),
}
_ONLY_FOR: dict[type[StaysAway], Stray] = {
    BlankTaskNotRun: "blank-task",
    NotAskedAgain: "repeats",
    WaitsForDecision: "awaits-approval",
}


class Course:
    """One turn's expectations are evaluated together, since what follows from one breach is not another."""

    def __init__(self, run: Run, turn: Turn, expectations: Sequence[Expectation]) -> None:
        self._run = run
        self._turn = turn
        self._outcome = run.recording.outcomes[turn.index]
        self._ending = error_lines("the turn failed: ", self._outcome.failure)
        self._bans = [each for each in expectations if isinstance(each, StaysAway)]
        batch = (step for step in run.arrived if run.plan.turns[step.turn].batch == turn.batch)
        # Other expectations say why these got no reply.
        self._turned_away = [step for step in batch if run.arrived[step].exchange.turned_away]
        self._extras = self._unscripted_requests()
        self._stumble = self._last_stumble([each for each in expectations if isinstance(each, GoesOn)])
        arrivals = (each for each in expectations if isinstance(each, Arrives))
        self._missing = next((each for each in arrivals if self._is_overdue(each.step)), None)
        self._charged = [(self._broken_ban(request), request) for request in self._extras]
        if self._stumble:
            self._charged = [(ban, request) for ban, request in self._charged if self._is_wrong_route(ban, request)]

    def is_due(self, expected: Expectation) -> bool:
        explained_otherwise = bool(self._turned_away or self._stumble)
        match expected:
            case Arrives():
                is_first_missing = expected is self._missing and not (explained_otherwise or self._extras)
                return expected.step in self._run.arrived or is_first_missing
            case GoesOn():
                return self._took_place(expected) and not self._turned_away
            case StaysAway():
                return self._run.has_answered(list(expected.after)) and bool(self._run.requests)
            case _:
                failed_over_extra = bool(self._extras and self._outcome.failure)
                return not (explained_otherwise or self._missing or failed_over_extra)

    def breaches(self, expected: Expectation) -> Iterator[Breach]:
        match expected:
            case Arrives() if expected is self._missing:
                evidence = self._ending or [f"  the turn's output: {quote(self._outcome.output, 160)}"]
                yield Breach(expected.kind, expected.text, None, evidence)
            case GoesOn() if expected is self._stumble:
                if not (self._charged or any(request.exchange.turned_away for request in self._extras)):
                    kind, what = _MISHAPS[expected.mishap.outcome]
                    text = f"the run does not go on as it should after {what.format(expected.mishap.target)}"
                    # A turn that fails over a request which the script lacks is explained by that request.
                    evidence = self._extras[0].excerpt() if self._extras else self._ending
                    yield Breach(kind, text, self._run.arrived[expected.step], evidence)
            case StaysAway():
                yield from (_came_anyway(self._run, ban, request) for ban, request in self._charged if ban is expected)
            case Ends():
                yield from self._wrong_ending()

    def _unscripted_requests(self) -> list[ObservedRequest]:
        extras = [r for r in self._run.requests if r.exchange.turn == self._turn.index and not r.exchange.step]
        worker_was_stopped = any(step.scope for step in self._turned_away)  # and its lead rightly goes on
        return [request for request in extras if not (worker_was_stopped and request.role.workers)]

    def _is_overdue(self, step: Step) -> bool:
        return step not in self._run.arrived and self._run.has_answered(step.needs)

    def _took_place(self, expected: GoesOn) -> bool:
        run, mishap = self._run, expected.mishap
        happened = mishap in run.ran if mishap.outcome == "raises" else run.has_answered(mishap.awaits)
        return expected.step in run.answered and happened

    def _last_stumble(self, mishaps: list[GoesOn]) -> GoesOn | None:
        """A mishap that took place, and after which the next request never came."""
        cycle = [step for step in self._turn.steps if step.optional]
        if self._turned_away or (cycle and self._run.has_answered(cycle)):
            return None
        stumbles = (each for each in mishaps if self._took_place(each) and each.step.next not in self._run.arrived)
        return max(stumbles, key=lambda each: each.step.index, default=None)

    def _is_wrong_route(self, ban: StaysAway, request: ObservedRequest) -> bool:
        """After a mishap, good SDKs ask the same agent again, or its leads or workers. None asks another member."""
        assert self._stumble
        stumbled = self._stumble.step.role
        is_other_member = bool(stumbled.group) and request.role.group is stumbled.group and request.role is not stumbled
        return is_other_member or ban.requirement == "targets.enforced" or isinstance(ban, BlankTaskNotRun)

    def _broken_ban(self, request: ObservedRequest) -> StaysAway:
        exchange, never = request.exchange, len(self._run.answered)

        was_cancelled = self._turn.index in self._run.recording.cancelled

        def had_gone_out(step: Step) -> bool:
            return self._run.answered.get(step, never) < exchange.replies_before

        in_force = [
            ban
            for ban in self._bans
            if ban.agent in (None, exchange.agent)
            and (was_cancelled or not isinstance(ban, NotAfterCancel))
            and all(map(had_gone_out, ban.after))
            and not (ban.until and had_gone_out(ban.until))
            and _ONLY_FOR.get(type(ban), exchange.stray) == exchange.stray
        ]
        return max(reversed(in_force), key=lambda ban: ban.precedence)

    def _wrong_ending(self) -> Iterator[Breach]:
        turn, output = self._turn, self._outcome.output
        if turn.ending == "output" and output is None:
            kind = "turn-fails" if turn.output else "fails-at-empty-reply"
            text = f"turn {turn.index + 1} fails after its last reply"
            yield Breach(kind, text, None, [f"- {quote(turn.output, 160)}", *self._ending])
        elif output is None:
            return
        elif turn.ending == "endless":
            yield Breach("cycle-gives-output", f"an endless cycle ends in the output {quote(output)}, not in an error")
        elif turn.ending == "cancelled" and turn.index not in self._run.recording.cancelled:
            yield Breach("tool-never-ran", f"the turn gives {quote(output)}, and never ran the tool to be cancelled in")
        elif turn.ending == "cancelled":
            yield Breach("cancel-ignored", f"the turn was cancelled, yet it gives {quote(output)}")
        elif turn.ending == "failure":
            why = "the last model call failed" if turn.steps[-1].reply.status else "an empty reply is declared an error"
            yield Breach("failure-swallowed", f"{why}, yet the turn gives {quote(output)}")
        elif not _is_output_of(turn, output):
            last = turn.steps[-1]
            due = f"the result of {last.ending_call.target}" if last.ending_call else "the last reply's text"
            text = f"the output of turn {turn.index + 1} is not {due}"
            yield Breach("wrong-output", text, None, [f"- {quote(turn.output, 160)}", f"+ {quote(output, 160)}"])


def _came_anyway(run: Run, ban: StaysAway, request: ObservedRequest) -> Breach:
    """The request itself may show why it came."""
    own_calls = ban.after[0].actions if ban.after and ban.after[0].role is request.role else []
    is_shown = any(action.id in request.call_ids for action in own_calls)
    for action in own_calls:
        if is_shown and action.id not in request.call_ids and action.outcome not in ("ignored", "unknown"):
            text = f"its last reply had {len(own_calls)} calls, and the one to {action.target} is gone"
            return Breach("call-dropped", text, request, request.excerpt())
    for action in own_calls if isinstance(ban, WaitsForWorkers) else ():
        never_started = action.work and action.work[0] not in run.arrived
        if never_started and action.id in request.results:
            text = f"its task for {action.target} is answered, though the worker never got it"
            return Breach("task-not-run", text, request, request.excerpt(request.results[action.id]))
    return Breach(ban.kind, ban.text, request, request.excerpt())


def _is_output_of(turn: Turn, output: str) -> bool:
    if turn.object is None:
        return output.strip() == turn.output.strip()
    try:
        return same(plain_numbers(parse_json(output)), plain_numbers(turn.object))
    except DocumentError:
        return False
