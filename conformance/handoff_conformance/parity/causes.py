"""Where two transcripts differ, and why. A cause is worded alike in every case that has it, so cases can be grouped."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from handoff_conformance.documents.text import quote
from handoff_conformance.messages.alignment import MAX_ALIGNED, align, message_key
from handoff_conformance.messages.difference import Difference, first_difference, same
from handoff_conformance.messages.fingerprint import fingerprint
from handoff_conformance.messages.model import Message, text_of
from handoff_conformance.messages.transcript import Request, Transcript, settled
from handoff_conformance.results.expected import signature
from handoff_conformance.results.model import Finding

Path = tuple[str | int, ...]

_ONLY_WARN = {"parity.tool-description", "parity.tool-order", "parity.message-name"}
_NOUNS = {"system": "system message", "user": "user message", "assistant": "reply", "tool": "result"}
_MAX_FINDINGS_OF_A_KIND = 2


class Cause(NamedTuple):
    rule: str
    kind: str
    message: str
    difference: Difference


def causes(left: Transcript, right: Transcript) -> list[Finding]:
    """The first place for each cause, in order: one difference in wording must not hide all that come after it."""
    one, other = settled(left), settled(right)
    groups: dict[tuple[str, str, str], list[Cause]] = {}
    for cause in _transcripts(one, other):
        key = cause.rule, cause.kind, cause.message
        of_its_kind = [each for each in groups if each[:2] == key[:2]]
        if key not in groups and len(of_its_kind) == _MAX_FINDINGS_OF_A_KIND:
            key = of_its_kind[-1]  # not shown, but still part of a fingerprint
        groups.setdefault(key, []).append(cause)
    findings = [
        Finding(
            rule=first.rule,
            kind=first.kind,
            level="warn" if first.rule in _ONLY_WARN else "fail",
            message=first.message,
            evidence=[f"  at {first.difference.where(one, other)}", *first.difference.lines()],
            fingerprint=fingerprint(sorted({_essence(cause.difference) for cause in (first, *rest)})),
        )
        for first, *rest in groups.values()
    ]
    return sorted(findings, key=lambda finding: finding.level == "warn")


def _essence(difference: Difference) -> str:
    return fingerprint([difference.path[:2], difference.left, difference.right])


def _unless_same(rule: str, kind: str, message: str, path: Path, left: Any, right: Any) -> Iterator[Cause]:
    if difference := first_difference(left, right, path):
        yield Cause(rule, kind, message, difference)


def _transcripts(left: dict[str, Any], right: dict[str, Any]) -> Iterator[Cause]:
    if left.get("refused") != right.get("refused"):
        sides = [
            f"refuses the team ({side['refused']})" if "refused" in side else "builds it" for side in (left, right)
        ]
        message = f"the first build {sides[0]}, and the second {sides[1]}"
        yield Cause(
            "parity.refusal",
            "team-refused",
            message,
            Difference(("refused",), left.get("refused"), right.get("refused")),
        )
        return
    yield from _messages(("messages",), left.get("messages", []), right.get("messages", []))
    for index, (one, other) in enumerate(zip(left["requests"], right["requests"], strict=False)):
        if one["agent"] != other["agent"]:
            break
        yield from _request(("requests", index), one, other)
    if failure := _lone_failure(left["outputs"], right["outputs"]):
        yield failure  # which explains any requests and tool runs that one side lacks
        return
    yield from _route(left["requests"], right["requests"])
    pauses = left.get("pauses", []), right.get("pauses", [])
    yield from _unless_same(
        "parity.pauses", "other-pauses", "the builds pause for different calls", ("pauses",), *pauses
    )
    tool_runs, outputs = (left["tool_runs"], right["tool_runs"]), (left["outputs"], right["outputs"])
    yield from _unless_same("parity.tool-runs", "other-tool-runs", "different tools run", ("tool_runs",), *tool_runs)
    yield from _unless_same("parity.output", "other-output", "the outputs differ", ("outputs",), *outputs)


def _side(is_first: bool) -> str:
    return "first" if is_first else "second"


def _lone_failure(left: list[str | None], right: list[str | None]) -> Cause | None:
    for index, (one, other) in enumerate(zip(left, right, strict=False)):
        if (one is None) != (other is None):
            side = _side(one is None)
            shown = ["(the run fails)" if output is None else output for output in (one, other)]
            difference = Difference(("outputs", index), *shown)
            return Cause("parity.failure", f"{side}-fails", f"only the {side} build's run fails", difference)
    return None


def _route(left: list[Request], right: list[Request]) -> Iterator[Cause]:
    if route := first_difference([request["agent"] for request in left], [request["agent"] for request in right]):
        difference = Difference(("requests", route.path[0]), route.left, route.right)
        if None in (route.left, route.right):
            side = _side(route.left is None)
            yield Cause("parity.route", f"{side}-stops-sooner", f"the {side} build stops sooner", difference)
        else:
            yield Cause("parity.route", "other-agent", "the builds call different agents", difference)


def _request(path: Path, left: Request, right: Request) -> Iterator[Cause]:
    if left["system"] != right["system"]:
        texts = left["system"], right["system"]
        yield _wording("parity.system", "the system text", *texts, Difference((*path, "system"), *texts))
    yield from _messages((*path, "messages"), left["messages"], right["messages"])
    yield from _tools((*path, "tools"), left, right)
    yield from _unless_same(
        "parity.options", "other-options", "tool options differ", (*path, "options"), left["options"], right["options"]
    )
    refusals = left.get("refused"), right.get("refused")
    yield from _unless_same(
        "parity.accepted",
        "request-refused",
        "the provider treats the requests differently",
        (*path, "refused"),
        *refusals,
    )


def _tools(path: Path, left: Request, right: Request) -> Iterator[Cause]:
    names, other_names = ([tool["name"] for tool in request["tools"]] for request in (left, right))
    if sorted(names) != sorted(other_names):
        yield _renamed(names, other_names, Difference(path, sorted(names), sorted(other_names)))
    elif names != other_names:
        yield Cause(
            "parity.tool-order", "other-order", "tools come in another order", Difference(path, names, other_names)
        )
    others = {tool["name"]: tool for tool in right["tools"]}
    for name, tool in {tool["name"]: tool for tool in left["tools"]}.items():
        if not (other := others.get(name)) or same(tool, other):
            continue
        at = (*path, name)
        if difference := first_difference(signature(tool), signature(other), at):
            yield Cause("parity.tool-parameters", "other-parameters", "a tool has other parameters", difference)
        else:
            yield from _unless_same(
                "parity.tool-description", "other-description", "a tool is described differently", at, tool, other
            )


def _renamed(names: list[str], others: list[str], difference: Difference) -> Cause:
    in_case = sorted(map(str.lower, names)) == sorted(map(str.lower, others))
    if in_case:
        return Cause("parity.tool-name", "other-case", "tool names differ in case", difference)
    return Cause("parity.tool-name", "other-name", "tool names differ", difference)


def _messages(path: Path, left: list[Message], right: list[Message]) -> Iterator[Cause]:
    if same(left, right):
        return
    for block in align(left, right, same, message_key):
        ones, others = [left[index] for index in block.left], [right[index] for index in block.right]
        if not block.paired:
            yield _unpaired(Difference((*path, block.left.start), ones, others))
        elif not same(ones, others):
            for index, one, other in zip(block.left, ones, others, strict=True):
                yield from _message((*path, index), one, other)


def _unpaired(stretch: Difference) -> Cause:
    if stretch.left and stretch.right:
        return Cause("parity.messages", "other-messages", "the builds send different messages", stretch)
    side, role = _side(bool(stretch.left)), (stretch.left or stretch.right)[0]["role"]
    message = f"only the {side} build sends a {_NOUNS[role]}"
    return Cause("parity.messages", f"{side}-adds-{role}-message", message, stretch)


def _message(path: Path, left: Message, right: Message) -> Iterator[Cause]:
    whole = Difference(path, [left], [right])
    calls, other_calls = left.get("calls", []), right.get("calls", [])
    if len(calls) != len(other_calls):
        side = _side(len(calls) < len(other_calls))
        yield Cause("parity.calls", f"{side}-erases-call", f"the {side} build erases a call", whole)
    elif not same(*([call | {"name": ""} for call in side] for side in (calls, other_calls))):
        yield Cause("parity.calls", "other-calls", "a reply's calls differ", whole)
    elif not same(calls, other_calls):
        yield _renamed([call["name"] for call in calls], [call["name"] for call in other_calls], whole)
    if not same(left["content"], right["content"]):
        rule = "parity.result" if left["role"] == "tool" else "parity.text"
        yield _wording(rule, f"a {_NOUNS[left['role']]}", text_of(left["content"]), text_of(right["content"]), whole)
    if left.get("name") != right.get("name"):
        yield Cause("parity.message-name", "other-name", f"a {_NOUNS[left['role']]} has another name field", whole)


def _wording(rule: str, what: str, left: str, right: str, difference: Difference) -> Cause:
    if left == right:
        return Cause(rule, "other-parts", f"{what} has other parts", difference)
    if "".join(left.split()) == "".join(right.split()):  # a rule of its own, so that accepting it accepts nothing else
        return Cause(
            "parity.white-space", f"in-{rule.removeprefix('parity.')}", f"{what} differs in white space", difference
        )
    if left.lower() == right.lower():
        return Cause(rule, "other-case", f"{what} differs in case", difference)
    return Cause(rule, "other-words", f"{what} is worded differently: {_edit(left, right)}", difference)


def _edit(left: str, right: str) -> str:
    """The first words that differ. What the two share is mostly the case's own text, and so is left out."""
    one, other = (re.findall(r"\w+|\s+|.", text, re.DOTALL) for text in (left, right))
    start = next(
        (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]),
        min(len(one), len(other)),
    )
    one, other = one[start : start + MAX_ALIGNED], other[start : start + MAX_ALIGNED]
    _, begin, end, other_begin, other_end = SequenceMatcher(None, one, other, autojunk=False).get_opcodes()[0]
    return f"{quote(''.join(one[begin:end]), 50)} against {quote(''.join(other[other_begin:other_end]), 50)}"
