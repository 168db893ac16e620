"""`parity`: compare two builds."""

import dataclasses
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import case_files, matches
from handoff_conformance.cli.publish import open_baseline, protect_inputs, publish, settle
from handoff_conformance.documents.errors import UserError
from handoff_conformance.parity import compare_all, compared_providers, providers_in
from handoff_conformance.plan.load import Case, load_cases
from handoff_conformance.reports.terminal import progress_bar
from handoff_conformance.results.baseline import Scope
from handoff_conformance.results.model import Results, load_results
from handoff_conformance.runner.control import with_smoke_check
from handoff_conformance.runner.settings import Settings, parity_command
from handoff_conformance.runner.suite import greet, run_suite


def _stored(path: Path, globs: list[str]) -> Results:
    results = load_results(path)
    if results.against:
        raise UserError(f"{path}: this is a comparison already; parity takes files from check --json")
    if results.never_ran:
        raise UserError(f"{path}: nothing was judged in it, since its build never asked a model")
    if globs:
        return replace(results, results=[r for r in results.results if any(matches(r.case, glob) for glob in globs)])
    return results


def _played(cases: list[Case], settings: Settings) -> Results:
    with progress_bar() as progress:
        return with_smoke_check(run_suite(cases, settings, "", progress), settings)


def _both(args: Namespace) -> tuple[list[Results], list[str]]:
    """Each build's results, and the providers on which to compare them."""
    stored = [_stored(path, args.case) for path in args.files]
    cases = load_cases(args.cases, args.case) if args.driver else []
    builds = [Settings(each, args.timeout, jobs=args.jobs, pass_env=args.pass_env) for each in args.driver]
    hellos = greet(*builds)
    first, second = [providers_in(results) for results in stored] + [list(hello.providers) for hello in hellos]
    providers = compared_providers(first, second, args.provider)
    drivers = [*(results.driver for results in stored), *hellos]
    stream = args.stream and all("stream" in driver.features for driver in drivers)
    builds = [dataclasses.replace(build, providers=providers, stream=stream, compared=True) for build in builds]
    if not stream:
        stored = [replace(side, results=[each for each in side.results if not each.stream]) for side in stored]
    return [*stored, *(_played(cases, build) for build in builds)], providers


def run(args: Namespace) -> int:
    if len(args.files) + len(args.driver) != 2:
        raise UserError("parity compares two builds: give two results files, or --driver twice, or one of each")
    protect_inputs(args, args.baseline, *args.files, *case_files(args.cases).values())
    baseline = open_baseline(args)
    (left, right), providers = _both(args)
    rerun = parity_command(args.files, args.driver, args.cases, args.strict, args.pass_env)
    results = compare_all(left, right, providers, rerun, args.strict)
    narrowed = args.case or any(side.filtered or side.shard or not side.complete for side in (left, right))
    existing = None if narrowed else {*case_files(None), *(result.case for result in results.results)}
    scope = Scope(existing, every_provider=False, whole=not narrowed)
    results = settle(results, baseline, args.update_baseline, scope)
    return publish(results, args)
