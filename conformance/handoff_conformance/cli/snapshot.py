"""`snapshot`: regenerate the expected messages, or check that they are current."""

import dataclasses
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.baseline.model import Baseline
from handoff_conformance.cases.files import case_files, json_files
from handoff_conformance.cli import INTERRUPTED
from handoff_conformance.cli.options import comparison_for, settings_for
from handoff_conformance.cli.selection import select
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import write_file
from handoff_conformance.documents.schemas import read_document
from handoff_conformance.documents.text import count
from handoff_conformance.documents.together import write_together
from handoff_conformance.driver.launch import Launch
from handoff_conformance.plan.load import Case, load_files
from handoff_conformance.reports.terminal import progress_bar, say, say_evidence, show
from handoff_conformance.results.model import Results, tally
from handoff_conformance.runner import shapes
from handoff_conformance.runner.settings import driver_command, rerun_command
from handoff_conformance.runner.smoke import with_smoke_check
from handoff_conformance.runner.suite import Interrupted, greet, run_suite
from handoff_conformance.snapshots.comparison import Comparison
from handoff_conformance.snapshots.files import read_shared, require_readable, shared_text
from handoff_conformance.snapshots.model import Snapshot
from handoff_conformance.snapshots.sentences import evidence
from handoff_conformance.snapshots.shared import SharedSnapshots, case_and_provider, folder_to_rewrite, snapshot_name
from handoff_conformance.spec.manual import with_current_tables


class _Leftovers(NamedTuple):
    orphans: list[Path]  # to remove
    strays: list[Path]  # to keep, since their case may be in another folder
    unplayed: list[Path]  # to keep, since another build may play them


def run(args: Namespace) -> int:
    selection = select(args)
    cases = {case.id: case for case in load_files(selection.files)}
    snapshots = folder_to_rewrite(list(cases.values()), args.cases, args.snapshots, dry_run=args.check)
    orphans, strays = ([], []) if selection.is_filtered else _leftovers(snapshots, cases, args)
    results = _play([case for case in cases.values() if case.plan.has_snapshot], snapshots, args)
    if tally(results).keys() & {"fail", "error"} or not results.complete:
        show(replace(results, problems=[], fixed=[], notes=[]))
        say("No snapshot was written, since a snapshot must come from a run that breaks no requirement.")
        return 1 if results.complete else INTERRUPTED

    comparison = comparison_for(args, Launch(driver_command(args.driver), args.pass_env).secrets)
    fresh = _taken(results, snapshots, cases, comparison)
    if not orphans and all("withheld" in snapshot for snapshot in fresh.values()):
        advice = "" if snapshots.own else "; for your own wording, give --snapshots DIR"
        raise UserError(f"no case gave a snapshot{advice}")
    tables_are_stale = not snapshots.own and _update_spec_tables(snapshots.folder, args.check)
    unplayed = _unplayed(results, snapshots, fresh, args.provider)
    status = _bring_up_to_date(snapshots, fresh, _Leftovers(orphans, strays, unplayed), comparison, args)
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


def _taken(
    results: Results, snapshots: SharedSnapshots, cases: dict[str, Case], comparison: Comparison
) -> dict[str, Snapshot]:
    return {
        snapshot_name(result.case, result.provider): snapshot
        for result in results.results
        if not result.run.variant.reversed
        and (snapshot := snapshots.to_store(result, cases[result.case], results.driver, comparison))
    }


def _unplayed(
    results: Results, snapshots: SharedSnapshots, fresh: dict[str, Snapshot], wanted: list[str]
) -> list[Path]:
    """The stored snapshots that this build neither confirms nor, by a known fault, is excused from."""
    excused = {snapshot_name(each.case, each.provider) for each in results.results if each.status in ("known", "warn")}
    judged = {result.case for result in results.results}
    return [
        snapshots.path(name)
        for name, stored in snapshots.stored.items()
        if name not in fresh.keys() | excused and "withheld" not in stored
        if case_and_provider(name)[0] in judged and (not wanted or case_and_provider(name)[1] in wanted)
    ]


def _bring_up_to_date(
    snapshots: SharedSnapshots, fresh: dict[str, Snapshot], left: _Leftovers, comparison: Comparison, args: Namespace
) -> int:
    changed = {name: snapshot for name, snapshot in fresh.items() if _differs(name, snapshot, snapshots, comparison)}
    for path in left.orphans:
        say(("orphaned ", "bold red"), str(path))
    for path in left.strays:
        say(("kept ", "bold yellow"), f"{path}, whose case is not among these; --prune removes it")
    for path in left.unplayed:
        say(("not played ", "bold red"), f"{path}, since this build skips or refuses its case")
    unplayed = f", {len(left.unplayed):,} more not played" if left.unplayed else ""
    if args.check:
        say(f"{count(len(fresh), 'snapshot')}: {len(changed):,} out of date, {len(left.orphans):,} orphaned{unplayed}")
        return 1 if changed or left.orphans or left.unplayed else 0
    _write(snapshots, changed, left.orphans)
    say(f"{count(len(fresh), 'snapshot')}: {len(changed):,} written, {len(left.orphans):,} removed{unplayed}")
    return 0


def _play(cases: list[Case], snapshots: SharedSnapshots, args: Namespace) -> Results:
    # Only the entries apply. Whether they are up to date is for `check` to say.
    baseline = Baseline(args.baseline, baseline_file.read(args.baseline, of_parity=False)) if args.baseline else None
    settings = settings_for(args, args.driver, shape=shapes.NONE, compared=True, baseline=baseline, snapshots=snapshots)
    (driver,) = greet(settings)
    settings = dataclasses.replace(settings, providers=snapshots.providers_to_take(driver, args.provider))
    try:
        with progress_bar() as progress:
            results = with_smoke_check(
                run_suite(cases, settings, rerun_command(vars(args)), progress, filtered=True), settings
            )
    except Interrupted as interrupted:
        results = interrupted.results
    return results


def _leftovers(snapshots: SharedSnapshots, cases: dict[str, Case], args: Namespace) -> tuple[list[Path], list[Path]]:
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


def _differs(name: str, snapshot: Snapshot, snapshots: SharedSnapshots, comparison: Comparison) -> bool:
    """Whether the stored snapshot is out of date, saying how."""
    if not (path := snapshots.path(name)).exists():
        say(("new ", "bold green"), name, (f"   {snapshot.get('withheld', '')}".rstrip(), "dim"))
        return True
    try:
        stored = read_shared(path)
    except UserError as error:
        say(("damaged ", "bold yellow"), str(error))
        return True
    if "withheld" in stored and stored != snapshot:
        say(("new ", "bold green"), name)
        return True
    case, _ = case_and_provider(name)
    found = snapshots.differences(case, stored, snapshot, comparison)
    for each in found:
        say(("changed ", "bold yellow"), f"{name}   {each.where()}")
        say_evidence(evidence(each))
    if is_unmasked := not found and snapshots.own and comparison.masks(case).cleaned(stored) != stored:
        say(("changed ", "bold yellow"), f"{name}   it holds a text that is now masked or ignored")
    return bool(found or is_unmasked)


def _write(snapshots: SharedSnapshots, changed: dict[str, Snapshot], orphans: list[Path]) -> None:
    texts = {snapshots.path(name): shared_text(case_and_provider(name)[0], each) for name, each in changed.items()}
    for path, text in texts.items():
        require_readable(path, text)
    write_together({**texts, **dict.fromkeys(orphans)})
