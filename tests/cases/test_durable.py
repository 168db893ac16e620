"""Planning restarts, long runs and malformed calls."""

import json

import pytest

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.plan.load import load_cases
from handoff_conformance.plan.spelling import spell
from handoff_conformance.protocol.model import Built, TargetCall
from planning import plan


def bundled(case_id):
    (case,) = load_cases(None, [case_id])
    return json.loads(json.dumps(case.data))


def test_a_first_turn_has_no_state_to_start_from():
    data = bundled("stored/graph")
    data["turns"][0]["restart"] = True
    with pytest.raises(DocumentError, match=r"turns\[0\].restart.*never pauses"):
        plan(data)


def test_a_restart_needs_stored_history_only_without_a_pause():
    features = [plan(bundled(case)).features for case in ("stored/lone", "approval/saved-between-turns")]
    assert [each & {"stored-history", "saved-state"} for each in features] == [{"stored-history"}, {"saved-state"}]


@pytest.mark.parametrize(("model_calls", "is_long"), [(10, False), (11, True)])
def test_a_turn_of_over_ten_model_calls_is_a_long_run(model_calls, is_long):
    data = bundled("long/lone")
    data["script"]["auditor"] = data["script"]["auditor"][-model_calls:]
    assert ("long-runs" in plan(data).features) == is_long


def test_a_malformed_call_must_be_made_again():
    data = bundled("malformed/graph-not-json")
    data["script"] = {"triage": [data["script"]["triage"][0], {"text": "I give up."}]}
    with pytest.raises(DocumentError, match="makes just that call again"):
        plan(data)


def test_an_accepted_call_is_not_made_again():
    made = plan(bundled("malformed/graph-not-json"))
    assert [step.agent for step in made.steps] == ["triage", "triage", "refunds"]
    assert [step.agent for step in made.if_accepted.steps] == ["triage", "refunds"]


@pytest.mark.parametrize(
    ("flaw", "args"),
    [
        ("not-json", "{'to': 'writer', 'input': 'Think up a slogan.'}"),
        ("missing-argument", {}),
        ("task-as-object", {"to": "writer", "input": {"goal": "Think up a slogan."}}),
        ("name-in-list", {"to": ["writer"], "input": "Think up a slogan."}),
        ("name-in-other-case", {"to": "WRITER", "input": "Think up a slogan."}),
    ],
)
def test_the_flaw_goes_into_the_sdks_own_call(flaw, args):
    built = Built(calls={"director": {"writer": TargetCall(name="ask", args={"to": "writer"}, task_arg="input")}})
    call = spell(built, plan(bundled(f"malformed/delegation-{flaw}")).actions[0], ())
    assert (call["name"], call["args"]) == ("ask", args)
