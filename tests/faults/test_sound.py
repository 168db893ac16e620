"""No false alarms: sound SDKs pass the whole corpus, whatever their wording."""

import pytest

from faults.judging import corpus, judge
from faults.variants import SOUND
from handoff_conformance.plan.model import MISHAPS
from handoff_conformance.runner import trial
from handoff_conformance.standin import playback

# What a variant may be excused from, besides the cases that name another provider.
EXCUSES = {"miniature": (), "sparing": ("is not exact", "does not declare the feature")}


@pytest.fixture(autouse=True)
def haste(monkeypatch):
    monkeypatch.setattr(trial, "RACE_RUNS", 1)
    monkeypatch.setattr(playback, "HOLD_SECONDS", 0.1)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_variant_passes_every_case(name):
    excuses = ("does not declare the provider", *EXCUSES.get(name, ["is not exact"]))
    design = SOUND[name].design
    excuses += ("under the declared design",) if design else ()
    results = judge(name, [case.id for case in corpus().values() if not design or case.plan.kinds & design.keys()])
    assert {result.case: result.findings for result in results if result.findings} == {}
    unplayed = {result.case: result.reason for result in results if result.status != "pass"}
    assert {case: reason for case, reason in unplayed.items() if not any(map(reason.__contains__, excuses))} == {}
    assert len(unplayed) < len(results) / 2


@pytest.mark.parametrize("name", ["tool-error-ends-run", "worker-failure-ends-run", "failure-voids-siblings"])
def test_another_way_with_mishaps_warns_and_never_fails(name):
    cases = [case.id for case in corpus().values() if any(action.outcome in MISHAPS for action in case.plan.actions)]
    assert {result.status for result in judge(name, cases)} == {"pass", "warn"}
