"""`parity`: compare two builds."""

import dataclasses
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.baseline.parity import ParityBaseline
from handoff_conformance.cases.files import case_files
from handoff_conformance.cli.publish import baseline_path, held_to_baseline, protect_inputs, publish
from handoff_conformance.cli.selection import all_case_files, comparison_for, is_selected, select
from handoff_conformance.documents.errors import UserError
from handoff_conformance.parity.compare import compare_sides, compared_providers
from handoff_conformance.parity.sides import Side, of_folder, of_results
from handoff_conformance.plan.load import Case, load_files
from handoff_conformance.providers.rules import disputed_rules
from handoff_conformance.reports.terminal import progress_bar
from handoff_conformance.results.model import Results, load_results
from handoff_conformance.runner.settings import Settings, rerun_command
from handoff_conformance.runner.smoke import with_smoke_check
from handoff_conformance.runner.suite import greet, run_suite

# Of a case with a new difference, to tell a race in one build from a difference between the two.
_REPLAYS = 3


def run(args: Namespace) -> int:
    if len(args.files) + len(args.driver) != 2:
        raise UserError(
            "parity compares two builds: give each as a folder of snapshots, a results file or --driver CMD"
        )
    in_folders = [file for path in args.files if path.is_dir() for file in path.rglob("*.json")]
    protect_inputs(args, args.baseline, *args.files, *in_folders, *all_case_files(args).values())
    baseline = ParityBaseline(path, args.update_baseline) if (path := baseline_path(args)) else None
    comparison = comparison_for(args)
    stored = [_stored(path, args) for path in args.files]
    cases = load_files(select(args).files) if args.driver else []
    builds = [
        Settings(
            each,
            args.timeout,
            jobs=args.jobs,
            pass_env=args.pass_env,
            disputed=disputed_rules(args.dispute),
            comparison=comparison,
        )
        for each in args.driver
    ]
    hellos = greet(*builds)
    first, second = [side.providers for side in stored] + [list(hello.providers) for hello in hellos]
    providers = compared_providers(first, second, args.provider)
    both_stream = all("stream" in driver.features for driver in (*(side.driver for side in stored), *hellos))
    stream = args.stream and both_stream
    builds = [dataclasses.replace(build, providers=providers, stream=stream, compared=True) for build in builds]
    played = [_played(cases, build) for build in builds]

    def compare() -> Results:
        left, right = (*stored, *played)
        return compare_sides(left, right, providers, comparison, args.strict)

    results = compare()
    if baseline and played:
        differing = {result.case for result in baseline.apply(results).results if result.status == "fail"}
        for side, build in zip(played, builds, strict=True) if differing else ():
            again = _played(
                [case for case in cases if case.id in differing], dataclasses.replace(build, repeat=_REPLAYS)
            )
            side.runs = [*(run for run in side.runs if run.result.case not in differing), *again.runs]
        results = compare() if differing else results
    results = replace(
        results,
        command=rerun_command(vars(args), "parity"),
        filtered=results.filtered or bool(args.case or args.exclude),
        narrowed=results.narrowed or stream != both_stream,
    )
    return publish(held_to_baseline(results, baseline), args)


def _stored(path: Path, args: Namespace) -> Side:
    side = of_folder(path, case_files(None) | all_case_files(args)) if path.is_dir() else of_results(_saved(path))
    side.runs = [run for run in side.runs if is_selected(run.result.case, args) and args.stream >= run.result.stream]
    return side


def _saved(path: Path) -> Results:
    results = load_results(path)
    if results.against:
        raise UserError(f"{path}: this is a comparison already; parity takes files from check --json")
    if results.never_ran:
        raise UserError(f"{path}: nothing was judged in it, since its build never asked a model")
    return results


def _played(cases: list[Case], settings: Settings) -> Side:
    with progress_bar() as progress:
        return of_results(with_smoke_check(run_suite(cases, settings, "", progress), settings))
