"""What a baseline excuses, on results that are written out."""

import json

import pytest

from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.gate.decide import decide
from handoff_conformance.gate.options import Options
from handoff_conformance.gate.update import update
from handoff_conformance.results.model import exit_status
from reports.samples import finding, hello, result, run, typed
from stories import ROOT, read

ONE, TWO = "handoff/one-child", "handoff/chain"


def transcript(text="Hi."):
    shared = {"turn": 1, "provider": "openai-chat", "via": "start", "system": "", "tools": [], "options": {}}
    messages = [{"role": "user", "content": text}]
    requests = [{"agent": agent, "messages": messages, **shared} for agent in ("triage", "refunds")]
    return {"requests": requests, "tool_runs": [], "outputs": ["Done."]}


def found(full_kind, message="wrong", request=1, **more):
    rule, kind = full_kind.split("/")
    return finding(rule, message, kind=kind, request=request, **more)


def failed(*findings, case=ONE, text="Hi.", **more):
    return result(case, "fail", *findings, transcript=transcript(text), **more)


TWICE = found("context.own-instructions/instructions-repeated")
REPEATED, UNAPPROVED = "context.kept/user-repeated", "approval.gated/ran-unapproved"
LOSER = found("handoff.first-wins/loser-runs")


class Project:
    """Its baseline keeps no snapshots, so only the entries decide."""

    def __init__(self, path):
        self.path = path
        path.write_text('{"format": 3, "snapshots": false, "entries": []}')

    def update(self, *results, **more):
        update(typed(run(*results, **more))[0].observations, self.path, Options(updating=True), record_faults=True)

    def passes(self, *results, **more):
        observed = typed(run(*results, **more))[0].observations
        return exit_status(decide(observed, baseline_file.opened(self.path), Options()).results) == 0

    def explain(self, *reasons):
        baseline = read(self.path)
        for entry, reason in zip(baseline["entries"], reasons, strict=True):
            entry["reason"] = reason
        self.path.write_text(json.dumps(baseline))

    @property
    def cases_by_reason(self):
        return sorted((entry["reason"], entry["cases"]) for entry in read(self.path)["entries"])


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "baseline.json")


@pytest.mark.parametrize(
    "worse",
    [[failed(TWICE, found("context.own-instructions/instructions-leaked"))], [failed(TWICE), failed(TWICE, case=TWO)]],
    ids=["kind", "case"],
)
def test_an_entry_excuses_just_its_kinds_in_its_cases(project, worse):
    project.update(failed(TWICE), result(TWO))
    assert project.passes(failed(TWICE | {"message": "in other words"}), result(TWO))
    assert not project.passes(*worse)


def test_one_fixed_kind_of_an_entry_is_noticed(project):
    project.update(failed(TWICE, LOSER))
    project.explain("One bug.", "One bug.")
    project.update(failed(TWICE, LOSER))
    assert not project.passes(failed(TWICE))


def test_a_run_on_fewer_providers_finds_nothing_fixed(project):
    project.update(result(ONE), failed(TWICE, provider="bedrock"))
    project.update(result(ONE), narrowed=True)
    assert (project.passes(result(ONE), narrowed=True), project.cases_by_reason) == (True, [("", [ONE])])


def test_causes_with_one_reason_are_merged_and_a_new_case_joins_none(project):
    project.update(failed(TWICE, LOSER))
    project.explain("One bug.", "One bug.")
    project.update(failed(TWICE, LOSER), failed(TWICE, case=TWO))
    assert project.cases_by_reason == [("", [TWO]), ("One bug.", [ONE])]


@pytest.mark.parametrize("case", [ONE, TWO])
def test_a_finding_never_takes_the_reason_of_another_kind(project, case):
    repeated, unapproved = found(REPEATED), found(UNAPPROVED)
    project.update(failed(repeated))
    project.explain("The user message is sent twice. Harmless.")
    project.update(*[failed(repeated)] * (case == TWO), failed(repeated, unapproved, case=case))
    entries = read(project.path)["entries"]
    assert [(each["kinds"], each["cases"]) for each in entries if each["reason"]] == [([REPEATED], [ONE])]
    assert [(each["reason"], each["cases"]) for each in entries if UNAPPROVED in each["kinds"]] == [("", [case])]


def test_a_run_of_the_bundled_cases_leaves_your_own_alone(project):
    project.update(failed(TWICE, case="mine"))
    project.explain("Mine.")
    project.update(result(ONE))
    assert project.cases_by_reason == [("Mine.", ["mine"])]
    assert project.passes(result(ONE))


def test_a_design_is_recorded_and_then_binds(project):
    driver = hello(exact=[], design={"graph": {"winner": "last"}})
    project.update(result(ONE), driver=driver)
    assert project.passes(result(ONE), driver=driver)
    assert not project.passes(result(ONE), driver=driver | {"design": {"graph": {"winner": "last", "carries": "text"}}})


@pytest.mark.parametrize("path", sorted((ROOT / "baselines").glob("*.json")), ids=lambda path: path.stem)
def test_every_cause_of_a_published_sdk_gives_its_reason(path):
    entries = baseline_file.read(path, of_parity=path.stem.startswith("parity-")).entries
    assert [entry.all_cases for entry in entries if not entry.reason] == []
