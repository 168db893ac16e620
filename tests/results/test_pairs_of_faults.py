"""Every planted fault, against the baseline and snapshots of every other."""

from collections import defaultdict
from dataclasses import replace

import pytest
from msgspec import convert

from faults.judging import judge
from faults.variants import FAULTS
from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.gate.decide import decide
from handoff_conformance.gate.options import Options
from handoff_conformance.gate.update import update
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.causes import causes
from handoff_conformance.results.observations import Observations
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
    """By case and fault. Each fault plays the cases above, and the one that is meant to catch it."""
    planted = {name: fault for name, fault in FAULTS.items() if fault.in_miniature}
    results = defaultdict(dict)
    for name, fault in planted.items():
        for result in judge(name, sorted({*CASES, fault.case})):
            if result.variant == "openai-chat" and result.status == "fail":
                results[result.case][name] = result
    return results


def observed(result):
    return Observations(command="", driver=DRIVER, runs=[result.run])


def complaints(result):
    """In the words that a reader sees, which a baseline does not store."""
    return {(finding.rule, finding.message) for finding in result.findings if finding.level == "fail"}


def test_a_baseline_of_one_fault_passes_no_case_that_another_makes_worse(judged, tmp_path):
    def status(result, baseline):
        return decide(observed(result), baseline, Options()).results.results[0].status

    worsened, hidden = 0, []
    for number, (case, results) in enumerate(judged.items()):
        for first, before in results.items():
            update(observed(before), path := tmp_path / f"{number}-{first}.json", Options(updating=True), False)
            baseline = baseline_file.opened(path)
            assert status(before, baseline) == "known"
            for second, after in results.items():
                if complaints(after) - complaints(before):
                    worsened += 1
                    # Comparing takes longer, and most are caught by a new kind of finding.
                    if all(status(after, each) != "fail" for each in (replace(baseline, snapshots=None), baseline)):
                        hidden.append((case, first, second))
    assert (hidden, worsened > 5000) == ([], True)


def test_one_fault_has_at_most_three_causes(judged):
    by_fault = defaultdict(list)
    for case in CASES:
        for name, result in judged[case].items():
            by_fault[name] += [result] if FAULTS[name].case in CASES else []
    assert [name for name, results in by_fault.items() if len(causes(results)) > 3] == []
