"""No false alarms: sound SDKs pass, whatever their wording. `ALL_CASES=1` plays each variant on every case."""

import os
from functools import cache
from random import Random

import pytest

from faults.interruptible import Interruptible
from faults.judging import corpus, judge, judge_cases
from faults.miniature import Miniature
from faults.variants import SOUND
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.model import CALL_ERRORS


def cases_for(variant):
    """Those in which it differs from the miniature, and that it declares the features for."""
    added = set(variant.features) - set(Miniature.features) - {"stream", "streamed-text"}
    return [
        case.id
        for case in corpus().values()
        if case.plan.features <= set(variant.features)
        and (not added or case.plan.features & added)
        and (not variant.design or case.plan.kinds & variant.design.keys())
    ]


@cache
def situations(case_id):
    """The requirements that a case is about, its features, and each sort of request and reply in it."""
    case = corpus()[case_id]
    found = {*case.document.covers, *case.plan.features, *case.plan.kinds, case.plan.may_refuse}
    for step in case.plan.steps:
        outcomes = frozenset(action.outcome for action in step.actions)
        found |= {(step.role.team_kind, step.via, bool(step.turn)), (outcomes, len(step.actions) > 1, bool(step.text))}
    return found


def sample_for(name):
    """A few cases that between them have every situation. Ties go by the name, so variants get different cases."""
    cases = cases_for(SOUND[name])
    if os.environ.get("ALL_CASES") or SOUND[name] in (Miniature, Interruptible):
        return cases
    cases.sort(key=lambda case: Random(name + case).random())
    sample, unseen = [], set().union(*map(situations, cases))
    while unseen:
        sample.append(max(cases, key=lambda case: len(situations(case) & unseen)))
        unseen -= situations(sample[-1])
    return sample


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_variant_passes(name):
    variant = SOUND[name]
    allowed_skips = ["does not declare the provider", "to get wrong"]
    allowed_skips += ["does not declare exact"] if variant.exact == () else []
    allowed_skips += ["under the declared design", "needs the spec's design"] if variant.design else []
    results = judge(name, sample_for(name))
    assert {result.case: result.findings for result in results if result.findings} == {}
    unplayed = {result.case: result.reason for result in results if result.status != "pass"}
    assert {case: why for case, why in unplayed.items() if not any(map(why.__contains__, allowed_skips))} == {}
    assert len(unplayed) < len(results) / 2


@pytest.mark.parametrize("name", ["shows-every-reply", "shows-only-the-answer-with-a-label"])
def test_a_stream_may_show_earlier_replies_or_not(name):
    cases = ["delegation/lead-repeats-worker", "delegation/parallel-tool-loops", "handoff/same-words-twice"]
    results = judge(name, [*cases, "flow/output-feeds-next-step", "swarm/texts-with-markers"], stream=True)
    assert {result.status for result in results} == {"pass"}
    assert sum("run.streamed-text" in result.checked for result in results) == 5


def test_a_worker_that_remembers_may_recall_an_earlier_run_of_a_flow_or_not():
    for name in ("worker-remembers", "worker-remembers-within-a-flow-run"):
        assert [result.status for result in judge(name, ["flow/manager-step-second-run"])] == ["pass"]


@pytest.mark.parametrize("rounds", [4, 5, 9, 10])
def test_a_low_default_limit_is_raised_for_every_case_that_would_pass_it(rounds):
    polls = [{"calls": [{"tool": "build_status", "args": {"job": f"job {n}"}}]} for n in range(rounds)]
    data = corpus()["handoff/lone-endless-loop"].data | {"script": {"watcher": [*polls, {"text": "All done."}]}}
    assert [result.status for result in judge_cases("low-default-limit", [Case.of("own", data)])] == ["pass"]


@pytest.mark.parametrize("name", ["tool-error-ends-run", "worker-failure-ends-run", "failure-voids-siblings"])
def test_another_way_with_failed_calls_warns_and_never_fails(name):
    plans = {case: corpus()[case].plan for case in cases_for(Miniature)}
    cases = [case for case, plan in plans.items() if any(action.outcome in CALL_ERRORS for action in plan.actions)]
    assert {result.status for result in judge(name, cases)} - {"skip"} == {"pass", "warn"}


@pytest.mark.parametrize("case", ["delegation/two-tasks-one-worker", "swarm/tool-then-transfer"])
def test_results_may_come_in_another_order_in_each_run_unless_the_sdk_is_exact(case):
    (free,) = judge("results-by-completion", [case], repeat=2)
    assert (free.status, free.variation) == ("pass", None)
    (exact,) = judge("exact-results-by-completion", [case], repeat=2)
    assert {"results-out-of-order", "runs-differ"} <= {finding.kind for finding in exact.findings}


def test_a_model_that_is_asked_again_after_a_bad_ending_answers():
    (result,) = judge("asks-the-model-to-go-on", ["endings/cut-off"])
    assert (result.status, result.transcript["outputs"][0]) == ("pass", "Supplied answer 1 after a bad ending.")
