"""A design is never assumed, only suggested, and a driver is held to what it declares."""

import json

import pytest

from faults.judging import judge, judge_cases
from faults.registry import TRAITS, command
from handoff_conformance.plan.load import load_cases
from handoff_conformance.protocol.design import SPEC_DESIGN
from handoff_conformance.spec.model import SPEC

# Under these, `build` must return more, so no replay could test a guess.
NEVER_GUESSED = {("edges", "own"), ("answer", "tool")}


@pytest.mark.parametrize("name", [name for name, each in TRAITS.items() if each.hinted not in NEVER_GUESSED])
def test_an_undeclared_trait_is_guessed(name):
    variant = TRAITS[name]
    result, *_ = judge(f"{name}-undeclared", [variant.undeclared.case])
    assert result.status == "fail"
    assert {(found.hint.trait, found.hint.value) for found in result.findings if found.hint} == {variant.hinted}
    (trait,) = (trait for trait in SPEC.traits if trait.name == variant.hinted[0])
    assert next(choice.loss for choice in trait.values if choice.value == variant.hinted[1])


@pytest.mark.parametrize("name", TRAITS)
def test_a_declared_trait_is_not_hinted_away(name):
    result, *_ = judge(f"{name}-not-done", [TRAITS[name].not_done.case])
    assert [found.hint for found in result.findings if found.hint and found.hint.trait == TRAITS[name].hinted[0]] == []


def test_every_value_of_every_trait_is_proved():
    proved = {(kind, *item) for each in TRAITS.values() for kind, own in each.design.items() for item in own.items()}
    departures = {
        (trait.name, choice.value)
        for trait in SPEC.traits
        for choice in trait.values
        if any(getattr(SPEC_DESIGN[kind], trait.name) != choice.value for kind in trait.kinds)
    }
    assert {(trait, value) for _, trait, value in proved} == departures


@pytest.mark.parametrize(
    ("design", "named"),
    [
        ({"swarm": {"winer": "last"}}, ["winer", "winner", "after_transfer", "empty_reply"]),
        ({"swarm": {"winner": "loudest"}}, ["loudest", "first", "last"]),
        ({"manager": {"winner": "last"}}, ["winner", "worker_sees"]),
        ({"crew": {}}, ["crew", "swarm"]),
    ],
)
def test_an_unknown_trait_or_value_is_a_usage_error_that_names_the_known(cli, design, named):
    ran = cli("check", "--driver", f"{command()} '{json.dumps(design)}'", "--case", "handoff/one-child")
    assert ran.status == 2
    assert [word for word in named if word not in ran.err] == []


@pytest.mark.parametrize(
    ("traits", "lacks"),
    [
        ({"edges": "own"}, "must return edges"),
        ({"next_turn": "own"}, "must return keeps_turn"),
        ({"carries": "message"}, "needs a message_arg"),
        ({"answer": "tool"}, "must return answers for reception"),
    ],
)
def test_a_build_that_lacks_what_its_design_needs_is_an_error(cli, traits, lacks):
    ran = cli("check", "--driver", f"{command()} '{json.dumps({'graph': traits})}'", "--case", "handoff/one-child")
    assert ran.status != 0
    assert lacks in ran.out


def test_a_blank_reply_is_left_open_where_an_empty_one_is_an_error(tmp_path):
    team = {"kind": "agent", "name": "desk", "instructions": "You run the desk."}
    script = {"desk": [{"text": "\n"}]}
    case = {"format": 1, "description": "A blank reply.", "team": team, "turns": [{"user": "Hello?"}], "script": script}
    (tmp_path / "blank.json").write_text(json.dumps(case))
    (result,) = judge_cases("empty-reply-is-error", load_cases(tmp_path))
    assert (result.status, "white space alone" in result.reason) == ("skip", True)
