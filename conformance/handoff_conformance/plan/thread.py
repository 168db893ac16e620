"""One conversation as the spec keeps it, and what an agent that continues it must see."""

from dataclasses import dataclass, field
from typing import NamedTuple

from handoff_conformance.messages.model import Call
from handoff_conformance.plan.model import Action, Need, Sight
from handoff_conformance.plan.texts import Kind, Said, Scope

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
    sights: int
    calls: int


@dataclass
class Thread:
    scope: Scope = ()
    path: tuple[str, ...] = ()
    kept: list[Sight] = field(default_factory=list)
    dropped: list[Sight] = field(default_factory=list)  # what the spec, by its own choice, leaves behind
    calls: list[Action | Call] = field(default_factory=list)
    active: dict[str, str] = field(default_factory=dict)  # for each swarm, the member that answered last

    def add(self, said: Said) -> None:
        need: Need = "optional" if said.kind in _OPTIONAL else "required"
        self.kept.append(Sight(said, _RULES.get(said.kind, "context.kept"), need))

    def end_turn(self, has_output: bool) -> None:
        """Of a turn that is over, only the user's part and the output have to stay."""
        for index, (said, rule, _) in enumerate(self.kept):
            if rule != "run.turns":
                stays = said.kind in ("user", "image") or (has_output and index == len(self.kept) - 1)
                self.kept[index] = Sight(said, "run.turns", "required" if stays else "optional")

    def mark(self) -> Mark:
        return Mark(len(self.kept), len(self.calls))

    def drop(self, start: Mark, end: Mark, rule: str) -> None:
        self.dropped += [Sight(sight.said, rule, "unwanted") for sight in self.kept[start.sights : end.sights]]
        del self.kept[start.sights : end.sights], self.calls[start.calls : end.calls]

    def sights(self, agent: str) -> list[Sight]:
        sights = self.kept + self.dropped
        return [sight for sight in sights if sight.said.kind != "reasoning" or sight.said.speaker == agent]
