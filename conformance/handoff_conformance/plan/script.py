"""Where a walk gets its replies: from a case's script, or from a plan that was made of it."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from handoff_conformance.cases.model import Reply
from handoff_conformance.cases.structure import Role
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import place, quote
from handoff_conformance.messages.transcript import Via
from handoff_conformance.plan.model import Line, Step, Turn

_WHY: dict[Via, str] = {
    "start": "a turn starts",
    "handoff": "{source} hands off to it",
    "fall-through": "{source}, which has just one edge, answers and so falls through to it",
    "delegation": "{source} gives it a task",
    "resume": "its calls have been answered",
    "step": "its step of the flow starts",
}

Holds = Callable[[str], bool]  # whether a request may contain this text


class ReplySource(Protocol):
    def take(self, step: Step, holds: Holds) -> Line:
        """The reply to this request."""

    def opener(self, turn: Turn) -> str | None:
        """The member that gives the turn's first reply, if that is settled already."""


class Script:
    def __init__(self, replies: Mapping[str, Sequence[Reply]], roles: Mapping[str, Role]) -> None:
        for agent in replies:
            if agent not in roles:
                raise DocumentError("script", f"there is no agent {quote(agent)}; {suggest(agent, list(roles))}")
        self._left = {
            agent: deque(Line(reply, place(["script", agent, index]), index) for index, reply in enumerate(own))
            for agent, own in replies.items()
        }
        self._used: set[str] = set()
        self._check_replies()

    def unused(self) -> Iterator[Line]:
        return (line for lines in self._left.values() for line in lines if line.place not in self._used)

    def _check_replies(self) -> None:
        labels = Counter(line.reply.label for line in self.unused() if line.reply.label)
        for reply, at, _ in self.unused():
            if reply.status and (reply.text is not None or reply.reasoning or reply.calls):
                raise DocumentError(at, "a reply with a status is a failure, and has no text, reasoning or calls")
            if reply.label and labels[reply.label] > 1:
                raise DocumentError(f"{at}.label", f"the label {quote(reply.label)} is used twice")
            if reply.after is not None and (reply.after not in labels or reply.after == reply.label):
                raise DocumentError(f"{at}.after", f"no other reply has the label {quote(reply.after)}")

    def take(self, step: Step, holds: Holds) -> Line:
        if not (left := self._left.get(step.agent)):
            why = _WHY[step.via].format(source=quote(step.previous.agent) if step.previous else "")
            raise DocumentError(place(["script", step.agent]), f"{quote(step.agent)} has no reply left for when {why}")
        line = left[0]
        if line.reply.when:
            line = next((other for other in left if other.reply.when and holds(other.reply.when)), line)
        if not line.reply.repeat:
            left.remove(line)
        self._used.add(line.place)
        return line

    def opener(self, turn: Turn) -> None:
        return None


class Replay:
    """Gives each agent the replies that it gave in the same turn of an earlier walk."""

    def __init__(self, turns: Mapping[int, Turn]) -> None:
        """`turns` has the earlier walk's turns, by their index in the new one."""
        self._turns = turns
        self._lines: dict[tuple[int, str], Iterator[Line]] = defaultdict(lambda: iter(()))

    def take(self, step: Step, holds: Holds) -> Line:
        key = step.turn, step.agent
        if key not in self._lines:
            self._lines[key] = (old.line for old in self._turns[step.turn].steps if old.agent == step.agent)
        if not (line := next(self._lines[key], None)):
            raise DocumentError("", f"the script has no reply for {step.agent} there")
        return line

    def opener(self, turn: Turn) -> str:
        return self._turns[turn.index].steps[0].role.member
