from msgspec import convert

from faults.judging import corpus
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.protocol.model import Hello
from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.runner.trial import trials
from planning import FULL
from reports.samples import hello


def test_it_plays_every_case_in_under_a_third_of_the_runs_and_every_provider_streamed():
    driver, cases = convert(hello(providers=PROVIDER_NAMES), Hello), list(corpus().values())
    quick, full = trials(cases, driver, [], quick=True), trials(cases, driver, [])
    assert {trial.case.id for trial in quick} == corpus().keys()
    assert {trial.provider for trial in quick if trial.streams} == set(PROVIDER_NAMES)
    assert sum(1 + trial.streams for trial in quick) < 0.3 * 2 * len(full)
    assert [trial.provider for trial in quick if trial.case.id == "delegation/blank-task"] == list(PROVIDER_NAMES)


def test_a_case_gets_a_provider_that_can_play_it():
    def playable(todo):
        return {trial.case.id for trial in todo if not RunConfig(FULL, trial.provider).skip_reason(trial.case.plan)}

    cases = list(corpus().values())
    assert playable(trials(cases, FULL, [], quick=True)) == playable(trials(cases, FULL, []))
