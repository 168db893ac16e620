"""Writing down what a walk says, in its threads and among the plan's tracked texts."""

import json
from collections.abc import Mapping

from handoff_conformance.cases.model import JsonObject
from handoff_conformance.cases.structure import Role
from handoff_conformance.messages.model import Message, parts_of
from handoff_conformance.plan.model import Entry, Plan, Step, Thread
from handoff_conformance.plan.rendering import Value, renderings
from handoff_conformance.plan.tracking import TextKind, TrackedText

_KINDS: dict[str, TextKind] = {"system": "system", "user": "user", "assistant": "reply", "tool": "result"}


class Scribe:
    def __init__(self, plan: Plan) -> None:
        self.untracked: dict[str, str] = {}  # what else requests will show, and what it is
        self.rendered: set[str] = set()  # instructions that hold other texts by design
        self._plan = plan
        self._instructions: dict[tuple[str, ...], TrackedText] = {}
        for role in plan.roles.values():  # tracked even for an agent that never runs
            if not role.agent.inputs:
                self.instruct(role, {})

    @property
    def _turn(self) -> int:
        return len(self._plan.turns) - 1

    def instruct(self, role: Role, inputs: Mapping[str, Value]) -> tuple[str, TrackedText | None]:
        """An agent's instructions, and how to find them."""
        instructions, *others = renderings(role.agent.instructions, inputs)
        text, *forms = (rendering.strip() for rendering in (instructions, *others))
        key = (role.name, text, *forms)
        if text and key not in self._instructions:
            place = f"{role.place}.instructions"
            self._instructions[key] = TrackedText(text, "instructions", place, role.name, turn=0, forms=tuple(forms))
            self._plan.texts.append(self._instructions[key])
            if role.agent.inputs:
                self.rendered.add(text)
        return instructions, self._instructions.get(key)

    def say(
        self,
        thread: Thread,
        round: Step | None,
        text: str | None,
        kind: TextKind,
        place: str,
        speaker: str,
        call_id: str | None = None,
        glued: bool = False,
    ) -> None:
        if text and text.strip():
            tracked = TrackedText(text.strip(), kind, place, speaker, self._turn, thread.scope, call_id, glued)
            thread.entries.append(Entry(tracked, self._turn, round))
            self._plan.texts.append(tracked)

    def show_call(self, name: str, args: JsonObject, place: str) -> None:
        self.untracked[f"{name} {json.dumps(args, ensure_ascii=False)}"] = f"the call at {place}"

    def recall(self, thread: Thread, message: Message, place: str) -> None:
        """Add a message that the caller gives, from `history` or as the turn's own."""
        role, parts = message["role"], parts_of(message["content"])
        speaker = {"assistant": "an earlier agent", "tool": message.get("name", "a tool")}.get(role, "the user")
        for part in parts:
            if part["type"] != "image":
                kind = _KINDS[role] if part["type"] == "text" else "reasoning"
                self.say(thread, None, part["text"], kind, place, speaker, message.get("call_id"), len(parts) > 1)
            elif role == "user":
                self.say(thread, None, part["url"], "image", place, speaker)
                self._plan.features.add("images")
        for call in message.get("calls", ()):
            thread.entries.append(Entry(call, self._turn, None))
            self.show_call(call["name"], call["args"], place)
