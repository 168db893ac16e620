"""Known failures, so that an SDK can adopt the suite before it passes."""

from collections.abc import Iterator, Sequence, Set
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, convert, field, to_builtins
from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import layout, locked, write_file
from handoff_conformance.documents.schemas import FORMAT, read_document
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.results.model import RACE_RUNS, Result, Results
from handoff_conformance.spec.requirements import SNAPSHOT

Declared = dict[str, list[str]]  # kinds, providers, features and exact


class Key(NamedTuple):
    case: str
    provider: str
    stream: bool
    rule: str

    def __str__(self) -> str:
        return f"{self.rule} in {self.case} on {self.provider}{', streamed' if self.stream else ''}"


class Entry(Struct, frozen=True, omit_defaults=True, kw_only=True):
    case: str
    provider: str
    stream: bool
    rule: str
    reason: str | None = None
    flaky: bool = False


class _Document(Struct, frozen=True, omit_defaults=True, kw_only=True):
    schema: str | None = field(name="$schema", default=None)
    format: int
    declared: Declared | None = None
    entries: list[Entry]


class Scope(NamedTuple):
    """How much of a baseline a run can speak for."""

    existing: Set[str] | None  # every case that exists, played or not; None if that is not known
    every_provider: bool
    whole: bool  # nothing narrowed the run, so an update may remove entries


class Outdated(Enum):
    """Why an entry fails the check."""

    MENDED = "no longer fails. Remove the entry, or run --update-baseline with no filter"
    GONE = "is no longer run. Remove the entry, or run --update-baseline with no filter"
    ELSEWHERE = "is no longer run, nor is any other entry's case. Give the right --cases, or remove the entry"
    UNPLAYED = "is no longer played, so it may still fail. If that is meant, remove the entry"
    UNCOMPARED = "was not compared with a snapshot, so it may still fail. If that is meant, remove the entry"


def _declared(driver: Hello) -> Declared:
    exact = [kind for kind in driver.kinds if kind in exact_kinds(driver)]
    return {"kinds": [*driver.kinds], "providers": [*driver.providers], "features": [*driver.features], "exact": exact}


def _shared(results: Results) -> Declared:
    """What the driver declares, or for parity what both do."""
    ours, theirs = _declared(results.driver), _declared(results.builds[-1])
    return {part: [name for name in names if name in theirs[part]] for part, names in ours.items()}


def _beyond(one: Declared, other: Declared) -> list[tuple[str, str]]:
    return [(part, name) for part, names in one.items() for name in names if name not in other.get(part, ())]


def _key(result: Result, rule: str) -> Key:
    return Key(result.case, result.provider, result.stream, rule)


def _outdated_by(result: Result, entry: Entry) -> Outdated | None:
    if result.status == "error" or any(finding.rule == entry.rule for finding in result.findings):
        return None
    if result.status == "skip":
        return Outdated.UNPLAYED
    if entry.rule not in result.checked:
        sides = filter(None, (result.transcript, result.other))
        never_ran = any(not side["requests"] and "messages" not in side for side in sides)
        if result.findings and (never_ran or entry.rule == SNAPSHOT):  # another failure stands in its way
            return None
        if entry.rule == SNAPSHOT:
            return Outdated.UNCOMPARED
    race_is_gone = result.runs >= RACE_RUNS and not result.racy
    return Outdated.MENDED if race_is_gone or not entry.flaky else None


