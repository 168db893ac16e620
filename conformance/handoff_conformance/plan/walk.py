"""Walking a script through its team, as a sound SDK would."""

import json
from dataclasses import dataclass, field
from itertools import islice, product

from handoff_conformance.cases.team import PLACEHOLDER, Role, Structure, Team, ports
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.text import quote
from handoff_conformance.messages.model import Message, Part, parts_of
from handoff_conformance.messages.transcript import Via
from handoff_conformance.plan.model import Action, Plan, Sight, Span, Step, Turn
from handoff_conformance.plan.script import Script, spec_name
from handoff_conformance.plan.texts import Kind, Said
from handoff_conformance.plan.thread import Mark, Thread
from handoff_conformance.spec import wording

CHAIN_LIMIT = 100  # run.bounded
MAX_STEPS = 5000
_MAX_RENDERINGS = 256
_WHY: dict[Via, str] = {
    "start": "a turn starts",
    "handoff": "{source} hands off to it",
    "fall-through": "{source}, which has just one edge, answers and so falls through to it",
    "delegation": "{source} gives it a task",
    "resume": "its calls have been answered",
    "step": "its step of the flow starts",
}


@dataclass
class Chain:
    """Requests that follow one another in one thread: a turn, a flow step or a delegated task."""

    thread: Thread
    via: Via  # how the next request comes about
    within: tuple[str, ...] = ()
    previous: Step | None = None
    needs: list[Step] = field(default_factory=list)
    inputs: dict[str, list[str]] = field(default_factory=dict)  # each value, and other forms that it may take
    fed: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    endless: bool = False

    @property
    def output(self) -> str | None:
        return None if self.endless or self.steps[-1].fails else self.steps[-1].text


