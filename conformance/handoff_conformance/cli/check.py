"""`check`: judge a build."""

from argparse import Namespace

from msgspec.structs import replace

from handoff_conformance.cases.files import case_files, existing_ids
from handoff_conformance.cli.publish import open_baseline, protect_inputs, publish, settle
from handoff_conformance.documents.errors import UserError
from handoff_conformance.messages.difference import digest
from handoff_conformance.plan.load import Case, load_cases
from handoff_conformance.reports.terminal import progress_bar, say
from handoff_conformance.results.baseline import Scope
from handoff_conformance.results.model import Results
from handoff_conformance.results.snapshots import load_snapshots
from handoff_conformance.runner.control import with_smoke_check
from handoff_conformance.runner.settings import Settings, driver_command, rerun_command
from handoff_conformance.runner.shapes import require_known
from handoff_conformance.runner.suite import Interrupted, can_play_any, run_suite


def run(args: Namespace) -> int:
    if args.model and len(args.provider) != 1:
        raise UserError("--model needs exactly one --provider")
    require_known(args.shape)
    selected = load_cases(args.cases, args.case)
    cases = selected[args.shard[0] - 1 :: args.shard[1]] if args.shard else selected
    snapshots = load_snapshots(cases, args.cases, args.snapshots)
    snapshot_files = [snapshots.path(case_id) for case_id in snapshots.stored] if snapshots else []
    protect_inputs(args, args.baseline, *case_files(args.cases).values(), *snapshot_files)
    baseline = open_baseline(args)
    settings = Settings(
        driver_command(args.driver),
        args.timeout,
        providers=args.provider,
        model=args.model,
        stream=args.stream,
        shape=args.shape,
        strict=args.strict,
        repeat=args.repeat or 1,
        more_runs=baseline.more_runs(args.update_baseline) if baseline else None,
        jobs=args.jobs,
        snapshots=snapshots,
        pass_env=args.pass_env,
    )
    try:
        with progress_bar() as progress:
            results = with_smoke_check(run_suite(cases, settings, rerun_command(**vars(args)), progress), settings)
    except Interrupted as interrupted:
        results = interrupted.results
    results = replace(results, filtered=bool(args.case))
    if args.shard:
        results = _as_shard(results, selected, args)
    scope = Scope(
        existing=None if args.case else existing_ids(args.cases),
        every_provider=not args.provider,
        whole=not (args.case or args.provider or args.shape or args.shard),
    )
    results = settle(results, baseline, args.update_baseline, scope)
    if not settings.snapshots:
        say("Judged by the rules alone: --snapshots names the expected messages of your own cases.")
    return publish(results, args)


def _as_shard(results: Results, selected: list[Case], args: Namespace) -> Results:
    versions = [(case.id, case.digest) for case in selected]
    selection = digest([versions, sorted(args.provider), args.stream, args.shape])
    own = {result.case for result in results.results}
    others = [case for case in selected if case.id not in own]
    only_skips = all(result.status == "skip" for result in results.results)
    spare = only_skips and can_play_any(others, results.driver, args.provider)
    return replace(results, shard=args.shard, selection=selection, spare=spare)
