"""Every difference between two snapshots. Changes, parity, races and the spec's snapshots all use this comparison."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import eq
from typing import Any, NamedTuple, TypeVar

from handoff_conformance.documents.text import place, quote
from handoff_conformance.messages.alignment import align, message_key
from handoff_conformance.messages.difference import canonical, describe, same
from handoff_conformance.messages.model import Message, parts_of
from handoff_conformance.snapshots.model import Json, RequestSnapshot, Snapshot
from handoff_conformance.snapshots.wire import Field

T = TypeVar("T")
Path = tuple[str, ...]
RequestName = tuple[str, int]  # an agent, and which of its requests, from 1

_WHOLE = 100_000  # a width that cuts nothing
_STEPS = {
    "accepted": "a request that the provider refuses",
    "unfinished": "a process that ends or hangs",
    "failure": "a turn that fails",
    "route": "a request",
    "pauses": "a pause",
    "tool-runs": "a tool run",
}
_MESSAGES = {"system": "a system message", "user": "a user message", "assistant": "a reply", "tool": "a result"}
_STEER_THE_REPLY = {"parallel_tool_calls", "tool_choice", "toolConfig", "response_format", "text", "output_config"}


class Structure(NamedTuple):
    """A difference in structure has other values in every case, so reports group it by this."""

    what: str  # completes "only this run has …"
    side: int | None = None  # that alone has it


class Mismatch(NamedTuple):
    """One difference. Each side lists what only that side has there: lines of a text, items of a list, or a value."""

    topic: str
    path: Path
    left: list[Any]
    right: list[Any]
    request: RequestName | None = None
    message: int | None = None  # from 1
    is_text: bool = False  # the sides are lines, and no JSON values
    structure: "Structure | None" = None

    @property
    def where(self) -> str:
        request = ["{}, request {}".format(*self.request)] if self.request else []
        return ", ".join([*request, f"message {self.message}" if self.message else place(self.path)])


def differences(left: Snapshot, right: Snapshot) -> list[Mismatch]:
    """In the order of the run. A difference that later requests repeat is listed at its first place."""
    found: dict[str, Mismatch] = {}
    for each in () if same(left, right) else _runs(left, right):
        found.setdefault(canonical([each.path, each.left, each.right]), each)
    return list(found.values())


def _runs(left: Snapshot, right: Snapshot) -> Iterator[Mismatch]:
    if left.get("refused") != right.get("refused"):
        sides = ([f"refused as {side['refused']}" if "refused" in side else "built"] for side in (left, right))
        yield Mismatch("refusal", ("team",), next(sides), next(sides), is_text=True)
        return
    if "built" in left and "built" in right:  # the results of earlier releases lack it
        yield from _values("built", ("built",), left["built"], right["built"])
    yield from _messages(left.get("messages", []), right.get("messages", []), {})
    requests, others = _by_name(left), _by_name(right)
    renamed: dict[str, str] = {}
    for name, request in requests.items():
        if (other := others.get(name)) and not same(request, other) and _was_read(request) and _was_read(other):
            yield from (each._replace(request=name) for each in _requests(request, other, renamed))
    yield from (course := list(_course(left, right)))
    own, theirs = _only_in_each(left.get("events", []), right.get("events", []))
    if (own or theirs) and not any(found.structure for found in course):  # another course has other events
        yield Mismatch("events", ("events",), own, theirs, is_text=True, structure=_structure(own, theirs, "an event"))


def _by_name(snapshot: Snapshot) -> dict[RequestName, RequestSnapshot]:
    numbers: Counter[str] = Counter()
    named = {}
    for request in snapshot.get("requests", ()):
        numbers[request["agent"]] += 1
        named[request["agent"], numbers[request["agent"]]] = request
    return named


def _was_read(request: RequestSnapshot) -> bool:
    return "refused" not in request or bool(request["system"] or request["messages"])


def _course(left: Snapshot, right: Snapshot) -> Iterator[Mismatch]:
    """Which requests are made and refused, what runs, and how turns end. These follow from one another."""
    steps, other_steps = _steps(left), _steps(right)
    changed = {topic: _only_in_each(steps[topic], other_steps[topic]) for topic in steps}
    topic = next((topic for topic, sides in changed.items() if any(sides)), None)
    if topic == "output":
        for one, other in zip(left["outputs"], right["outputs"], strict=False):
            yield from _texts("output", ("output",), one or "", other or "")
    elif topic:
        ones, others = ([line for sides in changed.values() for line in sides[side]] for side in (0, 1))
        yield Mismatch(
            topic, ("course",), ones, others, is_text=True, structure=_structure(*changed[topic], _STEPS[topic])
        )


def _steps(snapshot: Snapshot) -> dict[str, list[str]]:
    """By topic, each before those that may follow from it."""
    requests, turns = _by_name(snapshot), list(enumerate(snapshot.get("outputs", ()), 1))

    def calls(listed: Sequence[Json]) -> list[str]:
        return [f"{call['tool']} {quote(call['args'], _WHOLE)}" for call in listed]

    return {
        "accepted": [
            f"the provider refuses request {number} of {agent} [{request['refused']}]"
            for (agent, number), request in requests.items()
            if "refused" in request
        ],
        "unfinished": ["the driver's process ends or hangs"] if snapshot.get("unfinished") else [],
        "failure": [f"turn {turn} fails" for turn, output in turns if output is None],
        "route": [f"{agent} makes request {number}" for agent, number in requests],
        "pauses": [f"the turn pauses for {call}" for call in calls(snapshot.get("pauses", []))],
        "tool-runs": [f"the SDK runs {call}" for call in calls(snapshot.get("tool_runs", []))],
        "output": [f"turn {turn} gives {quote(output, _WHOLE)}" for turn, output in turns if output is not None],
    }


def _structure(left: Sequence[Any], right: Sequence[Any], what: str) -> Structure:
    return Structure(what, None if left and right else 0 if left else 1)


def _only_in_each(left: Sequence[T], right: Sequence[T]) -> tuple[list[T], list[T]]:
    """What is left of each list once their common items are paired in order."""
    keys, other_keys = list(map(canonical, left)), list(map(canonical, right))
    blocks = [block for block in align(keys, other_keys, eq, str) if not block.paired]
    return [left[i] for block in blocks for i in block.left], [right[i] for block in blocks for i in block.right]


def _requests(left: RequestSnapshot, right: RequestSnapshot, renamed: dict[str, str]) -> Iterator[Mismatch]:
    tools = list(_tools(left["tools"], right["tools"], renamed))  # first, since calls use the names
    yield from _texts("system", ("system",), left["system"], right["system"])
    if not same(left["messages"], right["messages"]):
        yield from _messages(left["messages"], right["messages"], renamed)
    yield from tools
    for found in _values("settings", ("settings",), _settings(left), _settings(right)):
        yield found._replace(topic="options") if found.path[1] in _STEER_THE_REPLY else found
    if not same(left.get("message_fields"), right.get("message_fields")):
        yield from _message_fields(left, right)
    if "envelope" in left and "envelope" in right:
        yield from _envelopes(left["envelope"], right["envelope"], left["system"] == right["system"])


def _envelopes(left: Json, right: Json, has_same_system: bool) -> Iterator[Mismatch]:
    for key in ("query", "headers"):
        yield from _values("settings", (key,), left.get(key, {}), right.get(key, {}))
    yield from _values("system-messages", ("system_names",), *(side.get("system_names", []) for side in (left, right)))
    cuts, other_cuts = (side.get("system_cuts", []) for side in (left, right))
    # Another text is bound to have other numbers of lines.
    if len(cuts) != len(other_cuts) or (has_same_system and cuts != other_cuts):
        ones, others = (
            [f"{len(each)} pieces, of {' and '.join(map(str, each))} lines" if each else "one piece"]
            for each in (cuts, other_cuts)
        )
        structure = Structure("how the system text is cut")
        yield Mismatch("system-messages", ("system_cuts",), ones, others, is_text=True, structure=structure)


def _settings(request: RequestSnapshot) -> Json:
    flag = {"parallel_tool_calls": request["parallel_tool_calls"]} if "parallel_tool_calls" in request else {}
    return request.get("settings", {}) | flag


def _values(topic: str, path: Path, left: Any, right: Any) -> Iterator[Mismatch]:
    if same(left, right):
        return
    if isinstance(left, dict) and isinstance(right, dict):
        for key in sorted(left | right):
            if key in left and key in right:
                yield from _values(topic, (*path, key), left[key], right[key])
            else:
                ones, others = ([side[key]] if key in side else [] for side in (left, right))
                yield Mismatch(topic, (*path, key), ones, others)
    elif isinstance(left, list) and isinstance(right, list):
        yield Mismatch(topic, path, *_only_in_each(left, right))
    elif isinstance(left, str) and isinstance(right, str):
        yield from _texts(topic, path, left, right)
    else:
        yield Mismatch(topic, path, [left], [right])


def _texts(topic: str, path: Path, left: str, right: str) -> Iterator[Mismatch]:
    if left != right:
        yield Mismatch(topic, path, *_only_in_each(_lines(left), _lines(right)), is_text=True)


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _tools(left: list[Json], right: list[Json], renamed: dict[str, str]) -> Iterator[Mismatch]:
    """Adds to `renamed` each tool that has another name on the right."""
    pairs = _paired_tools(left, right)
    for one, other in pairs:
        if one is None or other is None:
            ones, others = ([] if tool is None else [tool["name"]] for tool in (one, other))
            yield Mismatch("tool-name", ("tools", *ones, *others), ones, others, is_text=True)
            continue
        if one["name"] != other["name"]:
            renamed[one["name"]] = other["name"]
        for found in _values("tool-parameters", ("tools", min(one["name"], other["name"])), one, other):
            topic = "tool-name" if found.path[2:] == ("name",) else found.topic
            yield found._replace(topic="tool-description" if found.path[-1] == "description" else topic)
    order = [other["name"] for one, other in pairs if one and other]
    if order != (other_order := [tool["name"] for tool in right if tool["name"] in order]):
        own_order = [one["name"] for one, other in pairs if one and other]
        yield Mismatch("tool-order", ("tool_order",), [own_order], [other_order], structure=Structure("the order"))


def _paired_tools(left: list[Json], right: list[Json]) -> list[tuple[Json | None, Json | None]]:
    """By name, then by the name's letters and digits, then by its last word, which for a transfer is the target."""

    def words(tool: Json) -> list[str]:
        return re.findall(r"[^\W_]+", tool["name"].lower())

    partners: dict[int, int] = {}
    for key in (lambda tool: tool["name"], lambda tool: "".join(words(tool)), lambda tool: words(tool)[-1:]):
        for index in (index for index in range(len(left)) if index not in partners):
            free = (at for at in range(len(right)) if at not in partners.values())
            if (partner := next((at for at in free if key(right[at]) == key(left[index])), None)) is not None:
                partners[index] = partner
    return [
        *((tool, right[partners[index]] if index in partners else None) for index, tool in enumerate(left)),
        *((None, tool) for at, tool in enumerate(right) if at not in partners.values()),
    ]


