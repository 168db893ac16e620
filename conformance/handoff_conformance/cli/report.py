"""`report`: render saved results, merging shards, and hold them to a baseline or update it."""

from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.baseline.build import Baseline
from handoff_conformance.baseline.parity import ParityBaseline
from handoff_conformance.cli.publish import baseline_path, held_to_baseline, protect_inputs, report, verdict
from handoff_conformance.cli.selection import comparison_for
from handoff_conformance.documents.errors import UserError
from handoff_conformance.results.kinds import RACE, full_kind
from handoff_conformance.results.model import Finding, Results, load_results
from handoff_conformance.results.shards import merge


def run(args: Namespace) -> int:
    protect_inputs(args, args.baseline, *args.files)
    saved = [(path, load_results(path)) for path in args.files]
    if baseline := baseline_path(args):
        runs = [_held_to(baseline, merge([(path, _without_baseline(results)) for path, results in saved]), args)]
    else:
        runs = merge(saved)
    report(runs, args)
    return verdict(runs)


def _without_baseline(results: Results) -> Results:
    def unmarked(finding: Finding) -> Finding:
        return replace(
            finding, known=None, by_design=None, level="fail" if full_kind(finding) == RACE else finding.level
        )

    bare = [each.with_only(list(map(unmarked, each.findings))) if each.findings else each for each in results.results]
    return replace(results, results=bare, problems=[], notes=[])


def _held_to(path: Path, runs: list[Results], args: Namespace) -> Results:
    if len(runs) > 1:
        raise UserError(f"{path} is the baseline of one job, and these files are from {len(runs)}")
    (results,) = runs
    if results.against:
        if any(not finding.difference for result in results.results for finding in result.findings):
            raise UserError(f"{args.files[0]}: an earlier release wrote this comparison; run `parity` again")
        return held_to_baseline(results, ParityBaseline(path, args.update_baseline))
    if results.never_ran:
        raise UserError(f"{args.files[0]}: nothing was judged in it, since its build never asked a model")
    baseline = Baseline(path, comparison_for(args), args.update_baseline)
    requests = (request for each in results.results if each.transcript for request in each.transcript["requests"])
    if baseline.snapshots and any("model" not in request for request in requests):
        raise UserError(f"{args.files[0]}: an earlier release wrote this, and left out what a snapshot holds")
    protect_inputs(args, *baseline.open_snapshots(()))
    return held_to_baseline(baseline.compared_again(results), baseline)
