"""A check's findings, grouped across cases by what went wrong first, or by the difference that they show."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from handoff_conformance.results.alike import Alike, is_in_fields
from handoff_conformance.results.dropped_calls import DROPPED_CALLS, DroppedCalls
from handoff_conformance.results.kinds import RACE, chains, full_kind, kind_group
from handoff_conformance.results.model import Change, Finding, Result
from handoff_conformance.spec.requirements import REQUIREMENTS, SNAPSHOT

# Reports list errors and changes beside the requirements, under these headings.
UNFINISHED = "unfinished"
CHANGES = "change"

Level = Literal["error", "fail", "change", "warn", "known"]
_WORST_FIRST: tuple[Level, ...] = get_args(Level)

_SENTENCES = {
    UNFINISHED: "A case must be played to its end before it can be judged",
    SNAPSHOT: "A run gives the messages that its snapshot holds",
    CHANGES: "A build does what its own snapshots hold",
}
_PARITY_SENTENCE = "Two builds give their models the same thing"


def sentence_of(requirement: str) -> str:
    """What the requirement asks for. Empty if this release has no such requirement."""
    if requirement in REQUIREMENTS:
        return REQUIREMENTS[requirement].sentence
    return _PARITY_SENTENCE if requirement.startswith("parity.") else _SENTENCES.get(requirement, "")


class Occurrence(NamedTuple):
    result: Result
    remarks: Sequence[Finding | Change]  # what went wrong first, then what followed; none for an error

    @property
    def findings(self) -> list[Finding]:
        return [each for each in self.remarks if isinstance(each, Finding)]

    @property
    def heading(self) -> str:
        """The requirement that is broken first, or else what reports list in place of one."""
        return self.findings[0].rule if self.findings else CHANGES if self.remarks else UNFINISHED


@dataclass(frozen=True)
class Cause:
    level: Level
    key: Hashable  # tells the causes of one level apart
    occurrences: Sequence[Occurrence]  # the best example first

    @property
    def example(self) -> Occurrence:
        return self.occurrences[0]

    @property
    def first(self) -> Finding | Change | None:
        return next(iter(self.example.remarks), None)

    @property
    def full_kind(self) -> str:
        return full_kind(self.first) if isinstance(self.first, Finding) else self.requirement

    @property
    def requirement(self) -> str:
        return self.example.heading

    @property
    def reason(self) -> str:
        """The baseline's reason, if the cause is known."""
        return (isinstance(self.first, Finding) and self.first.known) or ""

    @property
    def is_change(self) -> bool:
        return self.level == "change"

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
        firsts = (each.heading for each in self.occurrences)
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
        parts: dict[tuple[Level, Hashable], list[Finding | Change]] = defaultdict(list)
        for key, findings in _parts(result, alike, dropped_calls):
            parts[key] += findings
        for key, findings in parts.items():
            groups[key].append(Occurrence(result, findings))
    found = [Cause(level, key, _best_example_first(occurrences)) for (level, key), occurrences in groups.items()]
    return sorted(found, key=lambda each: (_WORST_FIRST.index(each.level), -len(each.cases), each.full_kind))


def _parts(
    result: Result, alike: Alike, dropped_calls: DroppedCalls
) -> Iterator[tuple[tuple[Level, Hashable], Sequence[Finding | Change]]]:
    """A result's findings, split by cause, each part with its cause's level and key."""
    if result.status == "error":
        yield ("error", re.sub(r"\S*[\d/]\S*", "", result.reason or "")), []
    by_reason: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in sorted(result.remarks, key=is_in_fields):  # after the difference that may explain them
        if isinstance(finding, Change):
            yield ("change", alike.key(result, finding)), [finding]
        elif finding.difference:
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
    cases = Counter(broken for broken, _ in {(each.heading, each.result.case) for each in occurrences})
    return sorted(occurrences, key=lambda each: (-cases[each.heading], _size(each)))


def _size(occurrence: Occurrence) -> tuple[bool, bool, bool, int, int]:
    result = occurrence.result
    requests = result.transcript["requests"] if result.transcript else []
    # A run that passes alone comes first, so that the report says so.
    return (
        not result.passes_alone,
        bool(result.doubt),
        result.variant != result.provider,
        len(requests),
        sum(len(request["messages"]) for request in requests),
    )
