"""Playing one plan to one build: matching requests to steps, and giving the scripted replies and tool results."""

import asyncio
import json
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from handoff_conformance.messages.difference import canonical, plain_numbers
from handoff_conformance.messages.model import Call, Message, Prompt, calls_in
from handoff_conformance.plan.model import Action, Plan, Step
from handoff_conformance.plan.script import spec_name
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, Objection, Provider, Reply, ReplyCall, Response
from handoff_conformance.spec import wording
from handoff_conformance.standin.recording import Complaint, Exchange, Recording, ToolUse, offered_as

# A held reply goes out anyway after this long, since an SDK may run its workers one after another.
HOLD_SECONDS = 0.5
# Time for the SDK to take in the reply that a held one waited for.
_HEAD_START_SECONDS = 0.01
# Bedrock passes `parallel_tool_calls` through to a model that does not know it.
_IGNORES_PARALLEL_FLAG = ("bedrock",)


class Model(NamedTuple):
    provider: Provider
    id: str


class Playback:
    def __init__(self, plan: Plan, provider: str, model: str | None = None) -> None:
        self.plan = plan
        self.models: dict[str, Model] = {}
        for name, role in plan.roles.items():
            own = PROVIDERS[role.agent.get("provider", provider)]
            chosen = model if own.name == provider else None
            self.models[name] = Model(own, role.agent.get("model") or chosen or own.default_model)
        self.rewind()

    def rewind(self) -> None:
        self.recording = Recording()
        self._issued = Issued()
        self._running: list[int] = [0]
        self._waiting: dict[str, list[Step]] = defaultdict(list)
        self._answered: set[Step] = set()
        self._due: dict[tuple[str, str], list[Action]] = defaultdict(list)  # calls that went out and have not run
        self._labels: dict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def begin(self, turns: list[int]) -> None:
        self._running = turns
        for turn in turns:
            for step in self.plan.turns[turn].steps:
                self._waiting[step.agent].append(step)

    def finished(self, turn: int) -> bool:
        return all(step in self._answered or step.optional for step in self.plan.turns[turn].steps)

    async def ask(self, agent: str, path: str, body: bytes) -> Response:
        provider = self.models[agent].provider
        received = provider.receive(path, body, self._issued)
        prompt = received.prompt and _unsealed(received.prompt, self._issued)
        ready = [step for step in self._waiting[agent] if self._answered.issuperset(step.needs)]
        step = self._closest(ready, prompt) if ready and not self._has_blank_task(agent, prompt) else None
        complaints = [_complaint(provider, objection) for objection in received.objections]
        turn = step.turn if step else self._turn_of(prompt)
        exchange = Exchange(agent, provider.name, turn, step, prompt, body, complaints, received.stream)
        self.recording.exchanges.append(exchange)

        if received.refusal:
            return provider.refuse(received.refusal)
        if not step or not prompt:
            return provider.refuse(Objection("", "The case's script has no reply for this request."))
        offered = {tool["name"] for tool in prompt["tools"]}
        calls = {action: self._spell(action, offered) for action in step.actions}
        exchange.withheld = next((a for a in calls if a.fate != "unknown" and calls[a]["name"] not in offered), None)
        if exchange.withheld:
            return provider.refuse(
                Objection("", "The case's next reply calls a tool that this request does not offer.")
            )
        if not step.fails and (obstacle := _obstacle(provider, prompt, list(calls.values()))):
            self.recording.unplayable = f"a request {obstacle}, so no real model would give the scripted reply"
            return provider.refuse(Objection("", "This request's options rule out the case's next reply."))

        self._waiting[agent].remove(step)
        await self._release(step)
        exchange.answered = True
        self.recording.calls |= calls
        if step.fails:
            return provider.refuse(Objection("", "The case has this request fail.", status=step.reply["status"]))
        reply_calls = tuple(
            ReplyCall(call["id"], call["name"], call["args"], _raw_args(action, call)) for action, call in calls.items()
        )
        reasoning = step.reply.get("reasoning", "")
        response = provider.answer(received, Reply(step.text, reasoning, reply_calls), self._issued)
        exchange.reasons = bool(reasoning) and any(
            signed.text == reasoning for signed in self._issued.thoughts.values()
        )
        return response

    def use_tool(self, name: str, args: Any) -> tuple[int, str]:
        """The status and text of a tool's response."""
        args = plain_numbers(args)
        due = self._due[name, canonical(args)]
        action = due.pop(0) if due else None
        self.recording.tool_uses.append(ToolUse(name, args, action))
        # A run with other arguments still gets the result, so that one fault makes one finding.
        action = action or next((calls[0] for (tool, _), calls in self._due.items() if calls and tool == name), None)
        if action:
            return 200 if action.fate == "runs" else 500, action.result
        tool = self.plan.tools[name]
        return (200, tool["result"]) if "result" in tool else (500, tool.get("error", "The case has no such call."))

    def _has_blank_task(self, agent: str, prompt: Prompt | None) -> bool:
        """An SDK may run a worker on a blank task, and that request must not take the reply meant for a real one."""
        member = self.plan.roles[agent].member
        given = (action for step in self._answered for action in step.actions)
        if not (prompt and any(action.fate == "blank" and action.target == member for action in given)):
            return False
        tasks = {said.text for said in self.plan.said if said.kind == "task"}
        return tasks.isdisjoint(found.text for found in self.plan.finder.find(prompt))

    def _closest(self, steps: list[Step], prompt: Prompt | None) -> Step:
        """The step that a request is for. Concurrent requests arrive in any order, so their content decides."""
        if len(steps) == 1 or not prompt:
            return steps[0]
        held = {found.text for found in self.plan.finder.find(prompt)}
        calls = len(calls_in(prompt["messages"]))
        whole = json.dumps(prompt, ensure_ascii=False) if any("when" in step.reply for step in steps) else ""

        def fit(step: Step) -> tuple[int, ...]:
            wanted = [sight.said.text in held for sight in step.sights if sight.need == "required"]
            hinted = json.dumps(step.reply.get("when", ""), ensure_ascii=False)[1:-1] in whole
            return hinted, -wanted.count(False), len(wanted), -abs(calls - len(step.own_actions))

        return max(steps, key=fit)

    def _turn_of(self, prompt: Prompt | None) -> int:
        openings = [step for turn in self._running for step in self.plan.turns[turn].steps[:1]]
        return self._closest(openings, prompt).turn if openings else 0

    def _spell(self, action: Action, offered: set[str]) -> Call:
        name, args = spec_name(action), action.args
        task_arg = wording.TASK_ARG
        if action.fate in ("runs", "raises"):
            name = offered_as(action.caller, action.target, offered)
        elif action.fate != "unknown":
            spelling = self.recording.spelling(action.caller, action.target, offered)
            name, args = spelling.name, {**args, **spelling.args}
            task_arg = spelling.task_arg or task_arg
        return {
            "id": action.id,
            "name": name,
            "args": args | {task_arg: action.task} if action.kind == "delegate" else args,
        }

    async def _release(self, step: Step) -> None:
        if "after" in step.reply:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._labels[step.reply["after"]].wait(), HOLD_SECONDS)
                await asyncio.sleep(_HEAD_START_SECONDS)
        if "label" in step.reply:
            self._labels[step.reply["label"]].set()
        self._answered.add(step)
        for action in step.actions:
            if action.fate in ("runs", "raises"):
                self._due[action.target, canonical(plain_numbers(action.args))].append(action)


