"""Generated cases are valid, varied, within what a driver declares, and the same for a seed."""

import json
import subprocess
import sys
from collections import Counter
from itertools import islice
from typing import get_args

import pytest
from msgspec.structs import replace

from handoff_conformance.documents.files import layout, write_file
from handoff_conformance.explore.generate import draw, examples
from handoff_conformance.explore.repair import repair
from handoff_conformance.explore.shrink import size, smaller
from handoff_conformance.plan.load import load_case
from handoff_conformance.plan.model import CallOutcome
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.spec.requirements import KINDS, REQUIREMENTS
from planning import COMPARED, FULL, expected_of


@pytest.fixture(scope="module")
def sample():
    return list(islice(examples(FULL, 1), 250))


def test_a_written_case_loads_as_it_was_played(sample, tmp_path):
    for example in sample:
        write_file(tmp_path / "case.json", layout(example.case.data))
        loaded = load_case("case", tmp_path / "case.json")
        assert loaded.digest == example.case.digest
        assert [step.reply for step in loaded.plan.steps] == [step.reply for step in example.case.plan.steps]


def test_every_requirement_is_exercised_but_a_few(sample):
    rules = {rule for example in sample for rule in expected_of(example.case.plan, example.provider)}
    assert set(REQUIREMENTS) - COMPARED - rules == {
        "swarm.member-kinds",
        "design.kept",
        "run.long",
        "context.note-delivered",
        "request.settings",
        "calls.optional-arguments",
    }


def test_cases_are_varied(sample):
    seen = Counter()
    for example in sample:
        plan = example.case.plan
        seen.update({*plan.kinds, *plan.features, *(action.outcome for action in plan.actions), example.provider})
        seen.update({key for replies in example.case.data.get("script", {}).values() for r in replies for key in r})
        traits = {
            "stream": example.stream,
            "mixed providers": len(plan.pinned) > 1,
            "awkward names": plan.may_refuse,
            "raw arguments": any(action.raw_args is not None for action in plan.actions),
            "race": plan.invites_race,
        }
        seen.update(trait for trait, holds in traits.items() if holds)
    wanted = [*KINDS, *PROVIDERS, *set(get_args(CallOutcome)) - {"cut"}, *traits, "reasoning", "status", "after"]
    wanted += ["images", "history", "turns", "concurrent", "fall-through", "manager-members", "nested-managers"]
    wanted += ["approval", "saved-state", "stored-history", "cancel", "recovery", "typed-answers", "ending-tools"]
    assert [trait for trait in wanted if seen[trait] < 5] == []
    sequences = {str([(s.via, [a.outcome for a in s.actions]) for s in example.case.plan.steps]) for example in sample}
    assert len(sequences) > len(sample) * 0.6


def test_a_turn_takes_at_most_ten_model_calls(sample):
    turns = [turn for example in sample for turn in example.case.plan.turns]
    assert max(len(turn.steps) for turn in turns if not any(step.optional for step in turn.steps)) <= 10


def test_a_chain_keeps_to_the_lowest_default_limit_without_long_runs():
    driver = replace(FULL, features=[feature for feature in FULL.features if feature != "long-runs"])
    assert max(example.case.plan.longest_chain for example in islice(examples(driver, 1), 100)) == 5


@pytest.mark.parametrize(
    "driver",
    [
        FULL,
        replace(FULL, kinds=["graph"], providers=["bedrock"], features=[]),
        replace(FULL, kinds=["swarm", "manager"], providers=["gemini"], features=["manager-members"], exact=[]),
    ],
)
def test_nearly_every_draw_is_a_case_that_the_driver_can_play(driver):
    draws = [draw(driver, str(seed)) for seed in range(100)]
    assert sum(bool(example and example.is_playable_by(driver)) for example in draws) >= 0.9 * len(draws)


def test_a_seed_gives_the_same_cases_in_another_process(sample, tmp_path):
    code = f"""
import itertools, json
from handoff_conformance.explore.generate import examples
from handoff_conformance.protocol.model import Hello
print(json.dumps([example.key for example in itertools.islice(examples({FULL}, 1), 60)]))
"""
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True).stdout
    assert json.loads(printed) == [list(example.key) for example in sample[:60]]
    assert list(tmp_path.iterdir()) == []


def test_another_seed_gives_other_cases(sample):
    others = {example.key for example in islice(examples(FULL, 2), 20)}
    assert len(others & {example.key for example in sample}) <= 1


def test_repairing_leaves_a_case_as_it_is(sample):
    for example in sample[:60]:
        if not example.case.plan.refusal:
            assert repair(json.loads(json.dumps(example.case.data))).digest == example.case.digest


def test_any_case_shrinks_to_the_least_of_its_sort(sample):
    for example in sample[:25]:
        while (cut := next(smaller(example, FULL), None)) is not None:
            example = cut
        agents, replies, calls, *_ = size(example, FULL)
        assert (agents, replies, calls) in ((1, 1, 0), (1, 0, 0), (0, 0, 0))  # played, refused or rewritten
        assert (example.provider, example.stream) == ("openai-chat", False)
