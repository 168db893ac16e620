"""How a command that has results ends: the baseline, the terminal, the report files and the exit status."""

from argparse import Namespace

from handoff_conformance.baseline import Baseline
from handoff_conformance.cli import INTERRUPTED
from handoff_conformance.errors import UserError
from handoff_conformance.reports import terminal
from handoff_conformance.results import Results, exit_status, save_results


def open_baseline(args: Namespace) -> Baseline | None:
    if args.update_baseline and not args.baseline:
        raise UserError("--update-baseline needs --baseline FILE")
    return Baseline(args.baseline, may_be_new=args.update_baseline) if args.baseline else None


def settle(results: Results, baseline: Baseline | None, update: bool, whole: bool) -> None:
    if baseline and update:
        added, removed = baseline.update(results, whole)
        terminal.say(f"{baseline.path}: {added:,} added, {removed:,} removed, {len(baseline.entries):,} in all")
    if baseline:
        baseline.apply(results, whole)


def publish(results: Results, args: Namespace) -> int:
    terminal.show(results)
    if args.json:
        save_results(args.json, results)
    if not results["complete"]:
        return INTERRUPTED
    if (status := exit_status(results)) == 2:
        raise UserError("nothing was judged")
    return status
