"""The baseline of one build, with the snapshots that it names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.baseline import declared, file
from handoff_conformance.baseline.faults import KnownFaults
from handoff_conformance.baseline.scope import gone_cases, require_same_folder
from handoff_conformance.documents.files import locked
from handoff_conformance.documents.text import count, some
from handoff_conformance.results.kinds import RACE, full_kind
from handoff_conformance.results.model import CHANGE, Finding, Result, Results
from handoff_conformance.snapshots.comparison import Comparison
from handoff_conformance.snapshots.own import INDEX, OwnSnapshots

# Runs that differ and break nothing else are a note, since an update can miss a rare race. None misses one this common.
_CASES_OF_A_NEW_RACE = 5


class Baseline:
    def __init__(
        self, path: Path, comparison: Comparison | None = None, updating: bool = False, with_snapshots: bool = True
    ) -> None:
        self._with_snapshots = with_snapshots
        self.path = path
        self.updating = updating
        self._comparison = comparison or Comparison()
        self._read()

    def _read(self) -> None:
        self.contents = contents = file.read(self.path, of_parity=False, may_be_new=self.updating)
        self.faults = KnownFaults(contents.entries)
        if self.updating and contents.snapshots is None:
            contents.snapshots = _free_folder(self.path)
        folder = self._with_snapshots and contents.snapshots
        self.snapshots = OwnSnapshots(self.path.parent / folder, self.updating) if isinstance(folder, str) else None

    def open_snapshots(self, cases: Iterable[str]) -> list[Path]:
        """Read these cases' snapshots now, so that a bad file is reported before any work. Returns all the files."""
        if not self.snapshots:
            return []
        for case in cases:
            self.snapshots.of(case)
        return self.snapshots.paths

    def compared_again(self, results: Results) -> Results:
        """Saved results, compared with these snapshots. A result that races keeps the changes that all its runs had."""
        again = [result if result.racy else self.compared(result.uncompared()) for result in results.results]
        return replace(results, results=again)

    def compared(self, result: Result) -> Result:
        """One run, with its changes. A case that is known to race has no one thing to compare with."""
        if not self.snapshots or result.case in self.faults.racing_cases:
            return result
        return self.snapshots.compared(result, self._comparison)

    def lacks_snapshot(self, result: Result) -> bool:
        is_due = self.snapshots and result.transcript and result.case not in self.faults.racing_cases
        return bool(is_due) and result.status != "error" and CHANGE not in result.checked

    def marked(self, results: Sequence[Result]) -> list[Result]:
        """With what the baseline excuses made known."""
        marked = list(map(self.faults.marked, results))
        racing = {result.case for result in results if any(full_kind(each) == RACE for each in result.findings)}
        if len(racing) >= _CASES_OF_A_NEW_RACE and not self.faults.races:
            return marked
        return [each.with_only(list(map(_as_note, each.findings))) if each.racy else each for each in marked]

    def wholly_judged(self, results: Sequence[Result], narrowed: bool) -> dict[str, list[Result]]:
        """The cases of which every run was played, so that a kind of finding which none shows is fixed."""
        by_case: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            by_case[result.case].append(result)

        def is_whole(case: str, played: list[Result]) -> bool:
            stored = self.snapshots.of(case) if self.snapshots and narrowed else None
            has_all = not narrowed or bool(stored and stored.runs.keys() <= {result.variant for result in played})
            return has_all and all(result.status != "error" for result in played)

        return {case: played for case, played in by_case.items() if is_whole(case, played)}

    def apply(self, results: Results) -> Results:
        """Mark what is known, and add a problem for each way in which the baseline is out of date."""
        problems = [*declared.problems(self.contents.declared, results.driver), *self.entry_problems(results)]
        marked = [
            replace(result, racy=True) if result.case in self.faults.racing_cases else result
            for result in self.marked(results.results)
        ]
        applied = replace(results, results=marked, notes=[*results.notes, *self.notes(results.results)])
        return applied.with_problems(*(f"{self.path}: {problem}" for problem in problems))

    def entry_problems(self, results: Results) -> Iterator[str]:
        if not results.complete or declared.declares_less(self.contents.declared, results.driver):
            return
        for entry, cases, kinds in self.faults.fixed(self.wholly_judged(results.results, results.narrowed)):
            if not self.faults.may_come_back(entry.kinds if cases else kinds):
                what = f"{entry.kinds[0]} in {some(cases, 'case')}" if cases else some(kinds, "kind")
                yield f"{what} no longer fails. Run --update-baseline"
        if gone := gone_cases(self._cases(), results):
            yield f"the case {some(sorted(gone), 'case')} is gone. Run --update-baseline"

    def _cases(self) -> set[str]:
        listed = {case for entry in self.contents.entries for case in entry.cases}
        return listed.union(self.snapshots.cases if self.snapshots else ())

    def notes(self, results: Sequence[Result]) -> Iterator[str]:
        if self.contents.snapshots is None:
            yield f"{self.path} has no snapshots yet, so changes go unnoticed. --update-baseline writes them."
        if new := sorted({result.case for result in results if self.lacks_snapshot(result) and not result.changes}):
            yield (
                f"Judged by the requirements alone, for want of a snapshot of a new or changed case or run: "
                f"{some(new, 'case')}. --update-baseline writes one."
            )
        if self.snapshots and (racing := self.faults.racing_cases & {result.case for result in results}):
            yield (
                f"Judged by the requirements alone, as known to race: {some(sorted(racing), 'case')}. "
                "If a text merely varies by itself, --mask it and delete the entry."
            )

    def update(self, results: Results) -> tuple[Results, str]:
        """Write the baseline and the snapshots that fit these results. Returns them without changes, and a summary."""
        with locked(self.path):
            self._read()  # an editor or another shard may have written to the files during the run
            contents, snapshots = self.contents, self.snapshots
            listed = {case for entry in contents.entries for case in entry.cases}
            require_same_folder(self.path, self._cases(), listed, results)
            # A driver that declares less has fixed nothing by that.
            declares_less = declared.declares_less(contents.declared, results.driver)
            played = [result for result in results.results if result.transcript or not declares_less]
            judged = {} if declares_less else self.wholly_judged(played, results.narrowed)
            gone = gone_cases(self._cases(), results)
            contents.entries = self.faults.updated(played, judged, gone)
            contents.declared = declared.renewed(contents.declared, results.driver)
            self.faults = KnownFaults(contents.entries)
            summary = ""
            if snapshots:
                removed = gone | self.faults.racing_cases
                changed = snapshots.update(played, results.driver, self._comparison, judged.keys(), removed)
                summary = f"; {snapshots.folder}: {count(changed, 'case')} written, {len(snapshots.cases):,} in all"
            file.write(self.path, contents)
            self.faults = KnownFaults(contents.entries)
        accepted = [result.uncompared() for result in results.results]
        accepted = [each.with_checked(CHANGE) if self.lacks_snapshot(each) else each for each in accepted]
        return replace(results, results=accepted), f"{self.path}: {count(len(contents.entries), 'cause')}{summary}"


def _as_note(finding: Finding) -> Finding:
    return replace(finding, level="warn") if full_kind(finding) == RACE and finding.known is None else finding


def _free_folder(baseline: Path) -> str:
    """`snapshots` may be taken by a folder that several builds share."""
    usual = baseline.with_name("snapshots")
    is_free = baseline.stem == "baseline" and (not usual.exists() or (usual / INDEX).exists())
    return usual.name if is_free else f"{baseline.stem}-snapshots"
