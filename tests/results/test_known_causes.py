"""What a baseline excuses, on results that are written out."""

import json

import pytest
from msgspec.structs import replace

from handoff_conformance.parity import compare
from handoff_conformance.results.baseline import Baseline, Scope
from handoff_conformance.results.model import exit_status
from handoff_conformance.results.races import CONFIRMING_RUNS
from reports.samples import finding, hello, result, run, typed
from stories import ROOT, read

ONE, TWO = "handoff/one-child", "handoff/chain"
WHOLE = Scope({ONE, TWO}, every_provider=True, whole=True)


def transcript(text="Hi."):
    shared = {"turn": 1, "provider": "openai-chat", "via": "start", "system": "", "tools": [], "options": {}}
    messages = [{"role": "user", "content": text}]
    requests = [{"agent": agent, "messages": messages, **shared} for agent in ("triage", "refunds")]
    return {"requests": requests, "tool_runs": [], "outputs": ["Done."]}


def found(symptom, message="wrong", request=1, **more):
    rule, kind = symptom.split("/")
    return finding(rule, message, kind=kind, request=request, **more)


def failed(*findings, case=ONE, text="Hi.", **more):
    return result(case, "fail", *findings, transcript=transcript(text), **more)


TWICE = found("context.own-instructions/instructions-repeated")
LOSER = found("handoff.first-wins/loser-runs")
DISAGREE = found("run.deterministic/runs-differ", request=None)
RACE = failed(LOSER | {"shown_in": 20}, DISAGREE, runs=45, racy=True)


class Project:
    def __init__(self, path):
        self.path = path

    def update(self, *results, scope=WHOLE, **more):
        Baseline(self.path, may_be_new=True).update(*typed(run(*results, **more)), scope)

    def check(self, *results, scope=WHOLE, **more):
        return Baseline(self.path).apply(*typed(run(*results, **more)), scope)

    def passes(self, *results, **more):
        return exit_status(self.check(*results, **more)) == 0

    def explain(self, *reasons):
        baseline = read(self.path)
        for cause, reason in zip(baseline["causes"], reasons, strict=True):
            cause["reason"] = reason
        self.path.write_text(json.dumps(baseline))

    @property
    def cases_by_reason(self):
        return [(cause.reason, cause.cases) for cause in Baseline(self.path).causes]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "baseline.json")


@pytest.mark.parametrize(
    "worse",
    [
        [failed(found("context.own-instructions/instructions-leaked"))],
        [failed(TWICE | {"request": 0})],
        [failed(TWICE, TWICE | {"message": "and again"})],
        [failed(TWICE), failed(TWICE, case=TWO)],
        [failed(TWICE), failed(TWICE, provider="bedrock")],
        [failed(TWICE), failed(TWICE, shape="no-ids")],
        [failed(TWICE), result(TWO, "skip", reason="the team lacks an edge")],
    ],
    ids=["kind", "place", "number", "case", "provider", "shape", "skip"],
)
def test_it_excuses_just_what_was_seen(project, worse):
    project.update(failed(TWICE), result(TWO))
    assert project.passes(failed(TWICE), result(TWO))
    assert not project.passes(*worse)


def test_other_words_and_new_cases_fail_nothing(project):
    project.update(failed(TWICE))
    reworded = TWICE | {"message": "call_9f3 failed", "evidence": ["  KeyError"]}
    assert project.passes(failed(reworded), result(TWO, "skip", reason="the team lacks an edge"))


def test_one_difference_from_a_snapshot_excuses_no_other(project):
    differs = found("snapshot/messages-changed")
    project.update(failed(differs, text="Hi! (run 7f3a9c0d41b2e8)"))
    assert project.passes(failed(differs, text="Hi! (run 00c1d2e3f4a5b6)"))
    assert not project.passes(failed(differs, text="Bye! (run 7f3a9c0d41b2e8)"))


def test_one_difference_between_builds_excuses_no_other(tmp_path):
    def build(*outputs):
        played = transcript()
        played["requests"][1]["messages"] = [{"role": "tool", "call_id": "call_1", "content": each} for each in outputs]
        return typed(run(result(ONE, transcript=played)))[0]

    def against(*outputs):
        ours = build("Error: no such tool.", "Sunny.", "Dry.", "Warm.")
        return replace(ours, against=ours.driver, results=[compare(ours.results[0], build(*outputs).results[0])])

    baseline = Baseline(tmp_path / "parity.json", may_be_new=True, of_parity=True)
    baseline.update(against("Error: unknown.", "Cloudy.", "Wet.", "Warm."), WHOLE)
    assert exit_status(baseline.apply(against("ToolError: try another.", "Cloudy.", "Wet.", "Warm."), WHOLE)) == 0
    assert exit_status(baseline.apply(against("Error: unknown.", "Foggy.", "Wet.", "Warm."), WHOLE)) == 1
    assert exit_status(baseline.apply(against("Error: unknown.", "Cloudy.", "Wet.", "Cold."), WHOLE)) == 1