def _messages(left: list[Message], right: list[Message], renamed: Mapping[str, str]) -> Iterator[Mismatch]:
    for block in align(left, right, same, message_key):
        ones, others = [left[index] for index in block.left], [right[index] for index in block.right]
        if block.paired:
            for index, one, other in zip(block.left, ones, others, strict=True):
                yield from (found._replace(message=index + 1) for found in _message(one, other, renamed))
        else:
            structure = _structure(ones, others, _MESSAGES[(ones or others)[0]["role"]])
            lines, other_lines = ([describe(message, _WHOLE) for message in side] for side in (ones, others))
            yield Mismatch("messages", ("messages",), lines, other_lines, None, block.left.start + 1, True, structure)


def _message(left: Message, right: Message, renamed: Mapping[str, str]) -> Iterator[Mismatch]:
    if same(left, right):
        return
    path, topic = ("messages", left["role"]), "result" if left["role"] == "tool" else "text"
    if not same(left["content"], right["content"]):
        ones, others = _only_in_each(_content_lines(left), _content_lines(right))
        yield Mismatch(topic, (*path, "content"), ones, others, is_text=True)
    other_names = {call["name"] for call in right.get("calls", ())}
    calls = [
        {**call, "name": renamed[call["name"]]} if renamed.get(call["name"]) in other_names else call
        for call in left.get("calls", ())
    ]
    if not same(calls, right.get("calls", [])):
        lines, other_lines = (
            [f"{call['name']} {quote(call['args'], _WHOLE)} ({call['id']})" for call in side.get("calls", ())]
            for side in (left, right)
        )
        ones, others = _only_in_each(lines, other_lines)
        if ones or others:  # or else only a tool's name differs, and that has been said
            yield Mismatch(
                "calls", (*path, "calls"), ones, others, is_text=True, structure=_structure(ones, others, "a call")
            )
    if left.get("name") != right.get("name"):
        names, more = ([side["name"]] if "name" in side else [] for side in (left, right))
        yield Mismatch("message-name", (*path, "name"), names, more, structure=_structure(names, more, "a name"))


