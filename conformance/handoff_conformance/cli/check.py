"""`check`: judge a build."""

from argparse import Namespace

from msgspec.structs import replace

from handoff_conformance.cli.publish import open_baseline, publish, settle
from handoff_conformance.documents.errors import UserError
from handoff_conformance.messages.difference import digest
from handoff_conformance.plan.load import load_cases
from handoff_conformance.reports.terminal import progress_bar, say
from handoff_conformance.results.snapshots import load_snapshots
from handoff_conformance.runner.settings import Settings, driver_command, rerun_command
from handoff_conformance.runner.suite import run_suite


def run(args: Namespace) -> int:
    if args.model and len(args.provider) != 1:
        raise UserError("--model needs exactly one --provider")
    cases = load_cases(args.cases, args.case)
    selection = digest([[(case.id, case.digest) for case in cases], sorted(args.provider), args.stream])
    if args.shard:
        cases = cases[args.shard[0] - 1 :: args.shard[1]]
    baseline = open_baseline(args)
    settings = Settings(
        driver_command(args.driver),
        args.timeout,
        providers=args.provider,
        model=args.model,
        stream=args.stream,
        strict=args.strict,
        repeat=args.repeat or 1,
        races_everywhere=args.update_baseline,
        jobs=args.jobs,
        snapshots=load_snapshots(cases, args.cases, args.snapshots),
    )
    with progress_bar() as progress:
        results = run_suite(cases, settings, rerun_command(**vars(args)), progress)
    results = replace(results, filtered=bool(args.case), shard=args.shard, selection=selection if args.shard else None)
    results = settle(results, baseline, args.update_baseline, whole=not (args.case or args.provider or args.shard))
    if not settings.snapshots:
        say("Judged by the rules alone: --snapshots names the expected messages of your own cases.")
    return publish(results, args)
