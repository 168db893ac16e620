"""Finding the step that a request is for. Concurrent requests arrive in any order, so their content decides."""

import json
from collections.abc import Collection, Sequence
from functools import cached_property

from handoff_conformance.messages.model import Prompt, calls_in
from handoff_conformance.plan.model import Plan, Step
from handoff_conformance.plan.visibility import required_texts


class Matcher:
    def __init__(self, plan: Plan, prompt: Prompt | None) -> None:
        self._plan = plan
        self._prompt = prompt

    @cached_property
    def _held(self) -> set[str]:
        return {found.text for found in self._plan.finder.find(self._prompt)} if self._prompt else set()

    @cached_property
    def _whole(self) -> str:
        return json.dumps(self._prompt, ensure_ascii=False)

    def closest(self, steps: Sequence[Step]) -> Step:
        if len(steps) == 1 or not self._prompt:
            return steps[0]
        calls = len(calls_in(self._prompt["messages"]))

        def fit(step: Step) -> tuple[int, ...]:
            wanted = [text in self._held for text in required_texts(self._plan, step)]
            is_called_for = not step.reply.when or self._holds(step.reply.when)
            return is_called_for, -wanted.count(False), len(wanted), -abs(calls - len(step.own_actions))

        return max(steps, key=fit)

    def _holds(self, text: str) -> bool:
        return json.dumps(text, ensure_ascii=False)[1:-1] in self._whole

    def holds_no_task(self) -> bool:
        tasks = {tracked.text for tracked in self._plan.texts if tracked.kind == "task"}
        return self._prompt is not None and tasks.isdisjoint(self._held)

    def newest_turn(self, among: Collection[int]) -> int | None:
        """The last of these turns from which the request contains a text."""
        origins = (origin for text in self._held for origin in self._plan.origins[text])
        return max((each.turn for each in origins if each.kind != "instructions" and each.turn in among), default=None)

    def goes_on_with_another_conversation(self, step: Step) -> bool:
        """Such a request is one too many of its own conversation's, and must not take this one's reply."""
        if not (self._prompt and any(message["role"] == "assistant" for message in self._prompt["messages"])):
            return False
        turns = self._plan.turns
        owners = (
            {turns[origin.turn].conversation for origin in self._plan.origins[text] if origin.kind != "instructions"}
            for text in self._held
        )
        conversations = {next(iter(each)) for each in owners if len(each) == 1}
        return bool(conversations) and turns[step.turn].conversation not in conversations
