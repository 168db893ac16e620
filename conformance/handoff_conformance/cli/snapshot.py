"""`snapshot`: regenerate the expected messages, or check that they are current."""

from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import json_files
from handoff_conformance.cli import INTERRUPTED
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import layout, read_json, write_file
from handoff_conformance.documents.schemas import FORMAT, read_document
from handoff_conformance.documents.text import count
from handoff_conformance.messages.difference import first_difference
from handoff_conformance.plan.load import Case, load_cases
from handoff_conformance.reports.terminal import progress_bar, say, say_evidence, show
from handoff_conformance.results.baseline import Baseline
from handoff_conformance.results.expected import Snapshot, snapshot_to_keep
from handoff_conformance.results.model import COMPARED_PROVIDER, tally
from handoff_conformance.results.snapshots import Snapshots, snapshot_folder, writable_folder
from handoff_conformance.runner.settings import Settings, driver_command, rerun_command
from handoff_conformance.runner.suite import run_suite


def run(args: Namespace) -> int:
    snapshots = (args.check and snapshot_folder(args.cases, args.snapshots)) or writable_folder(
        args.cases, args.snapshots
    )
    cases = load_cases(args.cases, args.case)
    baseline = Baseline(args.baseline) if args.baseline else None
    snapshots.rewriting = True
    settings = Settings(
        driver_command(args.driver), args.timeout, [COMPARED_PROVIDER], jobs=args.jobs, snapshots=snapshots
    )
    with progress_bar() as progress:
        results = run_suite(
            [case for case in cases if case.plan.has_snapshot], settings, rerun_command(**vars(args)), progress
        )
    if baseline:
        results = replace(results, results=list(map(baseline.marked, results.results)))
    if tally(results).keys() & {"fail", "error"} or not results.complete:
        show(results)
        say("No snapshot was written, since a snapshot must come from a run that keeps the rules.")
        return 1 if results.complete else INTERRUPTED

    by_id = {case.id: case for case in cases}
    fresh = {
        result.case: snapshot
        for result in results.results
        if (snapshot := snapshot_to_keep(result)) and snapshots.binds(by_id[result.case], results.driver)
    }
    stored = json_files(snapshots.folder)
    orphans = [] if args.case else _orphans(stored, by_id)
    if not (fresh or orphans):
        raise UserError(
            "no case gave a snapshot" + ("" if snapshots.own else "; for your own wording, give --snapshots DIR")
        )
    changed = [case_id for case_id, snapshot in fresh.items() if _differs(case_id, stored.get(case_id), snapshot)]
    for path in orphans:
        say(("orphaned ", "bold red"), str(path))
    if not args.check:
        _write(snapshots, {case_id: fresh[case_id] for case_id in changed}, orphans)
    done = ("out of date", "orphaned") if args.check else ("written", "removed")
    say(f"{count(len(fresh), 'snapshot')}: {len(changed):,} {done[0]}, {len(orphans):,} {done[1]}")
    return 1 if args.check and (changed or orphans) else 0


def _orphans(stored: dict[str, Path], cases: dict[str, Case]) -> list[Path]:
    """Snapshots whose case is gone or has none. A file that is not a snapshot is never ours to remove."""
    orphans = [path for case_id, path in stored.items() if case_id not in cases or not cases[case_id].plan.has_snapshot]
    for path in orphans:
        read_document(path, "snapshot")
    return orphans


def _differs(case_id: str, path: Path | None, snapshot: Snapshot) -> bool:
    """Whether the stored snapshot is out of date, saying how."""
    if not path:
        say(("new ", "bold green"), case_id)
        return True
    try:
        stored = read_document(path, "snapshot")
    except UserError as error:
        if not _is_damaged(path, case_id):
            raise
        say(("damaged ", "bold yellow"), str(error))
        return True
    if difference := first_difference(stored, snapshot):
        say(("changed ", "bold yellow"), f"{case_id}   {difference.where(stored, snapshot)}")
        say_evidence(difference.lines())
    return bool(difference)


def _is_damaged(path: Path, case_id: str) -> bool:
    """Whether this is the case's snapshot gone wrong, as after a merge, and no other or newer kind of file."""
    try:
        stored = read_json(path)
    except UserError:
        return True
    return isinstance(stored, dict) and (stored.get("format"), stored.get("case")) == (FORMAT, case_id)


def _write(snapshots: Snapshots, changed: dict[str, Snapshot], orphans: list[Path]) -> None:
    for case_id, snapshot in changed.items():
        write_file(snapshots.path(case_id), layout(snapshot))
    for path in orphans:
        path.unlink()