def _unsealed(prompt: Prompt, issued: Issued) -> Prompt:
    """The prompt with each signature that has strayed into its text spelt out, since it carries the reasoning."""

    def unsealed(message: Message) -> Message:
        text = message["content"]
        if not isinstance(text, str):
            return message
        for signature, thought in issued.thoughts.items():
            text = text.replace(signature, f"(signed: {thought.text})")
        return {**message, "content": text}

    return {**prompt, "messages": list(map(unsealed, prompt["messages"]))} if issued.thoughts else prompt


def _complaint(provider: Provider, objection: Objection) -> Complaint:
    verdict = f"answers {objection.status}" if objection.refuses else "is reported to answer"
    return Complaint(
        objection.rule, f"{provider.vendor} {verdict}: {objection.message} [{objection.rule}]", objection.refuses
    )


def _raw_args(action: Action, call: Call) -> str:
    if action.raw_args is not None and call["args"] == action.args:
        return action.raw_args
    return json.dumps(call["args"], ensure_ascii=False, separators=(",", ":"))


def _obstacle(provider: Provider, prompt: Prompt, calls: list[Call]) -> str | None:
    """What in a request would keep a real model from making these calls."""
    options, names = prompt["options"], {call["name"] for call in calls}
    if len(calls) > 1 and options.get("parallel_tool_calls") is False and provider.name not in _IGNORES_PARALLEL_FLAG:
        return "turns parallel calls off"
    choice = options.get("tool_choice")
    if choice and not {"none": not names, "required": bool(names)}.get(choice, names == {choice}):
        return f"sets tool_choice to {choice}"
    return None
