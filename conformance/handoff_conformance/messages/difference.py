"""Typed equality of JSON values, and the first place where two of them differ."""

import hashlib
import json
import sys
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from handoff_conformance.documents.text import count, place, quote, shorten
from handoff_conformance.messages.alignment import between_common_ends, common_start
from handoff_conformance.messages.model import Message, parts_of

Place = tuple[str | int, ...]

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

    path: Place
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
            inner = _first_inside(self.left[0], self.right[0], ())
            left[0], right[0] = (f"{place(inner.path)}: {quote(side, 2000)}" for side in (inner.left, inner.right))
        if left and right and (start := len(commonprefix([left[0], right[0]])) - 40) > 60:  # noqa: RUF071
            left[0], right[0] = "…" + left[0][start:], "…" + right[0][start:]
        return [f"{sign} {shorten(line)}" for sign, lines in (("-", left), ("+", right)) for line in lines]

    def _render(self, side: Any) -> list[str]:
        if not self.in_messages:
            return ["(nothing)" if side is None else json.dumps(side, ensure_ascii=False)]
        more = [f"… and {count(len(side) - _SHOWN_LINES, 'more message')}"] if len(side) > _SHOWN_LINES else []
        return [*map(describe, side[:_SHOWN_LINES]), *more]


def _holds_messages(path: Place) -> bool:
    return (path[2:] if path[:1] == ("requests",) else path) == ("messages",)


def _field(path: list[str | int]) -> str:
    match path:
        case ["messages" | "outputs" | "tool_runs" as items, int(index), *_]:
            return f"{items[:-1].replace('_', ' ')} {index + 1}"
        case _:
            return place(path)


def first_difference(left: Any, right: Any, path: Place = ()) -> Difference | None:
    """We pair up the requests and messages of two runs, by their common ends. DeepDiff looks inside a pair."""
    if same(left, right):
        return None
    if isinstance(left, list) and isinstance(right, list):
        return _first_in_lists(left, right, path)
    if not (isinstance(left, dict) and isinstance(right, dict)):
        return Difference(path, left, right)
    is_run_or_request = not path or path[:-1] == ("requests",)
    if not is_run_or_request:
        return _first_inside(left, right, path)
    fields = (first_difference(left.get(field), right.get(field), (*path, field)) for field in left | right)
    return next(filter(None, fields), Difference(path, left, right))


def _first_in_lists(left: list[Any], right: list[Any], path: Place) -> Difference | None:
    if _holds_messages(path):
        ones, others = between_common_ends(left, right, same)
        return Difference((*path, ones.start), left[ones.start : ones.stop], right[others.start : others.stop])
    start = common_start(left, right, same)
    one, other = (side[start] if start < len(side) else None for side in (left, right))
    return first_difference(one, other, (*path, start)) or Difference((*path, start), one, other)


def _first_inside(left: Any, right: Any, path: Place) -> Difference:
    from deepdiff import DeepDiff  # slow to import, and a run without differences never needs it
    from deepdiff.helper import notpresent

    try:
        changes = DeepDiff(
            left,
            right,
            view="tree",
            ignore_private_variables=False,  # or it would pass over a key such as `__proto__`
            zip_ordered_iterables=True,
            threshold_to_diff_deeper=0,
        )
    except RecursionError:  # it takes several frames for each level, and arguments may be nested 200 deep
        return Difference(path, left, right)
    levels = [level for of_one_kind in changes.values() for level in of_one_kind]
    if not levels:  # 0.0 against -0.0
        return Difference(path, left, right)
    first = min(levels, key=lambda level: _position(level.path(output_format="list"), left, right))
    one, other = (None if side is notpresent else side for side in (first.t1, first.t2))
    return Difference((*path, *first.path(output_format="list")), one, other)


def _position(steps: list[Any], left: Any, right: Any) -> list[int]:
    """Orders paths as the values are written. DeepDiff groups them by the kind of change."""
    if not steps:
        return []
    step, *rest = steps
    position = list(left | right).index(step) if isinstance(left, dict) else step
    return [position, *(_position(rest, left[step], right[step]) if rest else ())]
