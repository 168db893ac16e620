"""A client that drops calls is one cause, whatever goes wrong next."""

from faults.judging import judge
from handoff_conformance.results.causes import causes

CASES = [
    "delegation/two-tasks-one-worker",
    "handoff/lone-parallel-calls",
    "handoff/tool-then-transfer",
    "handoff/two-transfers",
]


def failing(name, cases=CASES):
    return [cause for cause in causes(judge(name, cases)) if cause.level == "fail"]


def test_it_is_one_cause_under_the_requirement_that_most_of_its_cases_break():
    (cause,) = failing("only-last-call-read")
    assert sorted(cause.cases) == CASES
    assert (cause.requirement, sorted(cause.other_requirements)) == (
        "tools.run-once",
        ["delegation.fan-out", "handoff.first-wins"],
    )


def test_it_is_not_assumed_where_no_run_shows_a_dropped_call():
    assert len(failing("only-last-call-read", CASES[2:])) == 2
