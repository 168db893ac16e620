"""Judging a variant, as `check` would."""

from functools import cache

from faults.variants import command
from handoff_conformance.plan.load import load_cases
from handoff_conformance.results.snapshots import load_snapshots
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.suite import run_suite

# Only a hang gets this far, however loaded the machine is.
PATIENCE = 600


@cache
def corpus():
    return {case.id: case for case in load_cases()}


def judge(name, case_ids=None, provider="openai-chat", stream=False):
    """The results of a variant on these bundled cases, or on all."""
    return judge_cases(name, [corpus()[case_id] for case_id in case_ids or corpus()], provider, stream)


def judge_cases(name, cases, provider="openai-chat", stream=False):
    snapshots = load_snapshots(cases, None, None)
    settings = Settings(command(name), PATIENCE, [provider], stream=stream, jobs=1, snapshots=snapshots)
    return run_suite(cases, settings, rerun="").results
