"""What reports say of a design that is not declared."""

import ast
import json

import pytest

from handoff_conformance.reports import phrases
from reports.samples import finding, hello, result, run, saved, typed

CLEAN = [result(f"clean/{number}") for number in range(9)]


def hinting(*hints, racy=False, **more):
    findings = (
        finding("run.output", "wrong", hint=dict(zip(("kind", "trait", "value"), hint, strict=True)), **more)
        for hint in hints
    )
    return [result(f"case/{number}", "fail", each, racy=racy) for number, each in enumerate(findings)]


def hints(results, **driver):
    return phrases.hints(*typed(run(*CLEAN, *results, driver=hello(**driver))))


CLOSING = "swarm", "after_transfer", "closing-call"


def test_a_hint_comes_once_and_first_and_the_check_still_fails(cli, tmp_path):
    ran = cli("report", *saved(tmp_path, run(*hinting(*[CLOSING] * 5, ("graph", *CLOSING[1:])))))
    assert ran.status == 1
    assert ran.out.startswith("HINT If a closing call is by design, declare")
    assert ran.out.count("is by design") == 1


@pytest.mark.parametrize(
    ("values", "merged"),
    [
        ([("next_turn", "entry"), ("next_turn", "active")], {"next_turn": "own"}),
        ([("carries", "text"), ("carries", "text"), ("carries", "message")], {"carries": "message"}),
    ],
)
def test_values_are_merged(values, merged):
    line = hints(hinting(*(("swarm", *value) for value in values)), language="typescript")[-1]
    assert line.endswith(f"design: {json.dumps({'swarm': merged})},")


def test_a_worker_that_sees_the_conversation_is_not_also_said_to_remember():
    sees, remembers = ("manager", "worker_sees", "conversation"), ("manager", "worker_memory", "kept")
    assert "worker_memory" in hints(hinting(remembers, remembers))[-1]
    assert hints(hinting(sees, sees, remembers, remembers))[-1].endswith('{"worker_sees": "conversation"}},')


def test_kinds_may_differ_in_one_trait():
    line = hints(hinting(("graph", "next_turn", "active"), ("swarm", "next_turn", "entry")))[-1]
    assert line.endswith('design={"graph": {"next_turn": "active"}, "swarm": {"next_turn": "entry"}},')


def test_the_line_is_whole_and_in_the_language_of_the_driver():
    line = hints(hinting(*[("swarm", "parallel_calls", False)] * 2), design={"graph": {"winner": "last"}})[-1]
    declared = ast.literal_eval(line.partition("design=")[2].removesuffix(","))
    assert declared == {"graph": {"winner": "last"}, "swarm": {"parallel_calls": False}}


def test_a_stray_finding_a_known_one_and_a_race_give_none():
    assert hints(hinting(CLOSING)) == []
    assert hints(hinting(CLOSING, CLOSING, known="A bug.")) == []
    assert hints(hinting(CLOSING, CLOSING, racy=True)) == []


def test_what_is_declared_is_shown(cli, tmp_path):
    ran = cli("report", *saved(tmp_path, run(*CLEAN, driver=hello(design={"graph": {"winner": "last"}}))))
    assert 'Declared design: graph: winner "last".' in ran.out
