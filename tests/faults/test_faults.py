"""Each fault is caught by its rule, and no requirement is without one."""

import json
import re

import pytest

from faults.judging import corpus, judge, judge_cases
from faults.variants import FAULTS
from handoff_conformance.documents.locations import HOME
from handoff_conformance.judge.coverage import exercised
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.planner import plan
from handoff_conformance.spec.requirements import REQUIREMENTS, SNAPSHOT


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_by_its_rule(name):
    fault = FAULTS[name]
    result = judge(name, [fault.case], fault.provider, fault.stream)[-1]
    findings = result.findings
    caught = [found for found in findings if found.rule == fault.rule and fault.says in found.message]
    assert caught, findings
    assert fault.rule in exercised(corpus()[fault.case].plan, fault.provider)
    if REQUIREMENTS[fault.rule].level == "S":
        assert caught[0].level == "warn"
        assert {found.rule for found in findings if found.level == "fail"} <= {SNAPSHOT, "history.rewrite"}
    else:
        assert (caught[0].level, result.status) == ("fail", "fail")


@pytest.mark.parametrize(
    ("name", "case_id"),
    [
        ("parallel-flag-without-tools", "delegation/one-worker"),  # the lead goes on without its worker
        ("unreadable-request", "handoff/conversations-at-once"),  # neither request can be matched to its turn
    ],
)
def test_what_follows_from_a_refusal_is_not_charged_too(name, case_id):
    (result,) = judge(name, [case_id])
    assert {found.rule for found in result.findings} == {"request.accepted"}


def test_what_follows_from_clashing_names_is_not_charged_too():
    (result,) = judge("colliding-names-merged", ["delegation/names-collide"])
    assert {found.rule for found in result.findings} == {"names.legal"}


def test_an_empty_value_at_the_end_of_the_instructions_must_be_rendered_too():
    data = json.loads(json.dumps(corpus()["flow/empty-value"].data).replace("[{{extras}}].", "{{extras}}"))
    (result,) = judge_cases("inputs-not-rendered", [Case("own", data, plan(data))])
    assert [found.rule for found in result.findings] == ["flow.inputs-rendered"]


def test_the_spec_and_the_runner_list_the_same_requirements():
    rows = re.findall(
        r"^\| `([a-z.-]+)` \| ([MSW]) \| (?:`([a-z-]+)` )?\|", (HOME / "docs/spec.md").read_text("utf-8"), re.M
    )
    assert rows == [(rule, level, feature or "") for rule, (level, feature, _) in REQUIREMENTS.items()]


def test_each_requirement_has_a_case_and_a_fault():
    covered = {rule for case in corpus().values() for rule in case.data["covers"]}
    assert covered == {fault.rule for fault in FAULTS.values()} == set(REQUIREMENTS)
