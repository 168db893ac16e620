"""One build's known faults: which findings they excuse, which are fixed, and recording new ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

from msgspec.structs import replace

from handoff_conformance.baseline.model import Entry
from handoff_conformance.results.dropped_calls import DroppedCalls
from handoff_conformance.results.kinds import RACE, chains, full_kind, is_consequence, kind_group, requirement_of
from handoff_conformance.results.model import CHANGE, Finding, Result

ByCase = Mapping[str, Sequence[Result]]


class KnownFaults:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.races = [entry for entry in entries if entry.race]
        self.racing_cases = {case for entry in self.races for case in entry.cases}
        self._steady: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            for case in () if entry.race else entry.cases:
                self._steady[case].append(entry)

    def race_of(self, finding: Finding) -> Entry | None:
        """A race is the SDK's, so it may show in any case."""
        return next((entry for entry in self.races if entry.kind_of(finding)), None)

    def _excuse(self, case: str, finding: Finding) -> Entry | None:
        if full_kind(finding) == RACE:
            return next((entry for entry in self.races if case in entry.cases), None)
        steady = next((entry for entry in self._steady.get(case, ()) if entry.kind_of(finding)), None)
        return steady or (self.race_of(finding) if finding.comes_and_goes else None)

    def marked(self, result: Result) -> Result:
        """With each excused finding made a known one, and what merely follows from a known race a warning."""
        if not result.findings:
            return result
        findings = [
            entry.excusing(finding)
            if finding.rule != CHANGE and (entry := self._excuse(result.case, finding))
            else finding
            for finding in result.findings
        ]
        following = [
            finding
            for first, *rest in (chains(findings) if result.racy else ())
            if first.comes_and_goes and first.known is not None
            for finding in rest
            if finding.comes_and_goes and is_consequence(finding)
        ]
        return result.with_only([replace(each, level="warn") if each in following else each for each in findings])

    def fixed(self, judged: ByCase) -> list[tuple[Entry, list[str], list[str]]]:
        """Each entry with its cases, and its kinds, that no longer show. `judged` has every run of its cases."""
        found = []
        for entry in (entry for entry in self.entries if not entry.race):
            shown = {case: self._shown_kinds(entry, judged[case]) for case in entry.cases if case in judged}
            cases = [case for case, kinds in shown.items() if not kinds]
            is_all_judged = len(shown) == len(entry.cases)
            kinds = [kind for kind in entry.kinds if is_all_judged and not any(kind in each for each in shown.values())]
            if cases or kinds:
                found.append((entry, cases, kinds))
        return found

    def _shown_kinds(self, entry: Entry, results: Sequence[Result]) -> set[str]:
        """Also the kinds that could not show, since a failure came before their requirement was tested."""
        findings = [finding for result in results for finding in result.findings]
        constant = [finding for finding in findings if not (_shows_race(finding) and self.race_of(finding))]
        shown = {kind for finding in constant if (kind := entry.kind_of(finding))}
        if shown or not any(_is_fault(finding) for finding in findings):
            return shown
        checked = {rule for result in results for rule in result.checked}
        return {kind for kind in entry.kinds[:1] if requirement_of(kind) not in checked}

    def may_come_back(self, kinds: Iterable[str]) -> bool:
        return any(kind in entry.kinds for kind in kinds for entry in self.races)

    def updated(self, results: Sequence[Result], judged: ByCase, gone: Set[str]) -> list[Entry]:
        """The entries without what is fixed or gone, and with every new failure. These entries are changed too."""
        self._make_precise(judged)
        explained = [replace(entry) for entry in self.entries if entry.reason]
        for entry, cases, kinds in self.fixed(judged):
            entry.cases = [case for case in entry.cases if case not in cases]
            entry.kinds = [kind for kind in entry.kinds if kind not in kinds]
        for entry in self.entries:
            entry.cases = [case for case in entry.cases if case not in gone]
        known = KnownFaults(self.entries)
        added: list[Entry] = []
        dropped_calls, of_dropped_calls = DroppedCalls(results), Entry(reason="", kinds=[], cases=[])
        for result in results:
            new = [each for each in known.marked(result).findings if each.known is None and _is_fault(each)]
            for chain in chains([finding for finding in new if not _shows_race(finding)]):
                added += _entries_for(result.case, chain, [each for each in explained if not each.race], race=False)
                if dropped_calls.explain(result, chain[0]) and added[-1].kinds:  # one bug gets one entry
                    of_dropped_calls.kinds = list(dict.fromkeys([*of_dropped_calls.kinds, *added.pop().kinds]))
                    of_dropped_calls.cases = [*of_dropped_calls.cases, result.case]
            raced = [finding for finding in result.findings if _is_fault(finding) and _shows_race(finding)]
            if raced and (result.case not in known.racing_cases or any(map(_shows_race, new))):
                chain = sorted(raced, key=lambda finding: full_kind(finding) == RACE)
                added += _entries_for(result.case, chain, [each for each in explained if each.race], race=True)
        return _with_unexplained_merged([*self.entries, *added, of_dropped_calls])

    def _make_precise(self, judged: ByCase) -> None:
        """Format 1 listed whole requirements."""
        for entry in (entry for entry in self.entries if all(case in judged for case in entry.cases)):
            findings = [finding for case in entry.cases for result in judged[case] for finding in result.findings]
            precise = ([full_kind(each) for each in findings if each.rule == kind] or [kind] for kind in entry.kinds)
            entry.kinds = list(dict.fromkeys(kind for kinds in precise for kind in kinds))


def _is_fault(finding: Finding) -> bool:
    return finding.level == "fail" and finding.rule != CHANGE


def _shows_race(finding: Finding) -> bool:
    return finding.comes_and_goes or full_kind(finding) == RACE


def _entries_for(case: str, chain: list[Finding], explained: list[Entry], race: bool) -> list[Entry]:
    """A finding takes a reason only from an entry that lists its kind, and the kind that the finding follows from."""
    first = chain[0]
    homes = [entry for entry in explained if entry.kind_of(first)]
    # That a run merely stops, or is refused, says too little of why.
    home = homes[0] if len(homes) == 1 and (race or not is_consequence(first)) else None
    rest = [
        full_kind(finding) for finding in chain if not (home and (home.kind_of(finding) or full_kind(finding) == RACE))
    ]
    joined = [replace(home, kinds=[full_kind(first)], cases=[case])] if home else []
    return [*joined, Entry(reason="", race=race, kinds=list(dict.fromkeys(rest)), cases=[case])]


def _with_unexplained_merged(entries: list[Entry]) -> list[Entry]:
    """Entries without a reason are one if the same thing goes wrong first in them."""
    merged: dict[object, Entry] = {}
    for entry in (entry for entry in entries if entry.kinds and entry.cases):
        key = id(entry) if entry.reason else (entry.race, kind_group(entry.kinds[0]), entry.by_design)
        first = merged.setdefault(key, entry)
        first.kinds, first.cases = list(dict.fromkeys([*first.kinds, *entry.kinds])), [*first.cases, *entry.cases]
    return list(merged.values())
