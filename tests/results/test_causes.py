"""What stands under what, and what is one cause across cases."""

import pytest

from handoff_conformance.results.causes import causes
from reports.browser import played_as, request
from reports.samples import finding, result, run, typed


def found(full_kind, request=1, **more):
    rule, kind = full_kind.split("/")
    return finding(rule, "wrong", kind=kind, request=request, **more)


def firsts(*results):
    return sorted(cause.full_kind for cause in causes(typed(run(*results))[0].results))


LOST, REFUSED = "calls.answered/call-unanswered", "request.accepted/OC-call-unanswered"
TWICE = "context.own-instructions/instructions-repeated"


def test_a_refusal_and_the_failed_turn_stand_under_what_led_to_them():
    assert firsts(result("a", "fail", found(LOST), found(REFUSED), found("run.output/turn-fails", None))) == [LOST]


def test_a_fault_in_every_request_hides_no_other():
    assert firsts(result("a", "fail", found(TWICE, 0), found(LOST), found(REFUSED))) == [LOST, TWICE]


def test_a_warning_explains_no_failure():
    leak = "context.no-foreign-reasoning/reasoning-leaked"
    assert firsts(result("a", "fail", found(leak, level="warn"), found(LOST))) == [LOST, leak]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (REFUSED, "request.accepted/BR-call-unanswered"),
        (LOST, "calls.answered/loser-unanswered"),
        ("graph.tool-name/other-tool-name", "delegation.tool/other-tool-name"),
    ],
)
def test_one_slip_is_one_cause_on_any_provider_and_in_any_team(one, other):
    assert len(firsts(result("a", "fail", found(one)), result("b", "fail", found(other)))) == 1


def test_a_race_is_one_cause_however_it_ends():
    race = "run.deterministic/runs-differ"
    one = result("a", "fail", found(LOST, shown_in=3), found(race, None), racy=True)
    other = result("b", "fail", found("handoff.first-wins/loser-runs", shown_in=1), found(race, None), racy=True)
    assert len(firsts(one, other)) == 1


def test_a_skipped_approval_follows_from_no_other_fault():
    repeated, unapproved = "context.kept/user-repeated", "approval.gated/ran-unapproved"
    assert firsts(result("a", "fail", found(repeated, 0), found(unapproved))) == [unapproved, repeated]


MISSING, FAILED = "tools.result-delivered/result-missing", "run.output/turn-fails"


def lost_in(case, via="resume", *more, told=""):
    last = request("desk", via, messages=[{"role": "tool", "content": told, "call_id": "call_1"}])
    transcript = played_as(request("desk", "start"), last)
    return result(case, "fail", found(MISSING), *more, transcript=transcript)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (lost_in("a", "handoff"), lost_in("b", "handoff"), 1),
        (lost_in("a", "handoff"), lost_in("b", "delegation"), 2),
        (lost_in("a", "handoff"), lost_in("b"), 2),
        (lost_in("a", "resume", found(REFUSED)), lost_in("b", "resume", found("request.accepted/OC-tool-name")), 2),
        (lost_in("a", told="TypeError: self"), lost_in("b", told="That call was made before."), 2),
        (lost_in("a", told="TypeError: self"), lost_in("b", told="TypeError: config"), 1),
    ],
)
def test_one_kind_of_finding_is_split_by_activity_rule_and_what_the_model_is_told(one, other, expected):
    assert firsts(one, other).count(MISSING) == expected


@pytest.mark.parametrize(("error", "expected"), [("KeyError: 'sales'", 1), ("TypeError: not iterable", 2)])
def test_failed_turns_are_split_by_their_exception(error, expected):
    errors = {"a": "KeyError: 'refunds'", "b": error}
    failed = (result(case, "fail", found(FAILED, None), errors=[each]) for case, each in errors.items())
    assert len(firsts(*failed)) == expected