def _content_lines(message: Message) -> list[str]:
    lines: list[str] = []
    for part in parts_of(message["content"]):
        if part["type"] == "text":
            lines += [*(["[next part]"] if lines else []), *_lines(part["text"])]
        else:
            lines.append(f"[{part['type']}: {part.get('text') or part.get('url')}]")
    return lines


def _message_fields(left: RequestSnapshot, right: RequestSnapshot) -> Iterator[Mismatch]:
    """Where the messages differ, their fields are bound to move, and perhaps to come in other numbers."""
    fields, others = (_by_path(side.get("message_fields", [])) for side in (left, right))
    outlines = [[_outline(message) for message in side["messages"]] for side in (left, right)]
    for path in sorted(fields | others):
        own, theirs = fields.get(path, []), others.get(path, [])
        values, other_values = (_distinct([value for _, value in side]) for side in (own, theirs))
        is_out_of_place = len(own) != len(theirs) or (own != theirs and same(left["messages"], right["messages"]))
        if not same(values, other_values):
            yield Mismatch("fields", ("fields", *path), *_only_in_each(values, other_values))
        elif outlines[0] == outlines[1] and is_out_of_place:
            lines, other_lines = ([f"{at}: {quote(value, _WHOLE)}" for at, value in side] for side in (own, theirs))
            ones, more = _only_in_each(lines, other_lines)
            yield Mismatch("fields", ("fields", *path), ones, more, is_text=True, structure=Structure("its place"))


def _outline(message: Message) -> object:
    return message_key(message), len(message.get("calls", ())), [part["type"] for part in parts_of(message["content"])]


def _by_path(fields: list[Field]) -> dict[Path, list[Field]]:
    grouped: dict[Path, list[Field]] = {}
    for at, value in fields:
        grouped.setdefault(tuple(re.sub(r"\[\d*\]", "", at).split(".")), []).append([at, value])
    return grouped


def _distinct(values: list[Any]) -> list[Any]:
    return [value for _, value in sorted({canonical(value): value for value in values}.items())]
