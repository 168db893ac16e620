"""Planted faults, each judged once: it has few causes, and its baseline hides no other fault."""

from itertools import permutations

import pytest
from msgspec import convert

from faults.judging import judge
from faults.variants import FAULTS
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.baseline import Baseline, Scope
from handoff_conformance.results.causes import causes
from handoff_conformance.results.model import new_results
from reports.samples import hello

CASES = [
    "delegation/one-worker",
    "handoff/lone-answer",
    "handoff/one-child",
    "handoff/tool-then-transfer",
    "swarm/next-turn-stays",
    "swarm/tool-then-transfer",
]
DRIVER = convert(hello(providers=["openai-chat"]), Hello)


@pytest.fixture(scope="module")
def judged():
    """The results of every fault that one of these cases is meant to catch."""
    names = [name for name, fault in FAULTS.items() if fault.in_miniature and fault.case in CASES]
    return {name: judge(name, CASES) for name in names}


def complaints(result):
    """In the words that a reader sees, which a baseline does not store."""
    return {(finding.rule, finding.message) for finding in result.findings if finding.level == "fail"}


def test_a_baseline_of_one_fault_passes_no_case_that_another_makes_worse(judged, tmp_path):
    baselines = {name: Baseline(tmp_path / f"{name}.json", may_be_new=True) for name in judged}
    for name, baseline in baselines.items():
        baseline.update(new_results(DRIVER, "", judged[name]), Scope(None, every_provider=True, whole=True))
    stored = {name: Baseline(baseline.path) for name, baseline in baselines.items()}
    assert [name for name in judged for result in judged[name] if stored[name].marked(result).status == "fail"] == []

    worsened = [
        (first, second, after)
        for first, second in permutations(judged, 2)
        for before, after in zip(judged[first], judged[second], strict=True)
        if complaints(before) and complaints(after) - complaints(before)
    ]
    assert len(worsened) > 1000
    hidden = [
        (first, second, after.case) for first, second, after in worsened if stored[first].marked(after).status != "fail"
    ]
    assert hidden == []


def test_one_fault_has_at_most_three_causes(judged):
    assert [name for name, results in judged.items() if len(causes(results)) > 3] == []
