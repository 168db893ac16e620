"""The plan of a case: its turns, their model requests, and what becomes of each call."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from handoff_conformance.cases.model import CallKind, Flaw, JsonObject, Reply, Tool, ToolResult, UserTurn
from handoff_conformance.cases.structure import Defect, Role, Structure
from handoff_conformance.messages.model import Call, Message
from handoff_conformance.messages.transcript import Via
from handoff_conformance.plan.tracking import Finder, Scope, TrackedText
from handoff_conformance.protocol.design import SPEC_DESIGN, Design, Traits

CallOutcome = Literal[
    "runs",  # a call to an ordinary tool, which returns its result
    "raises",
    "rejected",  # a call that is denied approval
    "unknown",  # no such tool or target
    "malformed",  # a transfer or a delegation that is answered with an error
    "routes",  # a transfer that takes effect
    "ignored",  # a transfer that loses to another
    "delegates",
    "beaten",  # a delegation that does not run, because its reply also hands off
    "blank",  # a delegation with no task
    "worker-fails",
    "cut",  # a call whose arguments are cut off at the token limit
]
# Sound SDKs handle these failed calls in different ways, so each comes under a requirement that only warns.
CALL_ERRORS: dict[CallOutcome, str] = {
    "raises": "tools.error-answered",
    "unknown": "tools.error-answered",
    "malformed": "calls.malformed",
    "blank": "delegation.worker-failure",
    "worker-fails": "delegation.worker-failure",
}


# SDKs limit how many model calls a run may make. The lowest default limits among the published SDKs allow this many
# calls in one chain, and this many in one turn.
SHORT_CHAIN = 5
SHORT_TURN = 10

# A turn is "open" if its last reply is cut off, refused or of the wrong type. The SDK then chooses how it ends.
Ending = Literal["output", "failure", "endless", "cancelled", "open"]


class PlacedReply(NamedTuple):
    reply: Reply
    place: str
    position: int | None = None  # the index among its agent's scripted replies, or None if the planner added the reply


@dataclass(eq=False, repr=False)
class Action:
    """One call in a reply."""

    id: str
    caller: Role
    kind: CallKind
    target: str  # a tool, a sibling or a worker
    args: JsonObject
    place: str
    raw_args: str | None = None
    task: str | None = None  # a delegation's task, or None if the design sends no task
    note: str | None = None  # a text for the target, if the SDK's tool has a `message_arg` to carry one
    outcome: CallOutcome = "unknown"
    malformed: Flaw | None = None
    is_gated: bool = False  # the call needs the user's approval
    ends_run: bool = False
    cancels: bool = False  # the runner cancels the turn while this tool is running
    is_decided_later: bool = False  # the first resume leaves its decision open
    fills_optional: bool = False  # the call gives every optional argument of the SDK's tool
    result: str = ""  # the tool's result or error, or the worker's answer
    structured: ToolResult | None = None  # the result, if it is an object or a list; `result` then has its JSON
    work: "list[Step]" = field(default_factory=list)  # the worker's own requests
    # The replies that must be sent before the worker's answer can come back.
    awaits: "list[Step]" = field(default_factory=list)

    @property
    def runs_tool(self) -> bool:
        return self.outcome in ("runs", "raises")


class Drop(NamedTuple):
    """Says that an entry must be gone from all requests from `step` on, and which requirement asks for that."""

    step: int
    requirement: str


@dataclass(eq=False)
class Entry:
    """One text or call of a conversation."""

    item: TrackedText | Action | Call
    turn: int
    # The reply that this item is a part or a result of. None for the user's message, a history or a task.
    round: "Step | None"
    drop: Drop | None = None
    is_output: bool = False  # the item is the final answer of its turn or task


@dataclass(eq=False, repr=False)
class Thread:
    """One conversation as the spec keeps it: the user's, or a worker's own."""

    entries: list[Entry] = field(default_factory=list)
    scope: Scope = ()
    path: tuple[str, ...] = ()  # the enclosing workers, outermost first
    lead: "Step | None" = None  # for a worker, the reply that gave the task
    # For a worker, this has the thread of each task that the worker gets in this conversation.
    tasks: "list[Thread]" = field(default_factory=list)
    last_step: "Step | None" = None  # the latest request that has been planned in this conversation


@dataclass(eq=False, repr=False)  # steps link to one another, and a repr would follow every path
class Step:
    """One model request and its scripted reply."""

    index: int
    number: int  # the position in its chain of consecutive requests, counted from 1
    role: Role
    traits: Traits
    turn: int  # an index into the plan's turns
    thread: Thread
    seen: int  # how many of the thread's entries precede this request
    via: Via
    previous: "Step | None"  # the reply that leads to this request
    needs: "list[Step]"  # replies that must be sent before this request can arrive
    instructions: str
    tracked_instructions: TrackedText | None
    visit: "list[Step]"  # all of this agent's requests from its entry until it answers or hands off
    fed: Sequence[str]  # the outputs of earlier flow steps that are rendered into these instructions
    placed: PlacedReply = field(init=False)
    actions: list[Action] = field(default_factory=list)
    next: "Step | None" = None  # the next request in the same chain
    optional: bool = False  # the request is in an endless cycle, so the SDK may stop before sending it

    @property
    def agent(self) -> str:
        return self.role.name

    @property
    def reply(self) -> Reply:
        return self.placed.reply

    @property
    def place(self) -> str:
        return self.placed.place

    @property
    def scope(self) -> Scope:
        return self.thread.scope

    @property
    def text(self) -> str:
        if self.reply.object is not None:
            return json.dumps(self.reply.object, ensure_ascii=False, separators=(",", ":"))
        return self.reply.text or ""

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.actions or self.reply.stop) and self.reply.status is None

    @property
    def ends_badly(self) -> bool:
        """Whether the reply is cut off, is a refusal, or is prose from a typed agent."""
        reply = self.reply
        is_prose = bool(self.role.agent.output_schema and reply.text) and not (reply.calls or reply.cancel)
        return self.placed.position is not None and (bool(reply.stop) or is_prose)

    @property
    def is_retried(self) -> bool:
        return self.is_empty and self.traits.empty_reply == "retry"

    @property
    def fails(self) -> bool:
        return self.reply.status is not None or (self.is_empty and self.traits.empty_reply == "error")

    @property
    def gated_calls(self) -> list[Action]:
        return [] if self.reply.cancel else [action for action in self.actions if action.is_gated]

    @property
    def ending_call(self) -> Action | None:
        return next((action for action in self.actions if action.ends_run and action.outcome == "runs"), None)

    @property
    def is_cancelled_here(self) -> bool:
        return self.reply.cancel or any(action.cancels for action in self.actions)

    @property
    def transfer(self) -> Action | None:
        return next((action for action in self.actions if action.outcome == "routes"), None)

    @property
    def transfer_has_rival(self) -> bool:
        """Whether the reply hands off and also has a second transfer, or a call to a tool that raises."""
        return bool(self.transfer) and any(action.outcome in ("ignored", "raises") for action in self.actions)

    @property
    def worker_pauses_beside_calls(self) -> bool:
        return len(self.actions) > 1 and any(step.gated_calls for action in self.actions for step in action.work)

    @property
    def earlier_in_visit(self) -> "list[Step]":
        return [step for step in self.visit if step.index < self.index]

    @property
    def own_actions(self) -> list[Action]:
        return [action for step in self.earlier_in_visit for action in step.actions]

    @cached_property
    def earlier_calls(self) -> list[Action | Call]:
        """The calls before this request in its conversation, history included."""
        kept = (entry.item for entry in self.thread.entries[: self.seen] if not self.has_lost(entry))
        return [item for item in kept if not isinstance(item, TrackedText)]

    def has_lost(self, entry: Entry) -> bool:
        return entry.drop is not None and entry.drop.step <= self.index


class Span(NamedTuple):
    kind: str
    name: str
    within: tuple[str, ...]  # the names of the managers and the flow that enclose the span


@dataclass(eq=False)
class Turn:
    index: int
    given: UserTurn
    batch: int  # turns of one batch start together
    before: "Turn | None" = None  # the previous turn of the same conversation
    steps: list[Step] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    ending: Ending = "output"
    output: str = ""
    object: JsonObject | None = None  # the expected output, if the answer is typed

    @property
    def follows_a_broken_turn(self) -> bool:
        """Whether an earlier turn of the same conversation failed or was cancelled."""
        earlier = self.before
        while earlier and earlier.ending == "output":
            earlier = earlier.before
        return earlier is not None

    @property
    def last_finished(self) -> "Turn | None":
        """The latest earlier turn of the same conversation that gave an output."""
        earlier = self.before
        while earlier and earlier.ending != "output":
            earlier = earlier.before
        return earlier

    @property
    def context(self) -> str:
        """The context to pass if the driver declares `context`.

        It differs in each turn, so that a stale one is noticed.
        """
        return f"Context of turn {self.index + 1}."

    @property
    def is_long(self) -> bool:
        """Whether the turn may pass an SDK's default step limit.

        Replies that the planner adds for a design do not count, so that a case needs the same features under every
        design.
        """
        return sum(not step.optional and step.placed.position is not None for step in self.steps) > SHORT_TURN

    @property
    def is_restored(self) -> bool:
        """Whether the turn starts in another process. A turn that pauses is restarted at its pauses instead."""
        return self.given.restart and not any(step.gated_calls for step in self.steps)

    @property
    def conversation(self) -> str:
        return self.given.conversation

    @property
    def params(self) -> JsonObject:
        """For the driver's `run`."""
        optional = {"inputs": self.given.inputs, "history": self.given.history}
        given = {name: value for name, value in optional.items() if value}
        return {"conversation": self.conversation, "user": self.given.user, **given}


