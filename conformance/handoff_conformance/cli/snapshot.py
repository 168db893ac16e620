"""`snapshot`: regenerate the expected messages, or check that they are current."""

import dataclasses
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import case_files, json_files
from handoff_conformance.cli import INTERRUPTED
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import layout, write_file
from handoff_conformance.documents.schemas import read_document
from handoff_conformance.documents.text import count
from handoff_conformance.messages.difference import first_difference
from handoff_conformance.plan.load import Case, load_cases
from handoff_conformance.reports.terminal import progress_bar, say, say_evidence, show
from handoff_conformance.results.baseline import Baseline
from handoff_conformance.results.expected import Snapshot
from handoff_conformance.results.model import Results, tally
from handoff_conformance.results.snapshots import Snapshots, case_and_provider, folder_to_rewrite, snapshot_name
from handoff_conformance.runner import shapes
from handoff_conformance.runner.control import with_smoke_check
from handoff_conformance.runner.settings import Settings, driver_command, rerun_command
from handoff_conformance.runner.suite import Interrupted, greet, run_suite
from handoff_conformance.spec.manual import with_current_tables


def run(args: Namespace) -> int:
    cases = {case.id: case for case in load_cases(args.cases, args.case)}
    snapshots = folder_to_rewrite(list(cases.values()), args.cases, args.snapshots, dry_run=args.check)
    orphans, strays = ([], []) if args.case else _leftovers(snapshots, cases, args)
    results = _play([case for case in cases.values() if case.plan.has_snapshot], snapshots, args)
    if tally(results).keys() & {"fail", "error"} or not results.complete:
        show(results)
        say("No snapshot was written, since a snapshot must come from a run that keeps the rules.")
        return 1 if results.complete else INTERRUPTED

    fresh = _taken(results, snapshots, cases)
    if not orphans and all("withheld" in snapshot for snapshot in fresh.values()):
        advice = "" if snapshots.own else "; for your own wording, give --snapshots DIR"
        raise UserError(f"no case gave a snapshot{advice}")
    tables_are_stale = not snapshots.own and _update_spec_tables(snapshots.folder, args.check)
    status = _bring_up_to_date(snapshots, fresh, orphans, strays, args.check)
    return 1 if tables_are_stale and args.check else status


def _update_spec_tables(folder: Path, dry_run: bool) -> bool:
    """Whether the manual of the checkout that holds these snapshots was out of date."""
    path = folder.resolve().parents[1] / "docs" / "spec.md"
    if not path.is_file():
        return False
    page = path.read_text("utf-8")
    if (current := with_current_tables(page)) == page:
        return False
    say(("changed ", "bold yellow"), f"{path}   its tables differ from spec.json")
    if not dry_run:
        write_file(path, current)
    return True


def _taken(results: Results, snapshots: Snapshots, cases: dict[str, Case]) -> dict[str, Snapshot]:
    return {
        snapshot_name(result.case, result.provider): snapshot
        for result in results.results
        if not result.reversed and (snapshot := snapshots.to_store(result, cases[result.case], results.driver))
    }


def _bring_up_to_date(
    snapshots: Snapshots, fresh: dict[str, Snapshot], orphans: list[Path], strays: list[Path], dry_run: bool
) -> int:
    changed = {name: snapshot for name, snapshot in fresh.items() if _differs(name, snapshots.path(name), snapshot)}
    _show_leftovers(orphans, strays)
    if dry_run:
        say(f"{count(len(fresh), 'snapshot')}: {len(changed):,} out of date, {len(orphans):,} orphaned")
        return 1 if changed or orphans else 0
    _write(snapshots, changed, orphans)
    say(f"{count(len(fresh), 'snapshot')}: {len(changed):,} written, {len(orphans):,} removed")
    return 0


def _play(cases: list[Case], snapshots: Snapshots, args: Namespace) -> Results:
    baseline = Baseline(args.baseline) if args.baseline else None
    settings = Settings(
        driver_command(args.driver),
        args.timeout,
        shape=shapes.NONE,
        compared=True,
        more_runs=baseline.more_runs() if baseline else None,
        jobs=args.jobs,
        snapshots=snapshots,
        pass_env=args.pass_env,
    )
    (driver,) = greet(settings)
    settings = dataclasses.replace(settings, providers=snapshots.providers_to_take(driver, args.provider))
    try:
        with progress_bar() as progress:
            results = with_smoke_check(run_suite(cases, settings, rerun_command(**vars(args)), progress), settings)
    except Interrupted as interrupted:
        results = interrupted.results
    return replace(results, results=list(map(baseline.marked, results.results))) if baseline else results


def _leftovers(snapshots: Snapshots, cases: dict[str, Case], args: Namespace) -> tuple[list[Path], list[Path]]:
    """The snapshots to remove, and those to keep because their case may be in another folder."""
    holds_only_these = args.prune or not (snapshots.own or args.cases)
    bundled = case_files(None)
    orphans: list[Path] = []
    strays: list[Path] = []
    for name, path in json_files(snapshots.folder).items():
        case_id, _ = case_and_provider(name)
        is_wanted = cases[case_id].plan.has_snapshot if case_id in cases else case_id in bundled
        if is_wanted:
            continue
        # Reading raises on a file that is no snapshot. One of another case may be a link's view of a wanted one.
        is_alias = read_document(path, "snapshot")["case"] != case_id and _is_linked(path, snapshots.folder)
        if not is_alias:
            (orphans if case_id in cases or holds_only_these else strays).append(path)
    return orphans, strays


def _is_linked(path: Path, folder: Path) -> bool:
    return path.resolve() != folder.resolve() / path.relative_to(folder)


def _show_leftovers(orphans: list[Path], strays: list[Path]) -> None:
    for path in orphans:
        say(("orphaned ", "bold red"), str(path))
    for path in strays:
        say(("kept ", "bold yellow"), f"{path}, whose case is not among these; --prune removes it")


def _differs(name: str, path: Path, snapshot: Snapshot) -> bool:
    """Whether the stored snapshot is out of date, saying how."""
    if not path.exists():
        say(("new ", "bold green"), name, (f"   {snapshot.get('withheld', '')}".rstrip(), "dim"))
        return True
    try:
        stored = read_document(path, "snapshot")
    except UserError as error:
        say(("damaged ", "bold yellow"), str(error))
        return True
    if "withheld" in stored and stored != snapshot:
        say(("new ", "bold green"), name)
        return True
    if difference := first_difference(stored, snapshot):
        say(("changed ", "bold yellow"), f"{name}   {difference.where(stored, snapshot)}")
        say_evidence(difference.lines())
    return bool(difference)


def _write(snapshots: Snapshots, changed: dict[str, Snapshot], orphans: list[Path]) -> None:
    for name, snapshot in changed.items():
        write_file(snapshots.path(name), layout(snapshot))
    for path in orphans:
        try:
            path.unlink()
        except OSError as error:
            raise UserError(f"cannot remove {path}: {error.strerror}") from None
