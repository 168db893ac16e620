"""The played tools: which call each run is for, and which calls have been approved."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from handoff_conformance.messages.difference import canonical, plain_numbers
from handoff_conformance.plan.model import Action, Step
from handoff_conformance.protocol.model import PausedCall
from handoff_conformance.spec.wording import identifier
from handoff_conformance.standin.recording import Pause


def _key(tool: str, args: Any) -> tuple[str, str]:
    return identifier(tool), canonical(plain_numbers(args))


class Toolbox:
    def __init__(self) -> None:
        self._due: dict[tuple[str, str], list[Action]] = {}  # calls that went out and have not run
        self._gated: dict[Action, int] = {}  # all that went out and need approval, with their turns
        self._decided: set[Action] = set()
        self._ran: set[Action] = set()
        self._passed: set[Action] = set()  # that the SDK has gone on from

    def expect(self, step: Step) -> None:
        for action in step.actions:
            if action.runs_tool or action.outcome == "rejected":
                self._due.setdefault((action.target, canonical(plain_numbers(action.args))), []).append(action)
        self._gated |= dict.fromkeys(step.gated_calls, step.turn)

    def go_past(self, step: Step) -> None:
        self._passed.update(step.actions)

    def forget(self, but: Collection[Action]) -> None:
        """What an earlier turn left undone is due no longer. A call that is kept yields to equal, later ones."""
        self._due = {key: [call for call in calls if call in but] for key, calls in self._due.items()}
        self._passed.update(but)

    def take(self, tool: str, args: Any) -> Action | None:
        """The call that a run with these arguments is for. Of equal ones, it is one that may run."""
        due = self._due.get((tool, canonical(args)), [])
        if action := min(due, key=self._unlikeliness, default=None):
            due.remove(action)
            self._ran.add(action)
        return action

    def _unlikeliness(self, action: Action) -> tuple[bool, ...]:
        return action in self._passed, action.outcome == "rejected", self.is_undecided(action)

    def any_due(self, tool: str) -> Action | None:
        return min(
            (call for (name, _), calls in self._due.items() if name == tool for call in calls),
            key=self._passed.__contains__,
            default=None,
        )

    @property
    def expects_a_run(self) -> bool:
        due = (action for calls in self._due.values() for action in calls)
        return any(not any(self._unlikeliness(action)) for action in due)

    def is_undecided(self, action: Action) -> bool:
        return action.is_gated and action not in self._decided

    def holds_up(self, step: Step) -> bool:
        """Whether this reply has a call that is still waiting for its decision."""
        return any(self.is_undecided(action) and action not in self._ran for action in step.gated_calls)

    def decide(self, turn: int, asked: PausedCall, has_state: bool) -> Pause:
        def gated(fits: Callable[[Action], bool]) -> Iterator[Action]:
            return (action for action, own_turn in self._gated.items() if own_turn == turn and fits(action))

        alike = list(gated(lambda action: _key(action.target, action.args) == _key(asked.tool, asked.args)))
        same_tool = gated(lambda action: identifier(action.target) == identifier(asked.tool))
        action = next(filter(self.is_undecided, alike), None) or next(iter(alike), None)
        action = action or next(filter(self.is_undecided, same_tool), None)
        is_repeated = action in self._decided
        if action:
            self._decided.add(action)
        return Pause(turn, asked.tool, asked.args, action, has_state, is_repeated, is_misquoted=not alike)
