"""Each fault is caught by its rule, and no requirement is without one."""

import json

import pytest

from faults.judging import corpus, judge, judge_cases
from faults.variants import FAULTS
from handoff_conformance.plan.load import Case
from handoff_conformance.results.kinds import full_kind
from handoff_conformance.runner import turns
from handoff_conformance.spec.model import SPEC
from handoff_conformance.spec.requirements import REQUIREMENTS, SNAPSHOT
from stories import office


def is_declared(found):
    rule, _, kind = found.partition("/")
    if rule == SNAPSHOT:
        return True
    declared = {each.replace("<text>", text) for each in REQUIREMENTS[rule].findings for text in SPEC.finding_texts}
    return kind in declared or "<objection>" in declared


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_by_its_rule(name, monkeypatch):
    if name == "cancelled-turn-hangs":  # it would hang for any length of time
        monkeypatch.setattr(turns, "HUNG_SECONDS", 0.1)
    fault = FAULTS[name]
    result = judge(name, [fault.case], fault.provider, fault.stream, fault.repeat)[-1]
    findings = result.findings
    caught = [found for found in findings if full_kind(found) == fault.full_kind]
    assert caught, (result.status, result.reason, result.shown.logs, findings)
    assert fault.rule in result.checked
    assert [full_kind(found) for found in findings if not is_declared(full_kind(found))] == []
    is_exact = getattr(fault.variant, "exact", None) is None
    if REQUIREMENTS[fault.rule].only_warns(caught[0].kind, is_exact):
        assert caught[0].level == "warn"
        assert {found.rule for found in findings if found.level == "fail"} <= {SNAPSHOT, "history.rewrite"}
    else:
        assert (caught[0].level, result.status) == ("fail", "fail")


@pytest.mark.parametrize(
    ("name", "case_id"),
    [
        ("parallel-flag-without-tools", "delegation/one-worker"),  # the lead goes on without its worker
        ("unreadable-request", "handoff/conversations-at-once"),  # neither request can be matched to its turn
    ],
)
def test_what_follows_from_a_refusal_is_not_reported_too(name, case_id):
    (result,) = judge(name, [case_id])
    assert {found.rule for found in result.findings} == {"request.accepted"}


def test_what_follows_from_clashing_names_is_not_reported_too():
    (result,) = judge("colliding-names-merged", ["delegation/names-collide"])
    assert {found.rule for found in result.findings} == {"names.legal"}


def test_an_empty_value_at_the_end_of_the_instructions_must_be_rendered_too():
    data = json.loads(json.dumps(corpus()["flow/empty-value"].data).replace("[{{extras}}].", "{{extras}}"))
    (result,) = judge_cases("inputs-not-rendered", [Case.of("own", data)])
    assert [found.rule for found in result.findings] == ["flow.inputs-rendered"]


def test_each_requirement_has_a_case_and_a_fault():
    covered = {rule for case in corpus().values() for rule in case.document.covers}
    of_declarations = {"design.kept", "team.supported", "context.note-delivered"}  # which no case is about
    assert covered | of_declarations == {fault.rule for fault in FAULTS.values()} == set(REQUIREMENTS)


def test_when_is_a_text_that_the_request_must_hold():
    def rules_broken(when):
        data = office("Plan it.")
        data["script"]["writer"][0]["when"] = when
        (result,) = judge_cases("miniature", [Case.of("own", data | {"exact": False})])
        return [(found.rule, found.kind) for found in result.findings]

    assert rules_broken("Plan") == []
    assert rules_broken("Cost") == [("context.kept", "when-missing")]


def test_an_extra_request_stays_with_its_own_conversation():
    (result,) = judge("source-runs-again", ["swarm/conversations-at-once"])
    assert {found.rule for found in result.findings} == {"handoff.source-stops"}
