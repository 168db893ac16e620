"""Known failures, so that an SDK can adopt the suite before it passes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import layout, write_file
from handoff_conformance.documents.schemas import FORMAT, read_document
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.results.model import RACE_RUNS, Result, Results


class Key(NamedTuple):
    case: str
    provider: str
    stream: bool
    rule: str

    def __str__(self) -> str:
        return f"{self.rule} in {self.case} on {self.provider}{', streamed' if self.stream else ''}"


def _declared(driver: Hello) -> dict[str, list[str]]:
    exact = [kind for kind in driver.kinds if kind in exact_kinds(driver)]
    return {"kinds": [*driver.kinds], "providers": [*driver.providers], "features": [*driver.features], "exact": exact}


def _shared(results: Results) -> dict[str, list[str]]:
    """What the driver declares, or for parity what both do."""
    ours, theirs = _declared(results.driver), _declared(results.builds[-1])
    return {field: [name for name in names if name in theirs[field]] for field, names in ours.items()}


def _key(result: Result, rule: str) -> Key:
    return Key(result.case, result.provider, result.stream, rule)


def _extent(results: Results) -> tuple[set[tuple[str, str]], bool]:
    played = results.results
    return {(result.case, result.provider) for result in played}, any(result.stream for result in played)


class Baseline:
    def __init__(self, path: Path, may_be_new: bool = False) -> None:
        if not (path.exists() or may_be_new):
            raise UserError(f"{path}: there is no such baseline; --update-baseline writes one")
        self.path = path
        self.aside: set[str] = set()  # cases that exist, though not in the folder that is being played
        self._document: dict[str, Any] = (
            read_document(path, "baseline") if path.exists() else {"format": FORMAT, "entries": []}
        )
        self.entries: dict[Key, dict[str, Any]] = {}
        for index, entry in enumerate(self._document["entries"]):
            key = Key(*(entry[field] for field in Key._fields))
            if self.entries.setdefault(key, entry) is not entry:
                raise UserError(f"{path}: at entries[{index}]: {key} is listed twice")

    def marked(self, result: Result) -> Result:
        """With the findings that have an entry turned into known ones."""
        findings = []
        for finding in result.findings:
            key = _key(result, finding.rule)
            entry = self.entries.get(key) or self._race(key)
            findings.append(replace(finding, known=entry.get("reason", "")) if entry else finding)
        return result.with_only(findings) if findings else result

    def _race(self, key: Key) -> dict[str, Any] | None:
        """A race is the SDK's, so it may end on any provider in a way that was seen on just one."""
        # For parity, a race that does not show leaves one of its outcomes to be compared, which may differ in any way.
        entries = (*self._alike(key), *self._alike(key._replace(rule="parity.race")))
        return next((entry for entry in entries if entry.get("flaky")), None)

    def _alike(self, key: Key) -> Iterator[dict[str, Any]]:
        return (entry for other, entry in self.entries.items() if (other.case, other.rule) == (key.case, key.rule))

    def apply(self, results: Results, whole: bool) -> Results:
        """Mark what is known, and add a problem for each way in which the baseline is out of date.

        `whole` says that no filter narrowed the run, so a case that is not in it no longer exists.
        """
        problems = self.lost(results) + self.stale(results.results)
        if whole and results.complete:
            problems += self.orphaned(*_extent(results))
        return replace(results, results=list(map(self.marked, results.results))).with_problems(*problems)

    def lost(self, results: Results) -> list[str]:
        """Declaring less would turn failures into skips."""
        return [
            f"{self.path}: the driver no longer declares {name} in {field}"
            for field, names in self._document.get("declared", {}).items()
            for name in names
            if name not in _shared(results)[field]
        ]

    def stale(self, results: Sequence[Result]) -> list[str]:
        return self._problems(self._mended(results), "no longer fails")

    def orphaned(self, played: set[tuple[str, str]], streamed: bool) -> list[str]:
        """`played` is every case and provider of an unfiltered run."""
        return self._problems(self._unplayed(played, streamed), "is no longer run")

    def _problems(self, keys: Iterator[Key], why: str) -> list[str]:
        advice = "Remove the entry, or run --update-baseline with no filter"
        return [f"{self.path}: {key} {why}. {advice}" for key in keys if not self.entries[key].get("flaky")]

    def _mended(self, results: Sequence[Result]) -> Iterator[Key]:
        judged = {_key(result, ""): result for result in results if result.status != "error"}
        for key, entry in self.entries.items():
            result = judged.get(key._replace(rule=""))
            if result and all(finding.rule != key.rule for finding in result.findings):
                race_is_gone = result.runs >= RACE_RUNS and not result.racy
                if race_is_gone or not entry.get("flaky"):
                    yield key

    def _unplayed(self, played: set[tuple[str, str]], streamed: bool) -> Iterator[Key]:
        for key in self.entries:
            if (key.case, key.provider) not in played and key.case not in self.aside and (streamed or not key.stream):
                yield key

    def update(self, results: Results, whole: bool) -> tuple[int, int]:
        """Write the baseline that fits these results, and return how many entries were added and removed."""
        prunes = whole and results.complete
        gone = [*self._mended(results.results), *self._unplayed(*_extent(results))] if prunes else []
        for key in gone:
            del self.entries[key]
        before = len(self.entries)
        racy = {result.case for result in results.results if result.racy}
        for result in results.results:
            for finding in result.findings:
                key = _key(result, finding.rule)
                if finding.level == "fail" and key not in self.entries:
                    self.entries[key] = key._asdict() | {"reason": self._reason_for(key)}
                if key.case in racy and key in self.entries:
                    self.entries[key]["flaky"] = True
        earlier = {} if prunes else self._document.get("declared", {})
        declared = {field: sorted({*names, *earlier.get(field, ())}) for field, names in _shared(results).items()}
        del self._document["entries"]  # so that they come last
        self._document |= {"declared": declared, "entries": [entry for _, entry in sorted(self.entries.items())]}
        write_file(self.path, layout(self._document, rows=True))
        return len(self.entries) - before, len(gone)

    def _reason_for(self, key: Key) -> str:
        """The reason given for this fault on another provider, if any."""
        return str(next((entry["reason"] for entry in self._alike(key) if entry.get("reason")), ""))
