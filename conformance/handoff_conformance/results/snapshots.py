"""A folder of expected messages."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import json_files
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import read_json, real
from handoff_conformance.documents.locations import fixtures, is_installed
from handoff_conformance.documents.schemas import FORMAT, read_document
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.results.expected import Snapshot, compare, rule_for, snapshot_to_keep
from handoff_conformance.results.model import COMPARED_PROVIDER, Result


@dataclass
class Snapshots:
    folder: Path
    own: bool  # a team's own bind its drivers whatever they declare; the spec's bind only an exact one
    stored: dict[str, Snapshot] = field(default_factory=dict)
    rewriting: bool = False  # they are being taken anew, so nothing is compared with them

    def path(self, case_id: str) -> Path:
        return self.folder / f"{case_id}.json"

    def binds(self, case: Case, driver: Hello) -> bool:
        kinds = case.plan.kinds or {"graph"}  # the neutral rewrite is a part of graphs
        return case.plan.has_snapshot and (self.own or kinds <= set(exact_kinds(driver)))

    def to_store(self, result: Result, case: Case, driver: Hello) -> Snapshot | None:
        """What a run that has no new failure leaves in the folder."""
        if result.status == "skip" or not self.binds(case, driver):
            return None
        if snapshot := snapshot_to_keep(result):
            return snapshot
        has_one = case.id in self.stored and "withheld" not in self.stored[case.id]
        if has_one or not self.own:
            return None
        # Without a word here, another build that passes the case would find its snapshot missing.
        return Snapshot(format=FORMAT, case=case.id, withheld="The build that wrote these does not pass this case.")


def require_comparable(snapshots: Snapshots | None, driver: Hello) -> None:
    if snapshots and snapshots.own and COMPARED_PROVIDER not in driver.providers:
        raise UserError(f"{snapshots.folder}: snapshots need {COMPARED_PROVIDER}, which the driver does not declare")


def held_to_snapshot(result: Result, case: Case, driver: Hello, snapshots: Snapshots | None) -> Result:
    """The result of a run that went to its script's end, with what its snapshot has to say of it."""
    comparable = result.provider == COMPARED_PROVIDER or not case.plan.structure
    transcript = result.transcript
    if not (comparable and transcript and snapshots and snapshots.binds(case, driver)) or snapshots.rewriting:
        return result
    if expected := snapshots.stored.get(case.id):
        if "withheld" in expected:
            return result
        result = result.with_checked(rule_for(transcript))
        finding = compare(expected, transcript)
        return replace(result, expected=expected).with_findings(finding) if finding else result
    if snapshot_to_keep(result):
        path = snapshots.path(case.id)
        return result.as_error(f"the snapshot {path} is missing; `handoff-conformance snapshot` writes it")
    return result


def snapshot_folder(cases: Path | None, snapshots: Path | None) -> Snapshots | None:
    """The folder that goes with `--cases` and `--snapshots`. The spec's snapshots say nothing of a team's own cases."""
    spec = fixtures() / "snapshots"
    if snapshots:
        _require_apart(cases or fixtures() / "cases", snapshots)
        return Snapshots(snapshots, own=real(snapshots) != real(spec))
    return None if cases and real(cases) != real(spec.with_name("cases")) else Snapshots(spec, own=False)


def _require_apart(cases: Path, snapshots: Path) -> None:
    if real(snapshots).is_relative_to(real(cases)):
        is_hidden = any(part.startswith(".") for part in real(snapshots).relative_to(real(cases)).parts)
        if not is_hidden:
            raise UserError(f"{snapshots}: the snapshots need a folder apart from the cases in {cases}")


def folder_to_rewrite(
    cases: list[Case], folder: Path | None, snapshots: Path | None, dry_run: bool = False
) -> Snapshots:
    """Raises if writing these cases' snapshots would replace a file of any other kind."""
    found = snapshot_folder(folder, snapshots)
    if not found or (is_installed(found.folder) and not dry_run):
        raise UserError("the installed snapshots are the spec's: name a folder for your own with --snapshots DIR")
    found.rewriting = True
    for case in cases:
        if (path := found.path(case.id)).exists():
            try:
                found.stored[case.id] = read_document(path, "snapshot")
            except UserError:
                if not _is_damaged(path, case.id):
                    raise
    return found


def _is_damaged(path: Path, case_id: str) -> bool:
    """Whether this is the case's snapshot gone wrong, as after a merge, and no other or newer kind of file."""
    try:
        stored = read_json(path)
    except UserError:
        return path.is_file() and os.access(path, os.R_OK)
    return isinstance(stored, dict) and (stored.get("format"), stored.get("case")) == (FORMAT, case_id)


def load_snapshots(cases: list[Case], folder: Path | None, snapshots: Path | None) -> Snapshots | None:
    if found := snapshot_folder(folder, snapshots):
        if snapshots and not snapshots.is_dir():
            raise UserError(f"{snapshots}: not a folder; `snapshot --snapshots` makes it")
        files = json_files(found.folder)
        found.stored = {case.id: read_document(files[case.id], "snapshot") for case in cases if case.id in files}
    return found
