"""A check's findings, grouped across cases by what went wrong first, or by the difference that they show."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from handoff_conformance.results.alike import Alike, is_in_fields
from handoff_conformance.results.dropped_calls import DROPPED_CALLS, DroppedCalls
from handoff_conformance.results.kinds import RACE, chains, full_kind, kind_group
from handoff_conformance.results.model import CHANGE, Finding, Result
from handoff_conformance.spec.requirements import REQUIREMENTS, SNAPSHOT

UNFINISHED = "unfinished"  # in place of a requirement, for runs that ended in an error

Level = Literal["error", "fail", "warn", "known"]
_WORST_FIRST: tuple[Level, ...] = ("error", "fail", "warn", "known")

_SENTENCES = {
    UNFINISHED: "A case must be played to its end before it can be judged",
    SNAPSHOT: "A run gives the messages that its snapshot holds",
    CHANGE: "A build does what its own snapshots hold",
}
_PARITY_SENTENCE = "Two builds give their models the same thing"


def sentence_of(requirement: str) -> str:
    """What the requirement asks for. Empty if this release has no such requirement."""
    if requirement in REQUIREMENTS:
        return REQUIREMENTS[requirement].sentence
    return _PARITY_SENTENCE if requirement.startswith("parity.") else _SENTENCES.get(requirement, "")


class Occurrence(NamedTuple):
    result: Result
    findings: Sequence[Finding]  # what went wrong first, then what followed; none for an error


@dataclass(frozen=True)
class Cause:
    level: Level
    key: Hashable  # tells the causes of one level apart
    occurrences: Sequence[Occurrence]  # the best example first

    @property
    def example(self) -> Occurrence:
        return self.occurrences[0]

    @property
    def first(self) -> Finding | None:
        return next(iter(self.example.findings), None)

    @property
    def full_kind(self) -> str:
        return full_kind(self.first) if self.first else UNFINISHED

    @property
    def requirement(self) -> str:
        return self.first.rule if self.first else UNFINISHED

    @property
    def reason(self) -> str:
        """The baseline's reason, if the cause is known."""
        return (self.first and self.first.known) or ""

    @property
    def is_change(self) -> bool:
        return self.requirement == CHANGE

    @property
    def is_difference(self) -> bool:
        """From a snapshot, or between two builds."""
        return self.is_change or bool(self.first and self.first.difference)

    @property
    def sentence(self) -> str:
        return sentence_of(self.requirement)

    @property
    def other_requirements(self) -> list[str]:
        """The requirements that are broken first in some of its cases, in place of `requirement`."""
        firsts = (findings[0].rule for _, findings in self.occurrences if findings)
        return [requirement for requirement in dict.fromkeys(firsts) if requirement != self.requirement]

    @property
    def other_paths(self) -> list[str]:
        """Where its differences are, beside the example's."""
        differences = (each.difference for _, findings in self.occurrences for each in findings)
        return list(dict.fromkeys(each.path for each in differences if each))[1:]

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(occurrence.result.case for occurrence in self.occurrences))


def causes(results: Sequence[Result]) -> list[Cause]:
    """The worst first, and then the most widespread. Each finding belongs to exactly one cause."""
    alike, dropped_calls = Alike(results), DroppedCalls(results)
    groups: dict[tuple[Level, Hashable], list[Occurrence]] = defaultdict(list)
    for result in results:
        parts: dict[tuple[Level, Hashable], list[Finding]] = defaultdict(list)
        for key, findings in _parts(result, alike, dropped_calls):
            parts[key] += findings
        for key, findings in parts.items():
            groups[key].append(Occurrence(result, findings))
    found = [Cause(level, key, _best_example_first(occurrences)) for (level, key), occurrences in groups.items()]
    return sorted(
        found, key=lambda each: (_WORST_FIRST.index(each.level), each.is_change, -len(each.cases), each.full_kind)
    )


def _parts(
    result: Result, alike: Alike, dropped_calls: DroppedCalls
) -> Iterator[tuple[tuple[Level, Hashable], list[Finding]]]:
    """A result's findings, split by cause, each part with its cause's level and key."""
    if result.status == "error":
        yield ("error", re.sub(r"\S*[\d/]\S*", "", result.reason or "")), []
    by_reason: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in sorted(result.findings, key=is_in_fields):  # after the difference that may explain them
        if finding.difference or finding.rule == CHANGE:
            yield (_level(finding), finding.known or alike.key(result, finding)), [finding]
        else:
            by_reason[finding.known].append(finding)
    for reason, findings in by_reason.items():
        raced = [each for each in findings if each.level == "fail" and (each.comes_and_goes or full_kind(each) == RACE)]
        for chain in chains([finding for finding in findings if finding not in raced]):
            name = DROPPED_CALLS if dropped_calls.explain(result, chain[0]) else kind_group(full_kind(chain[0]))
            yield (_level(chain[0]), reason or name), chain
        if raced:  # however a race ends, the race is the cause
            yield (_level(raced[0]), reason or RACE), sorted(raced, key=lambda finding: full_kind(finding) != RACE)


def _level(finding: Finding) -> Level:
    return finding.level if finding.known is None else "known"


def _best_example_first(occurrences: list[Occurrence]) -> list[Occurrence]:
    """The example gives a cause its heading, so the smallest case of the most often broken requirement is first."""

    def broken_first(occurrence: Occurrence) -> str:
        return occurrence.findings[0].rule if occurrence.findings else UNFINISHED

    cases = Counter(broken for broken, _ in {(broken_first(each), each.result.case) for each in occurrences})
    return sorted(occurrences, key=lambda each: (-cases[broken_first(each)], _size(each)))


def _size(occurrence: Occurrence) -> tuple[bool, int, int]:
    result = occurrence.result
    requests = result.transcript["requests"] if result.transcript else []
    return result.variant != result.provider, len(requests), sum(len(request["messages"]) for request in requests)
