"""A hint is given only once a replay has shown that its design explains a failure and breaks no passing case."""

import pytest

from faults.judging import PATIENCE, corpus
from faults.registry import command
from handoff_conformance.reports import phrases
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.suite import run_suite


def check(name, *case_ids):
    settings = Settings(command(name), PATIENCE, jobs=1, hints=True)
    return run_suite([corpus()[case_id] for case_id in case_ids], settings, rerun="")


def test_one_case_is_enough_and_the_hint_says_what_users_lose():
    hint, how = phrases.hints(check("turns-start-afresh-undeclared", "swarm/next-turn-stays", "swarm/one-hand-off"))
    assert 'declare earlier_turns "dropped"' in hint
    assert "forget the whole conversation" in hint
    assert "a bug unless" in how


def test_a_trait_that_shows_only_under_another_is_found_too():
    results = check("closing-call-and-text-undeclared", "swarm/tool-loops-on-both-sides")
    assert {hint.trait for hint in results.results[0].run.hints} == {"after_transfer", "carries"}


@pytest.mark.parametrize(
    ("name", "failing", "other"),
    [
        ("dead-ends-give-up-the-turn-undeclared", "swarm/next-turn-at-dead-end", "swarm/next-turn-stays"),  # it breaks
        ("every-team-forgets", "swarm/next-turn-stays", "handoff/lone-later-turns"),  # no trait explains a lone agent
    ],
)
def test_another_case_can_disprove_a_guess(name, failing, other):
    assert phrases.hints(check(name, failing))
    assert phrases.hints(check(name, failing, other)) == []


def test_a_guess_that_does_not_explain_its_own_case_gives_no_hint():
    results = check("earlier-user-texts-lost", "swarm/next-turn-stays")
    assert "earlier_turns" in {found.hint.trait for found in results.results[0].findings if found.hint}
    assert phrases.hints(results) == []


def test_a_green_check_replays_nothing(monkeypatch):
    played, play = [], CaseRunner.play
    monkeypatch.setattr(CaseRunner, "play", lambda *args: played.append(args) or play(*args))
    check("miniature", "swarm/next-turn-stays")
    assert len(played) == 1


def test_no_design_explains_a_result_that_is_missing_because_its_tool_never_ran():
    assert phrases.hints(check("tool-skipped-beside-transfer", "handoff/tool-then-transfer")) == []
