"""What harms no run only warns an SDK that is not exact."""

import os

import pytest

from faults.judging import corpus, judge
from faults.miniature import Miniature
from faults.registry import FAULTS, HARMLESS


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_variant_warns_and_never_fails(name):
    """`ALL_CASES=1` plays every case, and not only those about the same requirement."""
    cases = [
        case.id
        for case in corpus().values()
        if case.plan.features <= set(Miniature.features)
        if os.environ.get("ALL_CASES") or FAULTS[name].rule in case.document.covers
    ]
    results = judge(name, [FAULTS[name].case, *cases])
    assert {result.case: result.findings for result in results if result.status in ("fail", "error")} == {}


@pytest.mark.parametrize(
    ("name", "case", "advice"),
    [
        ("makes-no-cycles", "swarm/hand-back", '"edges": "own" for swarm'),
        ("makes-no-nested-managers", "delegation/nested", "nested-managers"),
    ],
)
def test_an_unsupported_team_comes_with_what_to_declare(name, case, advice):
    ((finding,),) = (result.findings for result in judge(name, [case]))
    assert advice in finding.message
