"""Telling the SDK's own wording from the case's, so that one difference in many cases can be shown once."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from handoff_conformance.cases.model import JsonObject
from handoff_conformance.spec.wording import identifier

_TEXT = "<text>"
_EVERY_SDKS_WORDS = ("", "agent", "task")


class Pattern(NamedTuple):
    """Both sides of a difference, with placeholders."""

    left: list[Any]
    right: list[Any]
    is_faithful: bool  # the placeholders do not hide that the sides hold different texts of the case


class CaseWords:
    """The names and texts that a case supplies. What is left of a text without them is the SDK's own wording."""

    def __init__(self, case: JsonObject) -> None:
        self._case = case

    @cached_property
    def texts(self) -> list[str]:
        return [text for _, text in _strings(self._case, "")]

    @cached_property
    def _placeholders(self) -> dict[str, str]:
        tools = self._case.get("tools", {})
        agents = [name for key, name in _strings(self._case.get("team"), "") if key == "name"]
        texts = [text.strip() for text in self.texts if " " in text.strip()]
        spellings = {
            _TEXT: [
                spelt for text in texts for spelt in (*text.split("\n"), json.dumps(text, ensure_ascii=False)[1:-1])
            ],
            "<parameter>": [
                name for tool in tools.values() for name in tool.get("parameters", {}).get("properties", ())
            ],
            "<agent_name>": [spelt for name in agents for spelt in (identifier(name), re.sub(r"[^\w-]", "_", name))],
            "<tool>": list(tools),
            "<agent>": agents,
        }
        return {
            word: placeholder
            for placeholder, words in spellings.items()
            for word in words
            if word.strip() not in _EVERY_SDKS_WORDS
        }

    @cached_property
    def _any_word(self) -> re.Pattern[str]:
        words = sorted(self._placeholders, key=len, reverse=True)
        return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, words)) or '(?!)'})(?![A-Za-z0-9])")

    def path(self, path: Sequence[str]) -> str:
        steps = list(path)
        if steps[0] == "tools":
            steps[1] = self._replaced(steps[1], set(), but="<parameter>")
        if steps[0] == "built" or steps[:2] == ["tools", "<tool>"]:
            steps[2:] = [self._placeholders.get(step, step) for step in steps[2:]]
        return ".".join(steps).replace("<agent_name>", "<agent>")

    def pattern(self, left: list[Any], right: list[Any]) -> Pattern:
        texts: tuple[set[str], set[str]] = set(), set()
        one, other = self._replaced(left, texts[0]), self._replaced(right, texts[1])
        return Pattern(one, other, is_faithful=one != other and (texts[0] <= texts[1] or texts[1] <= texts[0]))

    def _replaced(self, value: Any, texts: set[str], but: str = "") -> Any:
        def placeholder(found: re.Match[str]) -> str:
            name = self._placeholders[found[0]]
            texts.update([found[0]] if name == _TEXT else ())
            return found[0] if name == but else name

        if isinstance(value, str):
            return self._any_word.sub(placeholder, value)
        if isinstance(value, list):  # a list of agents reads the same whatever their number
            return [item for item, _ in groupby(self._replaced(item, texts) for item in value)]
        if isinstance(value, dict):
            return {key: self._replaced(item, texts) for key, item in value.items()}
        return value


def _strings(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for own_key, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _strings(item, own_key)
