"""`snapshot`: regenerate the expected messages, or check that they are current."""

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
from handoff_conformance.results.model import COMPARED_PROVIDER, Results, tally
from handoff_conformance.results.snapshots import Snapshots, folder_to_rewrite
from handoff_conformance.runner.control import vouched_for
from handoff_conformance.runner.settings import Settings, driver_command, rerun_command
from handoff_conformance.runner.suite import run_suite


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
    if not orphans and all("withheld" in snapshot for snapshot in fresh):
        advice = "" if snapshots.own else "; for your own wording, give --snapshots DIR"
        raise UserError(f"no case gave a snapshot{advice}")
    return _bring_up_to_date(snapshots, fresh, orphans, strays, args.check)


def _taken(results: Results, snapshots: Snapshots, cases: dict[str, Case]) -> list[Snapshot]:
    taken = (snapshots.to_store(result, cases[result.case], results.driver) for result in results.results)
    return list(filter(None, taken))


def _bring_up_to_date(
    snapshots: Snapshots, fresh: list[Snapshot], orphans: list[Path], strays: list[Path], dry_run: bool
) -> int:
    changed = [snapshot for snapshot in fresh if _differs(snapshots.path(snapshot["case"]), snapshot)]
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
        [COMPARED_PROVIDER],
        jobs=args.jobs,
        snapshots=snapshots,
        pass_env=args.pass_env,
    )
    with progress_bar() as progress:
        results = vouched_for(run_suite(cases, settings, rerun_command(**vars(args)), progress), settings)
    return replace(results, results=list(map(baseline.marked, results.results))) if baseline else results


def _leftovers(snapshots: Snapshots, cases: dict[str, Case], args: Namespace) -> tuple[list[Path], list[Path]]:
    """The snapshots to remove, and those to keep because their case may be in another folder."""
    holds_only_these = args.prune or not (snapshots.own or args.cases)
    bundled = case_files(None)
    orphans: list[Path] = []
    strays: list[Path] = []
    for case_id, path in json_files(snapshots.folder).items():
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


def _differs(path: Path, snapshot: Snapshot) -> bool:
    """Whether the stored snapshot is out of date, saying how."""
    case_id = snapshot["case"]
    if not path.exists():
        say(("new ", "bold green"), case_id, (f"   {snapshot.get('withheld', '')}".rstrip(), "dim"))
        return True
    try:
        stored = read_document(path, "snapshot")
    except UserError as error:
        say(("damaged ", "bold yellow"), str(error))
        return True
    if "withheld" in stored and stored != snapshot:
        say(("new ", "bold green"), case_id)
        return True
    if difference := first_difference(stored, snapshot):
        say(("changed ", "bold yellow"), f"{case_id}   {difference.where(stored, snapshot)}")
        say_evidence(difference.lines())
    return bool(difference)


def _write(snapshots: Snapshots, changed: list[Snapshot], orphans: list[Path]) -> None:
    for snapshot in changed:
        write_file(snapshots.path(snapshot["case"]), layout(snapshot))
    for path in orphans:
        try:
            path.unlink()
        except OSError as error:
            raise UserError(f"cannot remove {path}: {error.strerror}") from None
