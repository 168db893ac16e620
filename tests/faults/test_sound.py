"""No false alarms: sound SDKs pass the whole corpus, whatever their wording."""

import pytest

from faults.judging import corpus, judge
from faults.miniature import Miniature
from faults.variants import SOUND
from handoff_conformance.plan.model import MISHAPS


def cases_for(variant):
    """Those in which it differs from the miniature, and that it declares the features for."""
    added = set(variant.features) - set(Miniature.features)
    return [
        case.id
        for case in corpus().values()
        if case.plan.features <= set(variant.features)
        and (not added or case.plan.features & added)
        and (not variant.design or case.plan.kinds & variant.design.keys())
    ]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_variant_passes_every_case(name):
    variant = SOUND[name]
    excuses = ["does not declare the provider"]
    excuses += ["is not exact"] if variant.exact == () else []
    excuses += ["under the declared design"] if variant.design else []
    results = judge(name, cases_for(variant))
    assert {result.case: result.findings for result in results if result.findings} == {}
    unplayed = {result.case: result.reason for result in results if result.status != "pass"}
    assert {case: reason for case, reason in unplayed.items() if not any(map(reason.__contains__, excuses))} == {}
    assert len(unplayed) < len(results) / 2


@pytest.mark.parametrize("name", ["tool-error-ends-run", "worker-failure-ends-run", "failure-voids-siblings"])
def test_another_way_with_mishaps_warns_and_never_fails(name):
    plans = {case: corpus()[case].plan for case in cases_for(Miniature)}
    cases = [case for case, plan in plans.items() if any(action.outcome in MISHAPS for action in plan.actions)]
    assert {result.status for result in judge(name, cases)} == {"pass", "warn"}
