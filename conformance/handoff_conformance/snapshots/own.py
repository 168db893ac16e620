"""A folder of one build's own snapshots: a file for each case, and an index with what the cases have in common."""

from collections import defaultdict
from collections.abc import Iterable, Set
from contextlib import suppress
from pathlib import Path
from typing import cast

from msgspec import convert, to_builtins
from msgspec.structs import replace

from handoff_conformance.cases.files import case_files, json_files
from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.files import layout, read_json, write_file
from handoff_conformance.documents.schemas import validate
from handoff_conformance.documents.text import some
from handoff_conformance.messages.difference import canonical
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import CHANGE, Finding, Result
from handoff_conformance.snapshots import common
from handoff_conformance.snapshots.comparison import Comparison, Wording
from handoff_conformance.snapshots.files import FORMAT, CaseSnapshots, own_text, read_own
from handoff_conformance.snapshots.model import Json, Snapshot, snapshot_of

INDEX = "_build.json"
_WORDING = Wording("changed", ("the snapshot", "this run"))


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
    def paths(self) -> list[Path]:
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

    def compared(self, result: Result, comparison: Comparison) -> Result:
        """With a finding for each change. Unless a snapshot speaks for this run, the result stays as it is."""
        stored = self.of(result.case)
        if result.status == "error" or (stored and stored.digest != result.digest):
            return result
        if not stored:
            # A bundled case that was never recorded came with a later release.
            is_due = result.case in self._index["cases"] or (result.transcript and result.case not in self._bundled)
            text = f"the snapshot of this case is missing from {self.folder}"
            return result.with_findings(_change("snapshot-missing", text)) if is_due and not self._updating else result
        if not (expected := cast(Snapshot | None, stored.runs.get(result.variant))):
            return result
        if not result.transcript:
            return result.with_findings(_change("now-skipped", f"this run is now skipped: {result.reason}"))
        found = comparison.differences(result.case, expected, snapshot_of(result))
        changes = [comparison.finding(result.case, each, CHANGE, _WORDING, result.transcript) for each in found]
        result = result.with_checked(CHANGE)
        return replace(result, expected=expected).with_findings(*changes) if changes else result

    def update(
        self, results: Iterable[Result], driver: Hello, comparison: Comparison, whole: Set[str], removed: Set[str]
    ) -> int:
        """Store these runs, and return how many cases changed.

        Of the `whole` cases, no run is kept but these. The `removed` cases lose their file.
        """
        before = {case: stored for case in self.cases if (stored := self.of(case))}
        after = dict(before)
        by_case: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            by_case[result.case].append(result)
        if Path(INDEX).stem in by_case:
            raise UserError(f"the case {Path(INDEX).stem} would replace {self.folder / INDEX}; rename the case")
        for case, played in by_case.items():
            after[case] = _taken(played, before.get(case), comparison, case in whole)
        after = {case: stored for case, stored in after.items() if stored.runs and case not in removed}
        changed = {case: stored for case, stored in after.items() if stored is not before.get(case)}
        unchanged = (stored for case, stored in after.items() if case not in changed)
        values = common.renewed(self._index["common"], changed.values(), unchanged)

        names = {canonical(value): name for name, value in values.items()}
        for case, stored in changed.items():
            path = self._files.setdefault(case, self.folder / f"{case}.json")
            write_file(path, own_text(case, common.with_names(stored, names)))
        gone = (self.cases - after.keys()) & {*by_case, *removed}
        for case in gone:
            _remove(self._files.pop(case))
        recorded = {*self._index["cases"]} - {*by_case, *removed} | after.keys() & self._bundled
        described = to_builtins(replace(driver, packages={}))  # a new version is no change
        self._index = {"format": FORMAT, "driver": described, "common": values, "cases": sorted(recorded)}
        write_file(self.folder / INDEX, layout(self._index))
        self._cases = dict(after)
        return len(changed) + len(gone)


def _change(kind: str, message: str) -> Finding:
    return Finding(rule=CHANGE, kind=kind, level="fail", message=message)


def _taken(played: list[Result], before: CaseSnapshots | None, comparison: Comparison, whole: bool) -> CaseSnapshots:
    """`before` itself, if nothing has changed."""
    case, digest = played[0].case, played[0].digest
    earlier = before.runs if before and before.digest == digest else {}
    runs = {} if whole else dict(earlier)
    for result in played:
        old = earlier.get(result.variant)
        if result.status == "error":
            runs |= {result.variant: old} if old else {}
        elif not result.transcript:
            runs.pop(result.variant, None)
        else:
            new = snapshot_of(result)
            is_same = old and not comparison.differences(case, cast(Snapshot, old), new)
            runs[result.variant] = old if old and is_same else cast(Json, comparison.masks.apply(new))
    is_unchanged = runs.keys() == earlier.keys() and all(runs[variant] is earlier[variant] for variant in runs)
    return before if before and earlier and is_unchanged else CaseSnapshots(digest, runs)


def _was_a_snapshot(path: Path) -> bool:
    """Whether this is a build's own snapshot gone wrong, and no other or newer kind of file."""
    with suppress(UserError):
        stored = read_json(path)
        return isinstance(stored, dict) and stored.get("format") == FORMAT and "digest" in stored
    with suppress(OSError):
        return b'"digest"' in (data := path.read_bytes()) or not data.strip()
    return False


def _remove(path: Path) -> None:
    try:
        path.unlink()
    except OSError as error:
        raise UserError(f"cannot remove {path}: {error.strerror}") from None
