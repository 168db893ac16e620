"""Typed equality of JSON values, and the first place where two of them differ."""

import hashlib
import json
import sys
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from handoff_conformance.documents.text import count, place, quote, shorten
from handoff_conformance.messages.model import Message, parts_of

_SAFE_INTEGER = 2**53
_SHOWN_LINES = 6


def plain_numbers(value: Any) -> Any:
    """One spelling for each number, since JavaScript cannot tell `1.0` from `1`."""
    if isinstance(value, dict):
        return {key: plain_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain_numbers(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) <= _SAFE_INTEGER:
        return int(value)
    if isinstance(value, int) and _SAFE_INTEGER < abs(value) <= sys.float_info.max:
        return float(value)
    return value


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:16]


def same(left: Any, right: Any) -> bool:
    """Like `==`, except that `true` is not `1`."""
    return bool(left == right) and canonical(left) == canonical(right)


def describe(message: Message) -> str:
    """A message on one line."""
    said = [
        part["text"] if part["type"] == "text" else f"[{part['type']}: {part.get('text') or part.get('url')}]"
        for part in parts_of(message["content"])
    ]
    calls = [f"→ {call['name']} {quote(call['args'], 2000)}" for call in message.get("calls", ())]
    answers = f"({message['call_id']}) " if "call_id" in message else ""
    return f"{message['role']:<10} {answers}{'  '.join([*said, *calls])}"


@dataclass(frozen=True)
class Difference:
    """Where two values part. For a list of messages, the two sides are the stretches between its common ends."""

    path: tuple[str | int, ...]
    left: Any  # None where that side has nothing here
    right: Any

    @property
    def in_messages(self) -> bool:
        return _holds_messages(self.path[:-1])

    def where(self, left: Any, right: Any) -> str:
        """The place in the user's terms, given the two transcripts or snapshots."""
        match self.path:
            case ("requests", int(index), *rest):
                requests = (left if index < len(left["requests"]) else right)["requests"][: index + 1]
                agent = requests[-1]["agent"]
                number = sum(request["agent"] == agent for request in requests)
                return ", ".join([f"{agent}, request {number}", *([_field(rest)] if rest else [])])
            case _:
                return _field(list(self.path))

    def lines(self) -> list[str]:
        """Evidence: `-` for the left side and `+` for the right, with long lines cut to where they part."""
        left, right = self._render(self.left), self._render(self.right)
        if self.in_messages and left and right and left[0] == right[0]:  # in what `describe` leaves out
            left[0], right[0] = canonical(self.left[0]), canonical(self.right[0])
        if left and right and (start := len(commonprefix([left[0], right[0]])) - 40) > 60:  # noqa: RUF071
            left[0], right[0] = "…" + left[0][start:], "…" + right[0][start:]
        return [f"{sign} {shorten(line)}" for sign, lines in (("-", left), ("+", right)) for line in lines]

    def _render(self, side: Any) -> list[str]:
        if not self.in_messages:
            return ["(nothing)" if side is None else json.dumps(side, ensure_ascii=False)]
        more = [f"… and {count(len(side) - _SHOWN_LINES, 'more message')}"] if len(side) > _SHOWN_LINES else []
        return [*map(describe, side[:_SHOWN_LINES]), *more]


def _holds_messages(path: tuple[str | int, ...]) -> bool:
    return (path[2:] if path[:1] == ("requests",) else path) == ("messages",)


def _field(path: list[str | int]) -> str:
    match path:
        case ["messages" | "outputs" | "tool_runs" as items, int(index), *_]:
            return f"{items[:-1].replace('_', ' ')} {index + 1}"
        case _:
            return place(path)


def first_difference(left: Any, right: Any, path: tuple[str | int, ...] = ()) -> Difference | None:
    """Linear in the size of the values: lists are aligned by their common ends alone."""
    if same(left, right):
        return None
    if isinstance(left, dict) and isinstance(right, dict):
        for key in left | right:
            if found := first_difference(left.get(key), right.get(key), (*path, key)):
                return found
    elif isinstance(left, list) and isinstance(right, list):
        start = _common(left, right)
        left, right = left[start:], right[start:]
        if _holds_messages(path):
            end = _common(left[::-1], right[::-1])
            return Difference((*path, start), left[: len(left) - end], right[: len(right) - end])
        if left and right:
            return first_difference(left[0], right[0], (*path, start))
        return Difference((*path, start), next(iter(left), None), next(iter(right), None))
    return Difference(path, left, right)


def _common(left: list[Any], right: list[Any]) -> int:
    differing = (index for index, pair in enumerate(zip(left, right, strict=False)) if not same(*pair))
    return next(differing, min(len(left), len(right)))