@dataclass(eq=False)
class Plan:
    structure: Structure | None = None  # None for a case of the neutral rewrite
    design: Design = field(default_factory=lambda: SPEC_DESIGN)
    rewrite_input: list[JsonObject] = field(default_factory=list)  # what neutralize is given
    messages: list[Message] = field(default_factory=list)  # `rewrite_input` without the parts whose text is null
    tools: Mapping[str, Tool] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    texts: list[TrackedText] = field(default_factory=list)
    features: set[str] = field(default_factory=set)  # the features that a driver must declare to play the case
    # The case relies on the spec's own choices for these kinds of team, so the driver must be exact for them.
    choices: set[str] = field(default_factory=set)
    refusal: Defect | None = None
    may_refuse: bool = False
    has_snapshot: bool = True
    accepts_malformed: bool = False  # the malformed call runs its target
    if_accepted: "Plan | None" = None  # the plan to play instead, if the SDK accepts this one's malformed call

    @property
    def roles(self) -> dict[str, Role]:
        return self.structure.roles if self.structure else {}

    @property
    def kinds(self) -> set[str]:
        return self.structure.kinds if self.structure else set()

    @property
    def pinned(self) -> set[str]:
        return {role.agent.provider for role in self.roles.values() if role.agent.provider}

    @property
    def actions(self) -> list[Action]:
        return [action for step in self.steps for action in step.actions]

    @property
    def is_adapted(self) -> bool:
        return self.design is not SPEC_DESIGN

    @property
    def restarts(self) -> bool:
        """Whether another process takes over at some point."""
        return any(turn.given.restart for turn in self.turns)

    @property
    def is_endless(self) -> bool:
        return any(step.optional for step in self.steps)

    @property
    def is_long(self) -> bool:
        return self.is_endless or "long-runs" in self.features

    @property
    def longest_chain(self) -> int:
        """The most model calls in a row that the SDK has to make in any turn, flow step or task."""
        return max((step.number for step in self.steps if not step.optional), default=0)

    @property
    def invites_race(self) -> bool:
        """Whether a reply has calls that compete, such as two transfers. Many SDKs let timing decide between those."""
        return any(step.transfer_has_rival or step.worker_pauses_beside_calls for step in self.steps)

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.texts)

    @cached_property
    def origins(self) -> Mapping[str, Sequence[TrackedText]]:
        """Where each tracked text is said."""
        origins = defaultdict(list)
        for tracked in self.texts:
            origins[tracked.text].append(tracked)
        return dict(origins)

    def run_at_once(self, one: Step, other: Step) -> bool:
        if one.turn != other.turn:
            return self.turns[one.turn].batch == self.turns[other.turn].batch
        return forks_in_one_reply(one.scope, other.scope)


def forks_in_one_reply(one: Scope, other: Scope) -> bool:
    """Whether two workers run side by side, because the delegations that lead to them were made in one reply."""
    forks: Iterator[bool] = (left.step == right.step for left, right in zip(one, other, strict=False) if left != right)
    return next(forks, False)
