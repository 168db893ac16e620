"""What reports say of a design that is not declared."""

import ast

from handoff_conformance.reports import phrases
from reports.samples import finding, hello, result, run, saved, typed

CLEAN = [result(f"clean/{number}") for number in range(9)]


def hinting(*hints, status="fail"):
    named = (dict(zip(("kind", "trait", "value"), hint, strict=True)) for hint in hints)
    return [result(f"case/{n}", status, finding("run.output", "wrong"), hints=[hint]) for n, hint in enumerate(named)]


def hints(results, **driver):
    return phrases.hints(*typed(run(*CLEAN, *results, driver=hello(**driver))))


CLOSING = "swarm", "after_transfer", "closing-call"


def test_a_hint_comes_once_after_its_failure_and_the_check_still_fails(cli, tmp_path):
    ran = cli("report", *saved(tmp_path, run(*hinting(*[CLOSING] * 5, ("graph", *CLOSING[1:])))))
    assert ran.status == 1
    assert ran.out.split("\n\n")[1].startswith("HINT If a closing call is by design, declare")
    assert ran.out.count("is by design") == 1


def test_kinds_may_differ_in_one_trait():
    line = hints(hinting(("graph", "next_turn", "active"), ("swarm", "next_turn", "entry")))[-1]
    assert line.endswith('design={"graph": {"next_turn": "active"}, "swarm": {"next_turn": "entry"}},')


def test_the_line_is_whole_and_in_the_language_of_the_driver():
    line = hints(hinting(*[("swarm", "parallel_calls", False)] * 2), design={"graph": {"winner": "last"}})[-1]
    declared = ast.literal_eval(line.partition("design=")[2].removesuffix(","))
    assert declared == {"graph": {"winner": "last"}, "swarm": {"parallel_calls": False}}


def test_an_untested_guess_and_a_known_failure_give_none():
    guess = dict(zip(("kind", "trait", "value"), CLOSING, strict=True))
    assert hints([result("case", "fail", finding("run.output", "wrong", hint=guess))]) == []
    assert hints(hinting(CLOSING, status="known")) == []


def test_what_is_declared_is_shown(cli, tmp_path):
    ran = cli("report", *saved(tmp_path, run(*CLEAN, driver=hello(design={"graph": {"winner": "last"}}))))
    assert 'Declared design: graph: winner "last".' in ran.out
