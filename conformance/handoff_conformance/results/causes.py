"""A run's findings, grouped across cases by what went wrong first."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from handoff_conformance.results.model import Finding, Result
from handoff_conformance.results.symptoms import RACE, chains, family, rule_of, symptom
from handoff_conformance.spec.requirements import REQUIREMENTS, SNAPSHOT

UNFINISHED = "unfinished"  # in place of a rule, for runs that ended in an error

Level = Literal["error", "fail", "warn", "known"]
_WORST_FIRST: tuple[Level, ...] = ("error", "fail", "warn", "known")

_SENTENCES = {
    UNFINISHED: "A case must be played to its end before it can be judged",
    SNAPSHOT: "A run gives the messages that its snapshot holds",
}
_CASES_FOR_A_WORDING = 5
_PARITY_SENTENCE = "Two builds give their models the same thing"


def sentence_of(rule: str) -> str:
    """What the rule asks for. Empty for a rule that this release does not have."""
    if rule in REQUIREMENTS:
        return REQUIREMENTS[rule].sentence
    return _PARITY_SENTENCE if rule.startswith("parity.") else _SENTENCES.get(rule, "")


class Occurrence(NamedTuple):
    result: Result
    findings: Sequence[Finding]  # what went wrong first, then what followed; none for an error


@dataclass(frozen=True)
class Cause:
    symptom: str
    level: Level
    occurrences: Sequence[Occurrence]  # the smallest first
    reason: str = ""  # the baseline's, if it is known

    @property
    def rule(self) -> str:
        return rule_of(self.symptom)

    @property
    def sentence(self) -> str:
        return sentence_of(self.rule)

    @property
    def example(self) -> Occurrence:
        return self.occurrences[0]

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(occurrence.result.case for occurrence in self.occurrences))


def causes(results: Sequence[Result]) -> list[Cause]:
    """The worst first, and then the most widespread. Each finding stands under exactly one."""
    racy = {result.case for result in results if result.racy}
    groups: dict[tuple[Level, str], list[Occurrence]] = defaultdict(list)
    for result in results:
        for level, name, findings in _parts(result, result.case in racy):
            groups[level, name].append(Occurrence(result, findings))
    found = [
        _cause(level, name, part)
        for (level, name), occurrences in groups.items()
        for part in (_by_wording(occurrences) if level != "known" and name.endswith("/other-words") else [occurrences])
    ]
    return sorted(found, key=lambda cause: (_WORST_FIRST.index(cause.level), -len(cause.cases), cause.symptom))


def _parts(result: Result, races: bool) -> Iterator[tuple[Level, str, list[Finding]]]:
    """A result's share in each cause, with what tells that cause from others of its level."""
    if result.status == "error":
        yield "error", re.sub(r"\S*[\d/]\S*", "", result.reason or ""), []
    by_reason: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in result.findings:
        by_reason[finding.known].append(finding)
    for reason, findings in by_reason.items():
        for name, chain in named_chains(findings, races, as_one=bool(reason)):
            yield (chain[0].level if reason is None else "known"), reason or family(name), chain


def named_chains(findings: Sequence[Finding], races: bool, as_one: bool = False) -> list[tuple[str, list[Finding]]]:
    """Each chain with the symptom that names its cause. However a race ends, the race is the cause."""
    found = chains(findings)
    if as_one:
        found = [[finding for chain in found for finding in chain]]
    named = [(symptom(chain[0]), chain) for chain in found]
    return [(RACE if races and _may_be_raced(chain[0]) else name, chain) for name, chain in named]


def _may_be_raced(first: Finding) -> bool:
    return first.level == "fail" and first.rule.startswith(("calls.", "handoff.", "run.", "request.", "tools.result"))


def _by_wording(occurrences: list[Occurrence]) -> list[list[Occurrence]]:
    """Words that differ alike in several cases are a cause of their own. The rest stay together."""
    edits: dict[str, list[Occurrence]] = defaultdict(list)
    for occurrence in occurrences:
        edits[_without_names(occurrence)].append(occurrence)
    parts: dict[str, list[Occurrence]] = defaultdict(list)
    for edit, alike in edits.items():
        is_common = len({each.result.case for each in alike}) >= _CASES_FOR_A_WORDING
        parts[edit if is_common else ""] += alike
    return list(parts.values())


def _without_names(occurrence: Occurrence) -> str:
    result, (first, *_) = occurrence
    message = first.message
    for request in result.transcript["requests"] if result.transcript else ():
        message = message.replace(request["agent"], "")
    return message


def _cause(level: Level, name: str, occurrences: list[Occurrence]) -> Cause:
    occurrences = sorted(occurrences, key=_size)
    if level == "error":
        return Cause(UNFINISHED, level, occurrences)
    first = occurrences[0].findings[0]
    return Cause(RACE if name == family(RACE) else symptom(first), level, occurrences, first.known or "")


def _size(occurrence: Occurrence) -> tuple[bool, bool, int, int]:
    """A race is best shown by the result that was played often, and anything else by a short, plain run."""
    result = occurrence.result
    requests = result.transcript["requests"] if result.transcript else []
    return not result.racy, result.stream, len(requests), sum(len(request["messages"]) for request in requests)
