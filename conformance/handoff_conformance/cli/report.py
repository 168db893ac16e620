"""`report`: render saved results, merging shards."""

from argparse import Namespace

from handoff_conformance.cli.publish import protect_inputs, report, verdict
from handoff_conformance.results.model import load_results
from handoff_conformance.results.shards import merge


def run(args: Namespace) -> int:
    protect_inputs(args, *args.files)
    runs = merge([(path, load_results(path)) for path in args.files])
    report(runs, args)
    return verdict(runs)