def test_a_race_may_end_either_way_on_any_variant(project):
    project.update(RACE, result(ONE, provider="bedrock"))
    refused = found("request.accepted/BR-call-unanswered")
    streamed = found("run.deterministic/stream-differs", request=None)
    assert project.passes(result(ONE, runs=CONFIRMING_RUNS))
    assert project.passes(RACE, failed(LOSER, refused, streamed, provider="bedrock"))
    assert not project.passes(RACE, failed(refused, provider="bedrock"))
    assert not project.passes(RACE, failed(found("run.output/turn-fails", request=None), provider="bedrock"))


def test_a_race_that_has_become_constant_fails_once_that_is_certain(project):
    project.update(RACE)
    more_runs = Baseline(project.path).more_runs()
    so_far = typed(run(RACE, failed(LOSER, runs=20), failed(LOSER, runs=CONFIRMING_RUNS)))[0].results
    assert list(map(more_runs, so_far)) == [False, True, False]
    constant = failed(LOSER, runs=CONFIRMING_RUNS)
    assert "was one outcome of a race" in project.check(constant).problems[0]

    project.explain("Races.")
    project.update(constant)
    assert project.passes(constant)
    assert project.cases_by_reason == [("Races.", [ONE])]


def test_one_provider_may_refuse_in_every_run_of_a_race_and_another_in_some(project):
    always, sometimes = (found(f"request.accepted/{prefix}-call-unanswered") for prefix in ("OC", "BR"))
    race = failed(always, sometimes | {"shown_in": 20}, DISAGREE, runs=45, racy=True)
    project.update(race)
    assert project.passes(race)


def test_causes_with_one_reason_are_merged_and_a_new_case_joins_its_cause(project):
    project.update(failed(TWICE, LOSER))
    project.explain("One bug.", "One bug.")
    project.update(failed(TWICE, LOSER), failed(TWICE, case=TWO))
    assert project.cases_by_reason == [("One bug.", [TWO, ONE])]


def test_a_new_case_that_merely_stops_in_the_same_way_takes_no_reason(project):
    stops = found("handoff.target-runs/target-never-called")
    project.update(failed(stops))
    project.explain("A lone surrogate raises.")
    project.update(failed(stops), failed(stops, case=TWO))
    assert project.cases_by_reason == [("", [TWO]), ("A lone surrogate raises.", [ONE])]


def test_a_new_fault_in_a_known_case_does_not_take_its_reason(project):
    project.update(failed(TWICE))
    project.explain("Sent twice.")
    project.update(failed(TWICE, found("tools.offered/tool-not-offered")))
    assert project.cases_by_reason == [("Sent twice.", [ONE]), ("", [ONE])]


def test_a_variant_that_the_runner_leaves_out_fails_nothing_and_is_dropped(project):
    others = result(TWO), result(TWO, provider="bedrock")
    project.update(failed(TWICE), failed(TWICE, provider="bedrock"), *others)
    assert project.passes(failed(TWICE), *others)
    project.update(failed(TWICE), *others)
    assert read(project.path)["causes"][0]["seen"][0]["on"] == ["openai-chat"]


def test_a_run_of_the_bundled_cases_leaves_your_own_alone(project):
    project.update(failed(TWICE, case="mine"), scope=WHOLE._replace(existing={ONE, TWO, "mine"}))
    project.explain("Mine.")
    project.update(result(ONE))
    assert project.cases_by_reason == [("Mine.", ["mine"])]
    assert project.passes(result(ONE))


def test_so_does_the_conversion_of_format_1(project):
    entry = {"case": "mine", "provider": "openai-chat", "stream": False, "rule": "run.output", "reason": "Mine."}
    project.path.write_text(json.dumps({"format": 1, "entries": [entry]}))
    project.update(result(ONE))
    project.update(result(ONE))
    assert project.cases_by_reason == [("Mine.", ["mine"])]


def test_a_design_is_recorded_and_then_binds(project):
    driver = hello(exact=[], design={"graph": {"winner": "last"}})
    project.update(result(ONE), driver=driver)
    assert project.passes(result(ONE), driver=driver)
    assert not project.passes(result(ONE), driver=driver | {"design": {"graph": {"winner": "last", "carries": "text"}}})


@pytest.mark.parametrize("path", sorted((ROOT / "baselines").glob("*.json")), ids=lambda path: path.stem)
def test_every_cause_of_a_published_sdk_gives_its_reason(path):
    causes = Baseline(path, of_parity=path.stem.startswith("parity-")).causes
    assert [cause.cases for cause in causes if not cause.reason] == []
