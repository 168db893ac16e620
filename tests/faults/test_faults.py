"""Each fault is caught by its rule, and no requirement is without one."""

import re

import pytest

from faults.judging import corpus, judge
from faults.variants import FAULTS
from handoff_conformance.judge.coverage import exercised
from handoff_conformance.locations import HOME
from handoff_conformance.spec import REQUIREMENTS, SNAPSHOT


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_by_its_rule(name):
    fault = FAULTS[name]
    result = judge(name, [fault.case], fault.provider, fault.stream)[-1]
    findings = result["findings"]
    caught = [found for found in findings if found["rule"] == fault.rule and fault.says in found["message"]]
    assert caught, findings
    assert fault.rule in exercised(corpus()[fault.case].plan, fault.provider)
    if REQUIREMENTS[fault.rule].level == "S":
        assert caught[0]["level"] == "warn"
        assert {found["rule"] for found in findings if found["level"] == "fail"} <= {SNAPSHOT, "history.rewrite"}
    else:
        assert (caught[0]["level"], result["status"]) == ("fail", "fail")


def test_the_spec_and_the_runner_list_the_same_requirements():
    rows = re.findall(
        r"^\| `([a-z.-]+)` \| ([MSW]) \| (?:`([a-z-]+)` )?\|", (HOME / "docs/spec.md").read_text("utf-8"), re.M
    )
    assert rows == [(rule, level, feature or "") for rule, (level, feature, _) in REQUIREMENTS.items()]


def test_each_requirement_has_a_case_and_a_fault():
    covered = {rule for case in corpus().values() for rule in case.data["covers"]}
    assert covered == {fault.rule for fault in FAULTS.values()} == set(REQUIREMENTS)
