"""A folder of one build's own snapshots: a file for each case, and an index with what the cases have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import convert, to_builtins
from msgspec.structs import asdict, replace

from handoff_conformance.cases.files import case_files, json_files
from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.files import layout, read_json, write_file
from handoff_conformance.documents.schemas import validate
from handoff_conformance.documents.text import count, some
from handoff_conformance.messages.difference import canonical, same
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import Change, Result
from handoff_conformance.results.observations import ObservedRun, Play, Variant
from handoff_conformance.snapshots import common
from handoff_conformance.snapshots.comparison import Comparison, Wording
from handoff_conformance.snapshots.files import OWN_FORMAT, VARIANTS, CaseSnapshots, own_text, read_own
from handoff_conformance.snapshots.model import Json, Snapshot, snapshot_of

INDEX = "_build.json"
_WORDING = Wording("changed", ("the snapshot", "this run"))
MISSING = "snapshot-missing"  # the kind of change of a run that has nothing to be compared with


class Compared(NamedTuple):
    changes: Sequence[Change] = ()
    expected: Snapshot | None = None  # the outcome that the changes are from


class OwnSnapshots:
    def __init__(self, folder: Path, updating: bool = False) -> None:
        """An update does without a damaged file, as after a merge, since it writes that file anew."""
        self.folder = folder
        self._updating = updating
        self._files = json_files(folder)
        self._files.pop(Path(INDEX).stem, None)
        self._bundled = case_files(None).keys()
        self._cases: dict[str, CaseSnapshots | None] = {}
        self._index = self._read_index()

    def _read_index(self) -> Json:
        path = self.folder / INDEX
        try:
            validate(index := read_json(path), "snapshot", "index")
            return cast(Json, index)
        except (UserError, DocumentError) as error:
            if not self._updating:
                cause = error if isinstance(error, UserError) else f"{path}: not a valid index: {error}"
                raise UserError(f"{cause}; `check --update-baseline` writes a build's snapshots") from None
        return {"cases": [], "common": {}}

    @property
    def driver(self) -> Hello:
        return convert(self._index["driver"], Hello)

    @property
    def cases(self) -> Set[str]:
        return self._files.keys()

    @property
    def skipped(self) -> Sequence[str] | None:
        """The cases that the build cannot play. Format 2 does not list them."""
        return cast(Sequence[str] | None, self._index.get("skipped"))

    def read(self, cases: Iterable[str]) -> list[Path]:
        """Read these cases' snapshots now, so that a bad file is reported before any work. Returns all the files."""
        for case in cases:
            self.of(case)
        return [self.folder / INDEX, *self._files.values()]

    def every_case(self) -> dict[str, CaseSnapshots]:
        if missing := sorted({*self._index["cases"]} - self.cases):
            raise UserError(f"{self.folder}: the snapshot of {some(missing, 'case')} is missing")
        return {case: stored for case in self.cases if (stored := self.of(case))}

    def of(self, case: str) -> CaseSnapshots | None:
        if case not in self._cases:
            self._cases[case] = self._read(self._files[case]) if case in self._files else None
        return self._cases[case]

    def _read(self, path: Path) -> CaseSnapshots | None:
        try:
            try:
                return common.with_values(read_own(path), self._index["common"])
            except KeyError as error:
                raise UserError(f"{path}: it needs {error}, which is missing from it or from {INDEX}") from None
        except UserError:
            if self._updating and _was_a_snapshot(path):
                return None
            raise

    def variants(self, case: str) -> set[Variant]:
        return {VARIANTS[name] for name in stored.runs} if (stored := self.of(case)) else set()

    def compared(self, run: ObservedRun, play: Play, comparison: Comparison) -> Compared:
        """How a play differs from the nearest outcome that is stored for its run."""
        stored = self.of(run.case)
        outcomes = cast(list[Snapshot], stored.runs.get(run.variant.name, []) if stored else [])
        if not play.transcript:
            if outcomes or (not stored and run.case in self._index["cases"]):
                return Compared([Change(kind="now-skipped", message=f"this run is now skipped: {play.skipped}")])
            return Compared()
        if not (stored and outcomes and stored.digest == run.digest):
            why = "the snapshot is of another version of the case" if outcomes else "a snapshot is missing"
            return Compared([Change(kind=MISSING, message=why)])
        taken = snapshot_of(play)
        each_outcome = ((comparison.differences(run.case, outcome, taken), outcome) for outcome in outcomes)
        found, nearest = min(each_outcome, key=lambda pair: len(pair[0]))
        changes = [Change(**asdict(comparison.remark(run.case, each, _WORDING, play.transcript))) for each in found]
        return Compared(changes, nearest) if changes else Compared()

    def update(
        self, results: Iterable[Result], driver: Hello, comparison: Comparison, whole: Set[str], gone: Set[str]
    ) -> str:
        """Store these runs, and return a summary. Of the `whole` cases, no run is kept but these."""
        before = {case: stored for case in self.cases if (stored := self.of(case))}
        after = dict(before)
        by_case: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            by_case[result.case].append(result)
        if Path(INDEX).stem in by_case:
            raise UserError(f"the case {Path(INDEX).stem} would replace {self.folder / INDEX}; rename the case")
        for case, played in by_case.items():
            after[case] = _taken(played, before.get(case), comparison, case in whole)
        after = {case: stored for case, stored in after.items() if stored.runs and case not in gone}
        changed = {case: stored for case, stored in after.items() if stored is not before.get(case)}
        unchanged = (stored for case, stored in after.items() if case not in changed)
        values = common.renewed(self._index["common"], changed.values(), unchanged)

        names = {canonical(value): name for name, value in values.items()}
        for case, stored in changed.items():
            path = self._files.setdefault(case, self.folder / f"{case}.json")
            write_file(path, own_text(case, common.with_names(stored, names)))
        deleted = (self.cases - after.keys()) & {*by_case, *gone}
        for case in deleted:
            _remove(self._files.pop(case))
        self._index = {
            "format": OWN_FORMAT,
            "driver": to_builtins(replace(driver, packages={})),  # a new version is no change
            "common": values,
            "cases": sorted({*self._index["cases"]} - {*by_case, *gone} | after.keys() & self._bundled),
            "skipped": sorted({*self._index.get("skipped", ()), *(by_case.keys() & whole)} - {*after, *gone}),
        }
        write_file(self.folder / INDEX, layout(self._index))
        self._cases = dict(after)
        return f"{self.folder}: {count(len(changed), 'case')} written, {len(deleted):,} deleted, {len(after):,} in all"


