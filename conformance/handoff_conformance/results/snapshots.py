"""A folder of expected messages."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import json_files
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.locations import fixtures, is_installed
from handoff_conformance.documents.schemas import read_document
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


def held_to_snapshot(result: Result, case: Case, driver: Hello, snapshots: Snapshots | None) -> Result:
    """The result of a run that went to its script's end, with what its snapshot has to say of it."""
    comparable = result.provider == COMPARED_PROVIDER or not case.plan.structure
    transcript = result.transcript
    if not (comparable and transcript and snapshots and snapshots.binds(case, driver)) or snapshots.rewriting:
        return result
    if expected := snapshots.stored.get(case.id):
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
        return Snapshots(snapshots, own=snapshots.resolve() != spec.resolve())
    return None if cases and cases.resolve() != spec.with_name("cases").resolve() else Snapshots(spec, own=False)


def writable_folder(cases: Path | None, snapshots: Path | None) -> Snapshots:
    found = snapshot_folder(cases, snapshots)
    if not found or is_installed(found.folder):
        raise UserError("the installed snapshots are the spec's: name a folder for your own with --snapshots DIR")
    return Snapshots(found.folder, found.own, rewriting=True)


def load_snapshots(cases: list[Case], folder: Path | None, snapshots: Path | None) -> Snapshots | None:
    if found := snapshot_folder(folder, snapshots):
        if snapshots and not snapshots.is_dir():
            raise UserError(f"{snapshots}: not a folder; `snapshot --snapshots` makes it")
        files = json_files(found.folder)
        found.stored = {case.id: read_document(files[case.id], "snapshot") for case in cases if case.id in files}
    return found
