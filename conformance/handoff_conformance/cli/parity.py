"""`parity`: compare two builds."""

from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import case_files, matches
from handoff_conformance.cli.publish import open_baseline, protect_inputs, publish, settle
from handoff_conformance.documents.errors import UserError
from handoff_conformance.parity import compare_all
from handoff_conformance.plan.load import load_cases
from handoff_conformance.reports.terminal import progress_bar
from handoff_conformance.results.baseline import Scope
from handoff_conformance.results.model import COMPARED_PROVIDER, Results, load_results
from handoff_conformance.runner.control import vouched_for
from handoff_conformance.runner.settings import Settings, parity_command
from handoff_conformance.runner.suite import run_suite


def _stored(path: Path, globs: list[str]) -> Results:
    results = load_results(path)
    if results.against:
        raise UserError(f"{path}: this is a comparison already; parity takes files from check --json")
    if results.never_ran:
        raise UserError(f"{path}: nothing was judged in it, since its build never asked a model")
    if globs:
        return replace(results, results=[r for r in results.results if any(matches(r.case, glob) for glob in globs)])
    return results


def _played(command: str, args: Namespace) -> Results:
    cases = load_cases(args.cases, args.case)
    settings = Settings(command, args.timeout, [COMPARED_PROVIDER], jobs=args.jobs, pass_env=args.pass_env)
    with progress_bar() as progress:
        results = vouched_for(run_suite(cases, settings, "", progress), settings)
    if not results.complete:
        raise KeyboardInterrupt
    return results


def run(args: Namespace) -> int:
    if len(args.files) + len(args.driver) != 2:
        raise UserError("parity compares two builds: give two results files, or --driver twice, or one of each")
    protect_inputs(args, args.baseline, *args.files, *case_files(args.cases).values())
    baseline = open_baseline(args)
    left, right = [_stored(path, args.case) for path in args.files] + [
        _played(command, args) for command in args.driver
    ]
    rerun = parity_command(args.files, args.driver, args.cases, args.strict, args.pass_env)
    results = compare_all(left, right, rerun, args.strict)
    narrowed = args.case or any(side.filtered or side.shard or not side.complete for side in (left, right))
    existing = None if narrowed else {*case_files(None), *(result.case for result in results.results)}
    results = settle(results, baseline, args.update_baseline, Scope(existing, every_provider=False, whole=not narrowed))
    return publish(results, args)