def _taken(played: list[Result], before: CaseSnapshots | None, comparison: Comparison, whole: bool) -> CaseSnapshots:
    """`before` itself, if nothing has changed. A run that is unchanged keeps its outcomes, and gains any new ones."""
    case, digest = played[0].case, played[0].run.digest
    earlier = before.runs if before and before.digest == digest else {}
    runs = {} if whole else dict(earlier)
    for result in played:
        if not result.transcript:
            runs.pop(result.variant, None)
        elif result.changes or result.variation:
            kept = [] if result.changes else cast(list[Snapshot], earlier[result.variant])
            seen = comparison.distinct(case, [*kept, *map(snapshot_of, result.run.plays)])
            runs[result.variant] = [cast(Json, comparison.masks.apply(each)) for each in seen]
        else:
            runs[result.variant] = earlier[result.variant]
    return before if before and earlier and same(runs, earlier) else CaseSnapshots(digest, runs)


def _was_a_snapshot(path: Path) -> bool:
    """Whether this is a build's own snapshot gone wrong, and no other or newer kind of file."""
    with suppress(UserError):
        stored = read_json(path)
        return isinstance(stored, dict) and stored.get("format") in (2, OWN_FORMAT) and "digest" in stored
    with suppress(OSError):
        return b'"digest"' in (data := path.read_bytes()) or not data.strip()
    return False


def _remove(path: Path) -> None:
    try:
        path.unlink()
    except OSError as error:
        raise UserError(f"cannot remove {path}: {error.strerror}") from None
