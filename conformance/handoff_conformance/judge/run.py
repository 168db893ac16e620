"""A recording laid beside its plan: the view of a run that every rule works from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from handoff_conformance.documents.text import count as counted
from handoff_conformance.documents.text import shorten
from handoff_conformance.messages.difference import canonical, describe, plain_numbers
from handoff_conformance.messages.model import Call, Message, Prompt, calls_in
from handoff_conformance.plan.model import Action, Plan, Step
from handoff_conformance.plan.texts import Found
from handoff_conformance.protocol.model import Failure, Hello, exact_kinds
from handoff_conformance.standin.recording import Exchange, Recording

_UNREADABLE: Prompt = {"system": "", "messages": [], "tools": [], "options": {}}


class Asked:
    """One request, with its calls under the script's ids."""

    def __init__(self, run: "Run", exchange: Exchange, index: int, number: int) -> None:
        self.exchange = exchange
        self.index = index  # in the transcript
        self.name = f"{exchange.agent}, request {number}"
        self._run = run
        prompt = exchange.prompt or _UNREADABLE
        self.prompt: Prompt = {**prompt, "messages": _renumbered(prompt["messages"], run.calls_before(exchange))}
        self.messages = self.prompt["messages"]
        self.tools = {tool["name"]: tool for tool in prompt["tools"]}

    @cached_property
    def found(self) -> list[Found]:
        return self._run.plan.finder.find(self.prompt)

    @cached_property
    def call_ids(self) -> list[str]:
        return [call["id"] for call in calls_in(self.messages)]

    @cached_property
    def results(self) -> dict[str, int]:
        """For each call id, the index of the message that answers it."""
        return {message["call_id"]: index for index, message in enumerate(self.messages) if message["role"] == "tool"}

    def excerpt(self, *marked: int, sign: str = "+") -> list[str]:
        """The marked messages, or without any the request's last few."""
        shown = marked[:4] or range(len(self.messages))[-4:]
        lines = [
            f"{sign if marked else ' '} {shorten(describe(self.messages[index]) if index >= 0 else self._system)}"
            for index in shown
        ]
        return [f"  … {counted(shown[0], 'earlier message')}", *lines] if not marked and shown and shown[0] else lines

    @property
    def _system(self) -> str:
        return describe({"role": "system", "content": self.prompt["system"]})


class Breach(NamedTuple):
    rule: str
    message: str
    asked: Asked | None = None
    evidence: Sequence[str] = ()


def error_lines(label: str, failure: Failure) -> list[str]:
    """The start of an SDK's error, as evidence."""
    lines = [line for line in f"{label}{failure.message}".splitlines() if line.strip()]
    return [f"  {shorten(line, 300)}" for line in lines[:3]]


class Run:
    def __init__(self, plan: Plan, recording: Recording, driver: Hello) -> None:
        self.plan = plan
        self.recording = recording
        self.driver = driver
        numbers: Counter[str] = Counter()
        self.requests: list[Asked] = []
        for index, exchange in enumerate(sorted(recording.exchanges, key=_script_order)):
            numbers[exchange.agent] += 1
            self.requests.append(Asked(self, exchange, index, numbers[exchange.agent]))
        self.arrived = {asked.exchange.step: asked for asked in self.requests if asked.exchange.step}
        self.answered = {step for step, asked in self.arrived.items() if asked.exchange.answered}
        self.ran = {use.action for use in recording.tool_uses if use.action}

    def scripted(self) -> Iterator[tuple[Step, Asked]]:
        """Each step that a readable request arrived for."""
        return ((step, asked) for step, asked in self.arrived.items() if asked.exchange.prompt)

    def exact(self, kind: str) -> bool:
        return kind in exact_kinds(self.driver)

    def succeeded(self, turn: int) -> bool:
        return turn in self.recording.outcomes and self.recording.outcomes[turn].output is not None

    def followed(self, turn: int) -> bool:
        """Whether the turn went by the script from start to end."""
        return (
            turn in self.recording.outcomes
            and all(step in self.answered or step.optional for step in self.plan.turns[turn].steps)
            and all(asked.exchange.step for asked in self.requests if asked.exchange.turn == turn)
        )

    @property
    def complete(self) -> bool:
        return not self.recording.refusal and all(self.followed(turn.index) for turn in self.plan.turns)

    def spelt(self, call: Action | Call) -> Call:
        return self.recording.calls[call] if isinstance(call, Action) else call

    def calls_before(self, exchange: Exchange) -> list[Call]:
        if exchange.step:
            return list(map(self.spelt, exchange.step.earlier_calls))
        return [self.spelt(action) for action in self.plan.actions if action in self.recording.calls]


Rule = Callable[[Run], Iterator[Breach]]


def _script_order(exchange: Exchange) -> tuple[int, bool, int, str]:
    return exchange.turn, not exchange.step, exchange.step.index if exchange.step else 0, exchange.agent


def _content(call: Call) -> str:
    return canonical([call["name"], plain_numbers(call["args"] or {})])


def _renumbered(messages: list[Message], known: list[Call]) -> list[Message]:
    """The messages with ids that are the same from run to run.

    Gemini's clients send no ids back and some SDKs make their own, so a call without a scripted id takes the id of
    the latest scripted call that says the same.
    """
    shown = calls_in(messages)
    contents = {call["id"]: _content(call) for call in known}
    kept = {call["id"] for call in shown} & contents.keys()
    free: dict[str, list[str]] = defaultdict(list)
    for call_id, content in contents.items():
        if call_id not in kept:
            free[content].append(call_id)
    ids = {call_id: call_id for call_id in contents}
    for call in reversed(shown):
        if call["id"] not in ids and free[content := _content(call)]:
            ids[call["id"]] = free[content].pop()
    numbers = count(1)

    def stable(call_id: str) -> str:
        if call_id not in ids:
            ids[call_id] = f"other_{next(numbers)}"
        return ids[call_id]

    def renumbered(message: Message) -> Message:
        if "calls" in message:
            calls = [Call(id=stable(c["id"]), name=c["name"], args=plain_numbers(c["args"])) for c in message["calls"]]
            return {**message, "calls": calls}
        return {**message, "call_id": stable(message["call_id"])} if "call_id" in message else message

    return list(map(renumbered, messages))
