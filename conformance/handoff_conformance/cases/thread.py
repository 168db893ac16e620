"""One conversation as the spec keeps it, and what an agent that continues it must see."""

from dataclasses import dataclass, field
from typing import NamedTuple

from handoff_conformance.cases.plan import Action, Sight
from handoff_conformance.cases.texts import Kind, Said, Scope
from handoff_conformance.messages import Call

_RULES: dict[Kind, str] = {
    "result": "tools.result-delivered",
    "error": "tools.error-answered",
    "answer": "delegation.reply",
    "task": "delegation.isolated",
    "argument": "calls.answered",
    "reasoning": "history.own-loop-native",
}
# An SDK words these as it likes, or keeps them from the model.
_OPTIONAL: set[Kind] = {"error", "argument", "reasoning"}


class Mark(NamedTuple):
    said: int
    calls: int


@dataclass
class Thread:
    scope: Scope = ()
    path: tuple[str, ...] = ()
    said: list[Said] = field(default_factory=list)
    calls: list[Action | Call] = field(default_factory=list)
    dropped: list[Sight] = field(default_factory=list)  # what the spec, by its own choice, leaves behind
    outputs: set[Said] = field(default_factory=set)
    active: dict[str, str] = field(default_factory=dict)  # for each swarm, the member that answered last

    def mark(self) -> Mark:
        return Mark(len(self.said), len(self.calls))

    def drop(self, start: Mark, end: Mark, rule: str) -> None:
        self.dropped += [Sight(said, rule, "unwanted") for said in self.said[start.said : end.said]]
        del self.said[start.said : end.said], self.calls[start.calls : end.calls]

    def sights(self, agent: str, turn: int) -> list[Sight]:
        sights = [*(self._sight(said, turn) for said in self.said), *self.dropped]
        return [sight for sight in sights if sight.said.kind != "reasoning" or sight.said.speaker == agent]

    def _sight(self, said: Said, turn: int) -> Sight:
        if said.turn == turn:
            return Sight(
                said, _RULES.get(said.kind, "context.kept"), "optional" if said.kind in _OPTIONAL else "required"
            )
        lasts = said.kind in ("user", "image") or said in self.outputs
        return Sight(said, "run.turns", "required" if lasts else "optional")