class Baseline:
    def __init__(self, path: Path, may_be_new: bool = False, of_parity: bool = False) -> None:
        if not (path.exists() or may_be_new):
            raise UserError(f"{path}: there is no such baseline; --update-baseline writes one")
        self.path = path
        self._of_parity = of_parity
        self._read()

    def _read(self) -> None:
        stored = read_document(self.path, "baseline") if self.path.exists() else {"format": FORMAT, "entries": []}
        self._document = convert(stored, _Document, strict=False)
        self.entries: dict[Key, Entry] = {}
        for index, entry in enumerate(self._document.entries):
            key = Key(entry.case, entry.provider, entry.stream, entry.rule)
            if self.entries.setdefault(key, entry) is not entry:
                raise UserError(f"{self.path}: at entries[{index}]: {key} is listed twice")
            if entry.rule.startswith("parity.") != self._of_parity:
                owner = "one build's failures" if self._of_parity else "the differences between two builds"
                raise UserError(f"{self.path}: this baseline holds {owner}; check and parity each need their own")

    def marked(self, result: Result) -> Result:
        """With the findings that have an entry turned into known ones."""
        findings = []
        for finding in result.findings:
            key = _key(result, finding.rule)
            entry = self.entries.get(key) or self._race(key)
            findings.append(replace(finding, known=entry.reason or "") if entry else finding)
        return result.with_only(findings) if findings else result

    def _race(self, key: Key) -> Entry | None:
        """A race is the SDK's, so it may end on any provider in a way that was seen on just one."""
        # For parity, a race that does not show leaves one of its outcomes to be compared, which may differ in any way.
        entries = (*self._alike(key), *self._alike(key._replace(rule="parity.race")))
        return next((entry for entry in entries if entry.flaky), None)

    def _alike(self, key: Key) -> Iterator[Entry]:
        return (entry for entry in self.entries.values() if (entry.case, entry.rule) == (key.case, key.rule))

    def apply(self, results: Results, scope: Scope) -> Results:
        """Mark what is known, and add a problem for each way in which the baseline is out of date."""
        problems = [*self.declaration_problems(results), *self.entry_problems(results.results, scope)]
        return replace(results, results=list(map(self.marked, results.results))).with_problems(*problems)

    def declaration_problems(self, results: Results) -> list[str]:
        """Declaring less would turn failures into skips, and could not be noticed if more were never recorded."""
        advice = "If that is meant, remove it from `declared` there, and run --update-baseline"
        problems = [
            f"{self.path}: the driver no longer declares {name} in {part}. {advice}"
            for part, name in self._no_longer_declared(results)
        ]
        if not self._of_parity and (gained := _beyond(_shared(results), self._document.declared or {})):
            names = ", ".join(f"exact {name}" if part == "exact" else name for part, name in gained)
            problems.append(f"{self.path}: it does not record that the driver declares {names}. Run --update-baseline")
        return problems

    def _no_longer_declared(self, results: Results) -> list[tuple[str, str]]:
        return _beyond(self._document.declared or {}, _shared(results))

    def entry_problems(self, results: Sequence[Result], scope: Scope) -> list[str]:
        return [
            f"{self.path}: {key} {why.value}"
            for key, why in self._outdated(results, scope).items()
            if why in (Outdated.GONE, Outdated.ELSEWHERE) or not self.entries[key].flaky
        ]

    def _outdated(self, results: Sequence[Result], scope: Scope) -> dict[Key, Outdated]:
        by_key = {_key(result, ""): result for result in results}
        played = {(result.case, result.provider) for result in results}
        cases = {case for case, _ in played}
        is_for_other_cases = scope.whole and cases.isdisjoint(key.case for key in self.entries)
        outdated: dict[Key, Outdated | None] = {}
        for key, entry in self.entries.items():
            if result := by_key.get(key._replace(rule="")):
                outdated[key] = _outdated_by(result, entry)
            elif scope.existing is not None and key.case not in scope.existing:
                outdated[key] = Outdated.ELSEWHERE if is_for_other_cases else Outdated.GONE
            elif scope.every_provider and key.case in cases and (key.case, key.provider) not in played:
                outdated[key] = Outdated.UNPLAYED
        return {key: why for key, why in outdated.items() if why}

    def update(self, results: Results, scope: Scope) -> tuple[int, int]:
        """Write the baseline that fits these results, and return how many entries were added and removed."""
        removable = self._removable(results, scope)
        with locked(self.path):
            self._read()  # an editor or another shard may have written to it during the run
            gone = removable & self.entries.keys()
            for key in gone:
                del self.entries[key]
            before = len(self.entries)
            self._add(results.results)
            earlier = self._document.declared or {}
            declared = {part: sorted({*names, *earlier.get(part, ())}) for part, names in _shared(results).items()}
            entries = [self.entries[key] for key in sorted(self.entries)]
            self._document = replace(self._document, declared=declared, entries=entries)
            write_file(self.path, layout(to_builtins(self._document), rows=True))
        return len(self.entries) - before, len(gone)

    def _removable(self, results: Results, scope: Scope) -> set[Key]:
        """Only what is known to be over. A driver that declares less has mended nothing by that."""
        if not scope.whole or self._no_longer_declared(results):
            return set()
        over = {Outdated.MENDED, Outdated.GONE}
        if self._document.declared:  # the driver declares all of it, so what is not played was given up on purpose
            over.add(Outdated.UNPLAYED)
        return {key for key, why in self._outdated(results.results, scope).items() if why in over}

    def _add(self, results: Sequence[Result]) -> None:
        racy = {result.case for result in results if result.racy}
        for result in results:
            for finding in result.findings:
                key = _key(result, finding.rule)
                if finding.level == "fail" and key not in self.entries:
                    self.entries[key] = Entry(**key._asdict(), reason=self._reason_for(key))
                if key.case in racy and key in self.entries:
                    self.entries[key] = replace(self.entries[key], flaky=True)

    def _reason_for(self, key: Key) -> str:
        """The reason given for this fault on another provider, if any."""
        return next((entry.reason for entry in self._alike(key) if entry.reason), "")
