"""`check`: judge a build."""

import dataclasses
import math
from argparse import Namespace

from msgspec.structs import replace

from handoff_conformance.baseline.build import Baseline
from handoff_conformance.cli.publish import baseline_path, held_to_baseline, protect_inputs, publish
from handoff_conformance.cli.selection import all_case_files, comparison_for, select
from handoff_conformance.documents.errors import UserError
from handoff_conformance.messages.difference import digest
from handoff_conformance.plan.load import Case, load_files
from handoff_conformance.reports.terminal import progress_bar, say
from handoff_conformance.results.model import Results
from handoff_conformance.runner.settings import check_settings, driver_command, is_narrowed, rerun_command
from handoff_conformance.runner.shapes import require_known
from handoff_conformance.runner.smoke import with_smoke_check
from handoff_conformance.runner.suite import Interrupted, can_play_any, run_suite
from handoff_conformance.snapshots.shared import load_snapshots


def run(args: Namespace) -> int:
    if args.model and len(args.provider) != 1:
        raise UserError("--model needs exactly one --provider")
    require_known(args.shape)
    selection, comparison = select(args), comparison_for(args)
    selected = load_files(selection.files)
    cases = selected[args.shard[0] - 1 :: args.shard[1]] if args.shard else selected
    snapshots = load_snapshots(cases, args.cases, args.snapshots, args.bundled)
    baseline = Baseline(path, comparison, args.update_baseline) if (path := baseline_path(args)) else None
    stored = [*map(snapshots.path, snapshots.stored)] if snapshots else []
    stored += baseline.open_snapshots(case.id for case in cases) if baseline else []
    protect_inputs(args, args.baseline, *all_case_files(args).values(), *stored)
    settings = dataclasses.replace(
        check_settings(driver_command(args.driver), args, baseline, comparison, snapshots),
        timeout=math.inf if args.debug else args.timeout,
        jobs=1 if args.debug else args.jobs,
        debug=args.debug,
        hints=not (args.debug or args.update_baseline),
    )
    try:
        with progress_bar(shown=not args.debug) as progress:
            results = with_smoke_check(run_suite(cases, settings, rerun_command(vars(args)), progress), settings)
    except Interrupted as interrupted:
        results = interrupted.results
    results = replace(
        results,
        model=args.model,
        filtered=selection.is_filtered,
        excluded=selection.excluded,
        narrowed=is_narrowed(settings, results.driver),
    )
    if args.shard:
        results = _as_shard(results, selected, args)
    results = held_to_baseline(results, baseline)
    if not (snapshots or (baseline and baseline.snapshots)):
        say("Judged by the requirements alone: --baseline keeps snapshots of your own cases.")
    return publish(results, args)


def _as_shard(results: Results, selected: list[Case], args: Namespace) -> Results:
    versions = [(case.id, case.digest) for case in selected]
    selection = digest([versions, sorted(args.provider), args.stream, args.shape, args.quick])
    own = {result.case for result in results.results}
    others = [case for case in selected if case.id not in own]
    only_skips = all(result.status == "skip" for result in results.results)
    is_empty = only_skips and can_play_any(others, results.driver, args.provider)
    return replace(results, shard=args.shard, selection=selection, is_empty_shard=is_empty)