class Walk:
    def __init__(self, plan: Plan, structure: Structure, script: Script) -> None:
        self.plan = plan
        self.untracked: dict[str, str] = {}  # what else requests will show, and what it is
        self.rendered: set[str] = set()
        self._structure = structure
        self._script = script
        self._threads: dict[str, Thread] = {}
        self._instructions: dict[tuple[str, ...], Said] = {}
        for role in structure.roles.values():  # tracked even for an agent that never runs
            if not role.agent.get("inputs"):
                self._instruct(role, role.agent["instructions"])

    @property
    def _turn(self) -> Turn:
        return self.plan.turns[-1]

    def play(self, turn: Turn) -> None:
        self.plan.turns.append(turn)
        team = self._structure.team
        thread = self._threads.setdefault(turn.conversation, Thread())
        if team["kind"] == "flow":
            chain = self._flow(team, thread)
        else:
            for index, message in enumerate(turn.params.get("history", ())):
                self._recall(thread, message, f"turns[{turn.index}].history[{index}]")
            self._hear(thread)
            chain = self._run(team, Chain(thread, "start"))
        if chain.output is None:
            turn.ending = "endless" if chain.endless else "failure"
        turn.output = chain.output or ""
        thread.end_turn(has_output=bool(turn.output.strip()))

    def _flow(self, flow: Team, thread: Thread) -> Chain:
        self._turn.spans.append(Span("flow", flow["name"], ()))
        values = {f"inputs.{name}": [value] for name, value in self._turn.params.get("inputs", {}).items()}
        sources = {target: source for source, target in flow.get("data", ())}
        chain = Chain(thread, "step")
        for step in flow["steps"]:
            thread.drop(Mark(0, 0), thread.mark(), "flow.fresh-start")
            self._hear(thread)
            wires = {port: sources[f"{step['name']}.{port}"] for port in ports(step)["inputs"]}
            chain = Chain(thread, "step", (flow["name"],), chain.previous, chain.needs)
            chain.inputs = {port: values[source] for port, source in wires.items()}
            chain.fed = [values[source][0] for source in wires.values() if not source.startswith("inputs.")]
            if self._run(step, chain).output is None:
                break
            for port in ports(step)["outputs"]:
                values[f"{step['name']}.{port}"] = _trimmings(chain.steps[-1].text)
        return chain

    def _run(self, team: Team, chain: Chain) -> Chain:
        """Walk one chain to its end."""
        member: Team | None = team
        if team["kind"] in ("graph", "swarm"):
            active = chain.thread.active.get(team["name"]) or team["entry"]
            if chain.via == "step" and active != team["entry"]:
                self.plan.choices.add("flow")
            member = self._structure.teams[active if chain.via == "start" else team["entry"]]
        while member:
            last, member = member, self._visit(member, chain)
        if team["kind"] == "swarm":
            chain.thread.active[team["name"]] = last["name"]
        if chain.endless:
            first = {step.place: step for step in reversed(chain.steps)}
            again = next((step for step in chain.steps if first[step.place] is not step), chain.steps[-1])
            for step in self.plan.steps[again.index :]:
                step.optional = True
            chain.needs = again.needs
        return chain

    def _visit(self, member: Team, chain: Chain) -> Team | None:
        """Walk one agent's stretch of a chain, and return whoever takes over."""
        role, thread = self._structure.role_of(member), chain.thread
        within = chain.within
        if role.workers:
            self._turn.spans.append(Span("manager", role.member, within))
            within = (*within, role.member)
        self._turn.spans.append(Span("agent", role.name, within))
        entered = thread.mark()
        visit: list[Step] = []
        while True:
            replied = thread.mark()
            step = self._ask(role, chain, list(visit))
            visit.append(step)
            for position, action in enumerate(step.actions):
                self._act(step, position, action, chain, within)
            if step.transfer:
                chain.via, successor = "handoff", role.siblings[step.transfer.target]
                if role.workers:
                    thread.drop(entered, replied, "swarm.manager-private")
            elif step.actions:
                chain.via, successor = "resume", member
            elif role.group == "graph" and len(role.siblings) == 1 and not step.fails:
                chain.via, successor = "fall-through", next(iter(role.siblings.values()))
                self.plan.features.add("fall-through")
            else:
                return None
            if len(chain.steps) >= CHAIN_LIMIT and step.reply.get("repeat"):
                chain.endless = True
                return None
            if successor is not member:
                return successor

    def _ask(self, role: Role, chain: Chain, visit: list[Step]) -> Step:
        if len(self.plan.steps) == MAX_STEPS:
            raise DocumentError("script", f"it takes more than the limit of {MAX_STEPS:,} model calls")
        thread, turn = chain.thread, self._turn
        source = quote(chain.previous.agent) if chain.previous else ""
        instructions, *others = _renderings(role.agent["instructions"], chain.inputs)
        own = self._instruct(role, instructions, *others)
        sights = [Sight(said, "context.own-instructions", "required") for said in own]
        sights += thread.sights(role.name)
        reply, at = self._script.take(role.name, sights, _WHY[chain.via].format(source=source))
        step = Step(
            index=len(self.plan.steps),
            role=role,
            turn=turn.index,
            scope=thread.scope,
            path=thread.path,
            via=chain.via,
            previous=chain.previous,
            needs=chain.needs,
            instructions=instructions,
            sights=sights,
            earlier_calls=list(thread.calls),
            visit=visit,
            reply=reply,
            place=at,
            fed=chain.fed if role.agent.get("inputs") else [],
            actions=self._script.actions(role, reply, at),
        )
        if chain.steps:
            chain.steps[-1].next = step
        for steps in (self.plan.steps, turn.steps, chain.steps):
            steps.append(step)
        chain.previous, chain.needs = step, [step]
        self._say(thread, reply.get("reasoning", ""), "reasoning", f"{at}.reasoning", role.name)
        self._say(thread, step.text, "reply", f"{at}.text", role.name)
        thread.calls += step.actions
        return step

    def _act(self, step: Step, position: int, action: Action, chain: Chain, within: tuple[str, ...]) -> None:
        thread, at, group = chain.thread, f"{step.place}.calls[{position}]", step.role.group
        self.untracked[f"{spec_name(action)} {json.dumps(action.args, ensure_ascii=False)}"] = f"the call at {at}"
        self._say(thread, action.task, "argument", f"{at}.task", step.agent)
        match action.fate:
            case "runs" | "raises":
                kind: Kind = "result" if action.fate == "runs" else "error"
                self._say(thread, action.result, kind, at, action.target, action.id)
            case "routes":
                self.untracked[wording.routed(group, action.target)] = "the answer to a transfer"
                if len(step.actions) > 1:
                    self.untracked[wording.passed_over(group, action.target)] = "the answer to a transfer"
            case "beaten":
                self.plan.choices.add("swarm")
            case "delegates":
                private = Thread((*thread.scope, (step.index, position)), (*thread.path, action.target))
                self._say(private, action.task, "task", f"{at}.task", step.agent)
                task = self._run(step.role.workers[action.target], Chain(private, "delegation", within, step, [step]))
                chain.needs, action.awaits = chain.needs + task.needs, task.needs
                action.result = task.output or ""
                if task.output is None:
                    action.fate = "worker-fails"
                self._say(thread, action.result, "answer", f"{task.steps[-1].place}.text", action.target, action.id)

    def _instruct(self, role: Role, *renderings: str) -> list[Said]:
        text, *forms = (rendering.strip() for rendering in renderings)
        if not text:
            return []
        if (key := (role.name, text, *forms)) not in self._instructions:
            said = Said(text, "instructions", f"{role.place}.instructions", role.name, turn=0, forms=tuple(forms))
            self._instructions[key] = said
            self.plan.said.append(said)
            if role.agent.get("inputs"):
                self.rendered.add(text)
        return [self._instructions[key]]

    def _say(
        self, thread: Thread, text: str, kind: Kind, at: str, by: str, call_id: str | None = None, glued: bool = False
    ) -> None:
        if text.strip():
            said = Said(text.strip(), kind, at, by, self._turn.index, thread.scope, call_id, glued)
            thread.add(said)
            self.plan.said.append(said)

    def _hear(self, thread: Thread) -> None:
        message: Message = {"role": "user", "content": self._turn.params["user"]}
        self._recall(thread, message, f"turns[{self._turn.index}].user")

    def _recall(self, thread: Thread, message: Message, at: str) -> None:
        """Add a message that the caller gives, from `history` or as the turn's own."""
        kinds: dict[str, Kind] = {"system": "system", "user": "user", "assistant": "reply", "tool": "result"}
        speaker = {"assistant": "an earlier agent", "tool": message.get("name", "a tool")}.get(
            message["role"], "the user"
        )
        parts: list[Part] = parts_of(message["content"])
        for part in parts:
            if part["type"] != "image":
                kind = kinds[message["role"]] if part["type"] == "text" else "reasoning"
                self._say(thread, part["text"], kind, at, speaker, message.get("call_id"), glued=len(parts) > 1)
            elif message["role"] == "user":
                self._say(thread, part["url"], "image", at, speaker)
                self.plan.features.add("images")
        for call in message.get("calls", ()):
            thread.calls.append(call)
            self.untracked[f"{call['name']} {json.dumps(call['args'], ensure_ascii=False)}"] = f"a call at {at}"


def _trimmings(output: str) -> list[str]:
    """A step's output without the white space at its ends, and then as a client may have left it."""
    return list(dict.fromkeys([output.strip(), output, output.rstrip("\n")]))


def _renderings(template: str, inputs: dict[str, list[str]]) -> list[str]:
    def render(values: dict[str, str]) -> str:
        return PLACEHOLDER.sub(lambda match: values[match[1]], template)

    untrimmed = tuple(forms[:2][-1] for forms in inputs.values())  # never left out, however many mixtures there are
    choices = dict.fromkeys([*islice(product(*inputs.values()), _MAX_RENDERINGS), untrimmed])
    return [render(dict(zip(inputs, choice, strict=True))) for choice in choices]
