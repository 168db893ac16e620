"""What must happen in a case: the requests, what each may hold, the calls and the outputs."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from handoff_conformance.cases.team import Defect, Role, Structure
from handoff_conformance.messages.model import Call, Message
from handoff_conformance.messages.transcript import Via
from handoff_conformance.plan.texts import Finder, Said, Scope

Need = Literal["required", "optional", "unwanted"]
Fate = Literal[
    "runs",  # an ordinary call
    "raises",
    "unknown",  # no such tool or target
    "routes",  # a transfer
    "ignored",  # a later transfer
    "delegates",
    "beaten",  # a delegation beside a transfer
    "blank",  # a delegation with no task
    "worker-fails",
]
# Fates that good SDKs handle in different ways, with the rule that warns.
MISHAPS: dict[Fate, str] = {
    "raises": "tools.error-answered",
    "unknown": "tools.error-answered",
    "blank": "delegation.worker-failure",
    "worker-fails": "delegation.worker-failure",
}


@dataclass(eq=False)
class Action:
    """One call in a reply."""

    id: str
    caller: Role
    kind: Literal["tool", "handoff", "delegate"]
    target: str  # a tool, a sibling or a worker
    args: dict[str, Any]
    raw_args: str | None = None
    task: str = ""
    fate: Fate = "unknown"
    result: str = ""  # the tool's result or error, or the worker's final text
    awaits: list["Step"] = field(default_factory=list)  # the worker's replies that go out before it is done


class Sight(NamedTuple):
    """A tracked text that a request must hold, may hold, or by the spec's own choice does not."""

    said: Said
    rule: str
    need: Need


@dataclass(eq=False, repr=False)  # steps link to one another, and a repr would follow every path
class Step:
    """One model request and its scripted reply."""

    index: int
    role: Role
    turn: int  # an index into the plan's turns
    scope: Scope
    path: tuple[str, ...]  # the workers that it runs within
    via: Via
    previous: "Step | None"  # the reply that leads to it
    needs: list["Step"]  # replies that go out before it can arrive
    instructions: str
    sights: list[Sight]
    earlier_calls: list[Action | Call]  # in its conversation, history included
    visit: list["Step"]  # this agent's earlier requests since its entry
    reply: dict[str, Any]
    place: str
    fed: list[str] = field(default_factory=list)  # earlier steps' outputs in its instructions
    actions: list[Action] = field(default_factory=list)
    next: "Step | None" = None  # the following request along its chain
    optional: bool = False  # in an endless cycle, which an SDK may stop at any point

    @property
    def agent(self) -> str:
        return self.role.name

    @property
    def text(self) -> str:
        return str(self.reply.get("text", ""))

    @property
    def fails(self) -> bool:
        return "status" in self.reply

    @property
    def transfer(self) -> Action | None:
        return next((action for action in self.actions if action.fate == "routes"), None)

    @property
    def own_actions(self) -> list[Action]:
        return [action for step in self.visit for action in step.actions]


class Span(NamedTuple):
    kind: str
    name: str
    within: tuple[str, ...]  # the managers and the flow around it


@dataclass
class Turn:
    index: int
    conversation: str
    params: dict[str, Any]  # for the driver's `run`
    batch: int  # turns of one batch start together
    steps: list[Step] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    ending: Literal["output", "failure", "endless"] = "output"
    output: str = ""


@dataclass
class Plan:
    structure: Structure | None = None  # None for a case of the neutral rewrite
    messages: list[Message] = field(default_factory=list)
    tools: dict[str, Any] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    said: list[Said] = field(default_factory=list)
    finder: Finder = field(default_factory=lambda: Finder([]))
    features: set[str] = field(default_factory=set)  # that a driver needs to play it
    choices: set[str] = field(default_factory=set)  # kinds for which the script rests on a W row
    refusal: Defect | None = None
    may_refuse: bool = False
    has_snapshot: bool = True

    @property
    def roles(self) -> dict[str, Role]:
        return self.structure.roles if self.structure else {}

    @property
    def kinds(self) -> set[str]:
        return self.structure.kinds if self.structure else set()

    @property
    def pinned(self) -> set[str]:
        return {role.agent["provider"] for role in self.roles.values() if "provider" in role.agent}

    @property
    def actions(self) -> list[Action]:
        return [action for step in self.steps for action in step.actions]

    @property
    def invites_race(self) -> bool:
        """Whether a transfer has a rival in its reply, another or a tool that raises: SDKs leave these to chance."""
        return any(
            step.transfer and any(action.fate in ("ignored", "raises") for action in step.actions)
            for step in self.steps
        )
