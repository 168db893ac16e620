"""Playing one plan to one build: giving the scripted replies and tool results, and recording what comes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from handoff_conformance.cases.model import JsonObject, ToolResult
from handoff_conformance.cases.structure import Role
from handoff_conformance.messages.difference import plain_numbers
from handoff_conformance.messages.model import Call, Message, Prompt
from handoff_conformance.plan.model import Action, Plan, Step
from handoff_conformance.plan.spelling import answer_call, spell
from handoff_conformance.plan.visibility import required_texts
from handoff_conformance.protocol.model import PausedCall
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import (
    Issued,
    ModelReply,
    Objection,
    Provider,
    Received,
    Response,
    Unserved,
)
from handoff_conformance.providers.settings import TAKES_TEMPERATURE
from handoff_conformance.standin.cancelling import CancelPoint
from handoff_conformance.standin.http import http_of
from handoff_conformance.standin.ids import RunIds
from handoff_conformance.standin.matching import Matcher
from handoff_conformance.standin.ordering import DriverPace, HeldCall, ReleaseQueue
from handoff_conformance.standin.recording import Exchange, Recording, Stray, ToolUse
from handoff_conformance.standin.replies import model_reply, obstacle, types_of_tools
from handoff_conformance.standin.toolbox import Toolbox

_UNSCRIPTED = math.inf  # the position of a call that the script lacks
_AFTER_BAD_ENDING = "Supplied answer 1 after a bad ending."
_TRIES_AFTER_BAD_ENDING = 3


class Model(NamedTuple):
    provider: Provider
    id: str
    reasons: bool  # whether the script has it reason
    settings: JsonObject


class Playback:
    def __init__(
        self,
        plan: Plan,
        provider: str,
        model: str | None = None,
        shape: str | None = None,
        reverse: bool = False,
        pace: DriverPace | None = None,
        disputed: Set[str] = frozenset(),
    ) -> None:
        self._disputed = disputed
        self.queue = ReleaseQueue(pace or DriverPace(), self._is_call_missing, reverse)
        self._shape = shape
        self.plan = plan  # this assumes the spec's design until the team is built
        self.models: dict[str, Model] = {}
        for name, role in plan.roles.items():
            own = PROVIDERS[role.agent.provider or provider]
            chosen = model if own.name == provider else None
            self.models[name] = _model(plan, role, own, role.agent.model or chosen or own.default_model)
        self.issued = Issued()
        self.rewind()

    def rewind(self) -> None:
        self.ids = RunIds()
        self.issued.suffix = self.ids.suffix
        models = {agent: model.id for agent, model in self.models.items()}
        settings = {agent: model.settings for agent, model in self.models.items() if model.settings}
        self.recording = Recording(models=models, settings=settings, split_texts=self.issued.split_texts)
        self._running: Sequence[int] = [0]
        self._waiting: dict[str, list[Step]] = defaultdict(list)
        self.cancel_points: dict[int, CancelPoint] = defaultdict(CancelPoint)  # by turn
        self._toolbox = Toolbox(self.plan.tools)
        self._steps: dict[Action, Step] = {}  # for each call that has gone out, the step that made it
        self._given_blank_task: dict[str, int] = {}  # the workers that were given a blank task, each with the turn
        self._sent_labels: set[str | None] = {None}
        self._unstarted: set[Step] = set()  # the first requests of turns and tasks that are under way
        self._side_by_side = False  # whether calls of the running turns may come side by side

    def begin(self, turns: Sequence[int]) -> None:
        self._running = turns
        self._waiting.clear()
        self._toolbox.forget(but=[a for a, step in self._steps.items() if step.turn in self.recording.cancelled])
        self._unstarted = {step for turn in turns for step in self.plan.turns[turn].steps[:1]}
        # An SDK may resume what a failed or cancelled turn left unfinished, side by side with the next turn.
        self._side_by_side = len(turns) > 1 or any(self.plan.turns[turn].follows_a_broken_turn for turn in turns)
        for turn in turns:
            for step in self.plan.turns[turn].steps:
                self._waiting[step.agent].append(step)

    def finished(self, turn: int) -> bool:
        return all(step in self.recording.replies or step.optional for step in self.plan.turns[turn].steps)

    async def serve(
        self, agent: str, method: str, path: str, body: bytes, headers: Iterable[tuple[str, str]] = ()
    ) -> Response | Unserved:
        routed = self.models[agent].provider.route(method, path, body, self.issued, self._disputed)
        return await self.ask(agent, routed, body, http_of(path, headers)) if isinstance(routed, Received) else routed

    async def ask(self, agent: str, received: Received, body: bytes, http: dict[str, Any]) -> Response:
        exchange = self._record(agent, received, body)
        exchange.http = http
        provider, step, prompt = exchange.provider, exchange.step, exchange.prompt
        self._unstarted -= {step}
        if received.refusal:
            return await self._refuse(exchange, received.refusal)
        if not step and self._may_try_again(exchange):
            return provider.answer(received, ModelReply(_AFTER_BAD_ENDING), self.issued)
        if not step or not prompt:
            return await self._refuse(exchange, Objection("", "The case's script has no reply for this request."))
        offered = {tool["name"]: tool["parameters"] for tool in prompt["tools"]}
        sent = {action: spell(self.recording.built, action, offered) for action in step.actions}
        answers = [answer] if (answer := answer_call(self.recording.built, step)) else []
        tool_types = types_of_tools(self.recording.built, offered)
        exchange.obstacle = obstacle(provider, prompt, step, sent, answers, offered.keys() | tool_types.keys())
        if exchange.obstacle:
            objection = Objection("", "This request's tools or options rule out the case's next reply.")
            return await self._refuse(exchange, objection)

        self._waiting[agent].remove(step)
        if step.previous and step.via != "delegation":
            self._toolbox.mark_passed(step.previous)
        # Some SDKs call the source of a hand-off again, side by side with its target.
        if self._may_have_siblings or step.via == "handoff" or step.fails or step.reply.cancel:
            fails = step.fails or step.reply.cancel
            held = HeldCall(_position(step), fails, lambda: step.reply.after in self._sent_labels)
            await self._hold(held, step.thread.lead)
        if step.reply.cancel:
            await self.cancel_points[step.turn].hold()
        self._note_reply(step, sent, [*sent.values(), *answers])
        if step.reply.status:
            return provider.refuse(Objection("", "The case has this request fail.", status=step.reply.status))
        reply = model_reply(step, sent, answers, self.ids, tool_types)
        response = provider.answer(received, reply, self.issued, self._shape)
        reasoning = step.reply.reasoning
        exchange.reasons = bool(reasoning) and any(each.text == reasoning for each in self.issued.thoughts.values())
        return response

    async def use_tool(self, name: str, args: Any, context: str | None = None) -> tuple[int, ToolResult]:
        """The status and the body of a tool's response."""
        action = self._toolbox.take(name, plain_numbers(args))
        use = ToolUse(name, plain_numbers(args), action, context=context)
        if action and self._steps[action].turn in self.recording.cancelled:
            use = use._replace(moment="cancelled")
        elif action and self._toolbox.is_undecided(action):
            use = use._replace(moment="undecided")
        self.recording.tool_uses.append(use)
        if action and (self._may_have_siblings or action.cancels):
            step = self._steps[action]
            position = (*_position(step), step.actions.index(action))
            await self._hold(HeldCall(position, fails=action.outcome == "raises" or action.cancels), step)
        elif not action:
            await self.queue.hold(HeldCall((_UNSCRIPTED, -1, list(self.plan.tools).index(name))))
        if action and action.cancels:
            await self.cancel_points[self._steps[action].turn].hold()
        # A run with other arguments still gets the result, so that one fault makes one finding.
        if action := action or self._toolbox.any_due(name):
            result = action.result if action.structured is None else action.structured
            return 500 if action.outcome == "raises" else 200, result
        tool = self.plan.tools[name]
        return (500, tool.error or "The case has no such call.") if tool.result is None else (200, tool.result)

    async def _hold(self, call: HeldCall, reply: Step | None) -> None:
        """Hold a call until the queue releases it.

        `reply` is the step whose reply made the call. If the case asks for that, record how many of the reply's calls
        had begun by then.
        """
        call.records_overlap = bool(reply and reply.reply.record_overlap) and reply not in self.recording.overlaps
        await self.queue.hold(call)
        if reply and call.records_overlap:
            begun = {use.action for use in self.recording.tool_uses} | {e.step for e in self.recording.exchanges}
            calls = sum(not begun.isdisjoint([action, *action.work]) for action in reply.actions)
            self.recording.overlaps.setdefault(reply, calls)

    def to_decide(self, turn: int, paused: Sequence[PausedCall]) -> Sequence[PausedCall]:
        """The paused calls that this resume decides. The script may leave some open, but at least one is decided."""
        return [asked for asked in paused if not self._toolbox.is_decided_later(turn, asked)] or paused

    def decide(self, turn: int, asked: PausedCall, has_state: bool) -> bool:
        """Whether the script approves a call that a turn has paused for."""
        self.recording.pauses.append(pause := self._toolbox.decide(turn, asked, has_state))
        return pause.is_approved

    def _may_try_again(self, exchange: Exchange) -> bool:
        """Whether an unscripted request gets an answer because the agent's last reply ended badly.

        After a reply that was cut off, for example, a real model would answer a retry. So the stand-in answers a few.
        """
        *earlier, _ = (each for each in self.recording.exchanges if each.agent == exchange.agent)
        steps = (each.step for each in earlier[-_TRIES_AFTER_BAD_ENDING:][::-1] if each.step)
        return any(step.ends_badly and step.turn in self._running for step in islice(steps, 1))

    def _match(self, agent: str, prompt: Prompt | None, matcher: Matcher) -> tuple[Step | None, Stray | None]:
        # An SDK may run a worker on a blank task, and that request must not take the reply meant for a real one.
        if self.plan.roles[agent].member in self._given_blank_task and matcher.contains_no_task(self._waiting[agent]):
            return None, "blank-task"
        ready = [step for step in self._waiting[agent] if all(need in self.recording.replies for need in step.needs)]
        ready = [step for step in ready if not matcher.continues_another_task(step, self._waiting[agent])]
        if len(self._running) > 1:
            ready = [step for step in ready if not matcher.continues_another_conversation(step)]
        step = matcher.closest(ready) if ready else None
        if self.recording.pauses and self._repeats(agent, prompt):
            return None, "repeats"
        if step and step.via != "delegation" and any(map(self._toolbox.awaits_approval, step.needs)):
            return None, "awaits-approval"
        return step, None

    def _repeats(self, agent: str, prompt: Prompt | None) -> bool:
        """Whether an identical request was already answered in this turn, and no identical task explains that."""
        running = (each for each in self.recording.exchanges if each.turn in self._running and each.agent == agent)
        answered = next((each.step for each in running if each.step and prompt and each.prompt == prompt), None)
        if not answered:
            return False
        others = (step for step in self._waiting[agent] if step.scope not in ((), answered.scope))
        return all(required_texts(self.plan, other) != required_texts(self.plan, answered) for other in others)

    def _record(self, agent: str, received: Received, body: bytes) -> Exchange:
        prompt, steady_body = received.prompt, self.ids.scripted_bytes(body)
        if prompt and (steady_body != body or received.stored_messages):
            prompt = self.ids.scripted(prompt)
        prompt = prompt and _with_reasoning_decoded(prompt, self.issued)
        matcher, replies = Matcher(self.plan, prompt), self.recording.replies
        late_for = self._cancelled_turn_of(matcher)
        step, stray = self._match(agent, prompt, matcher) if late_for is None else (None, None)
        exchange = Exchange(
            agent=agent,
            provider=self.models[agent].provider,
            model=received.model,
            turn=step.turn if step else self._turn_of(agent, matcher, stray) if late_for is None else late_for,
            step=step,
            prompt=prompt,
            body=steady_body,
            objections=[replace(each, message=self.ids.scripted(each.message)) for each in received.objections],
            streamed=received.stream,
            stored_messages=received.stored_messages,
            replies_before=len(replies),
            stray=stray,
        )
        self.recording.exchanges.append(exchange)
        return exchange

    def _cancelled_turn_of(self, matcher: Matcher) -> int | None:
        """The cancelled turn that a request belongs to, if any.

        A request that holds a text of a later turn belongs to that later turn instead.
        """
        cancelled = self.recording.cancelled
        if not cancelled or matcher.newest_turn(set(self._running) - cancelled) is not None:
            return None
        return matcher.newest_turn(cancelled)

    def _turn_of(self, agent: str, matcher: Matcher, stray: Stray | None) -> int:
        """The turn of a request that the script lacks.

        A request for a blank task has no text that shows its turn, so the turn that gave the task is used.
        """
        if stray == "blank-task" and (turn := self._given_blank_task[self.plan.roles[agent].member]) in self._running:
            return turn
        openings = [step for turn in self._running for step in self.plan.turns[turn].steps[:1]]
        return matcher.closest(openings).turn if openings else 0

    @property
    def _may_have_siblings(self) -> bool:
        return self._side_by_side or not self.queue.is_empty

    def _is_call_missing(self) -> bool:
        return self._side_by_side and (bool(self._unstarted) or self._toolbox.expects_a_run)

    async def _refuse(self, exchange: Exchange, objection: Objection) -> Response:
        position = _position(exchange.step) if exchange.step else (_UNSCRIPTED, list(self.models).index(exchange.agent))
        await self.queue.hold(HeldCall(position, fails=True))
        return exchange.provider.refuse(objection)

    def _note_reply(self, step: Step, sent: dict[Action, Call], calls: list[Call]) -> None:
        self._sent_labels.add(step.reply.label)
        self._side_by_side |= len(step.actions) > 1
        self._unstarted.update(first for action in step.actions for first in action.work[:1])
        self.recording.replies[step] = calls
        self.recording.calls |= sent
        self._toolbox.expect(step)
        self._steps |= dict.fromkeys(step.actions, step)
        self._given_blank_task |= {action.target: step.turn for action in step.actions if action.outcome == "blank"}


def _model(plan: Plan, role: Role, provider: Provider, model_id: str) -> Model:
    reasons = any(step.reply.reasoning for step in plan.steps if step.agent == role.name)
    settings = dict(role.agent.settings or {})
    if reasons or model_id not in TAKES_TEMPERATURE:
        settings.pop("temperature", None)
    return Model(provider, model_id, reasons, settings)


def _position(step: Step) -> tuple[float, ...]:
    """The step's turn, followed by the index of each delegation that leads to the step."""
    return step.turn, *(task.call for task in step.scope)


def _with_reasoning_decoded(prompt: Prompt, issued: Issued) -> Prompt:
    """The prompt with each signature in its texts replaced by the reasoning that the signature encodes."""

    def decoded(message: Message) -> Message:
        text = message["content"]
        if not isinstance(text, str):
            return message
        for signature, thought in issued.thoughts.items():
            text = text.replace(signature, f"(signed: {thought.text})")
        return {**message, "content": text}

    return {**prompt, "messages": list(map(decoded, prompt["messages"]))} if issued.thoughts else prompt
