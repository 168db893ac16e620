"""What was observed while a plan was played. The stand-in and the runner write it, and the judge reads it."""

from collections.abc import Collection, Container
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from handoff_conformance.cases.team import Role
from handoff_conformance.messages.model import Call, Message, Prompt
from handoff_conformance.plan.model import Action, Step
from handoff_conformance.protocol.model import Built, Failure, Outcome, Spelling
from handoff_conformance.spec.wording import identifier


class Complaint(NamedTuple):
    """A provider's objection to a request."""

    rule: str
    text: str
    refuses: bool


@dataclass(eq=False)
class Exchange:
    """One model request."""

    agent: str
    provider: str
    turn: int
    step: Step | None  # None if the script has no reply for it
    prompt: Prompt | None  # None if it could not be read
    body: bytes
    complaints: list[Complaint]
    streamed: bool = False
    reasons: bool = False  # whether its reply carried the scripted reasoning, which a request may leave off
    answered: bool = False
    withheld: Action | None = None  # a scripted call to a tool that it does not offer, so no reply went out

    @property
    def refusal(self) -> Complaint | None:
        return next((complaint for complaint in self.complaints if complaint.refuses), None)


class ToolUse(NamedTuple):
    tool: str
    args: Any
    action: Action | None  # None if no call asked for it


@dataclass
class Recording:
    built: Built = field(default_factory=Built)
    refusal: Failure | None = None  # of the team, or of a `neutralize` request
    exchanges: list[Exchange] = field(default_factory=list)
    calls: dict[Action, Call] = field(default_factory=dict)  # each call as it went out
    tool_uses: list[ToolUse] = field(default_factory=list)
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    messages: list[Message] | None = None  # from `neutralize`
    unplayable: str | None = None  # why no real model would have given the next scripted reply

    def spelling(self, role: Role, target: str, offered: Container[str]) -> Spelling:
        """How this SDK has `role` reach `target`: as its driver says, or else as the spec does."""
        names = role.spec_tools(target)
        by_spec = Spelling(name=next((name for name in names if name in offered), names[0]))
        return self.built.calls.get(role.name, {}).get(target, by_spec)


def offered_as(role: Role, tool: str, offered: Collection[str]) -> str:
    """The name under which an ordinary tool is offered. An SDK may change its case and punctuation, as for agents."""
    alike = (name for name in offered if name not in role.tools and identifier(name) == identifier(tool))
    return tool if tool in offered else min(alike, default=tool)
