"""Which findings of a generated case a baseline explains."""

import pytest
from msgspec import convert

from commands.builds import sending
from handoff_conformance.baseline.model import Entry
from handoff_conformance.explore.known import KnownCauses
from handoff_conformance.results.model import Finding, Result
from reports.browser import played_as, request
from reports.samples import result


def finding(full_kind, request, level="fail"):
    rule, kind = full_kind.split("/")
    return Finding(rule=rule, kind=kind, level=level, message="", request=request)


def unexplained(kinds, findings):
    """In a run whose eighth request is not in the script."""
    requests = [request("desk", "unscripted" if index == 7 else "resume") for index in range(10)]
    run = convert(result("any", transcript=played_as(*requests)), Result).with_only(findings)
    return KnownCauses([Entry(reason="Known.", kinds=kinds)]).unexplained(run, run)


KNOWN = ["delegation.reply/answer-missing", "request.accepted/call-unanswered", "run.output/called-after-answer"]
EARLY = finding("delegation.fan-out/lead-too-early", 3)
UNANSWERED = finding("calls.answered/call-unanswered", 1)
STOP = finding("tools.error-answered/stops-at-unknown-call", 1, "warn")
BEFORE, AFTER = (finding("tools.run-once/tool-never-ran", request) for request in (0, 2))
REFUSED = finding("request.accepted/call-unanswered", 1)
BLANK = finding("delegation.worker-failure/blank-task-runs", 7, "warn")


@pytest.mark.parametrize(
    ("findings", "new"),
    [
        ([EARLY], [EARLY]),
        ([EARLY, finding("delegation.reply/answer-missing", 6)], []),
        ([UNANSWERED, REFUSED], [UNANSWERED, REFUSED]),  # many faults end in the same refusal
        ([STOP, AFTER], [STOP]),
        ([BEFORE, STOP], [BEFORE, STOP]),
        ([BEFORE, BLANK, finding("delegation.fan-out/wrong-agent", 8)], [BEFORE, BLANK]),
    ],
)
def test_only_findings_that_are_linked_to_a_known_fault_or_come_off_script_are_passed_over(findings, new):
    assert unexplained(KNOWN, findings) == new


@pytest.mark.parametrize(
    ("listed", "found", "at", "is_known"),
    [
        ("calls.answered/call-unanswered", "calls.answered/unknown-call-unanswered", 1, True),
        ("run.turns/user-repeated", "run.restored/user-repeated", 1, True),
        ("request.accepted/text-blank", "request.accepted/AN-content-empty", 1, True),
        ("request.accepted/text-blank", "request.accepted/AN-block-type", 1, False),
        ("delegation.reply/answer-missing", "tools.result-delivered/result-missing", 1, False),
        ("tools.run-once", "run.output/", 1, False),  # format 1 listed whole requirements
        ("approval.resumes/wrong-agent", "delegation.fan-out/wrong-agent", 7, False),
    ],
)
def test_a_fault_is_known_in_another_kind_of_team(listed, found, at, is_known):
    assert (unexplained([listed], [finding(found, at)]) == []) == is_known


def raising(error):
    """Raises before any request that has a result, so the finding's kind depends on the call."""
    return sending(f"if body['messages'][-1]['role'] == 'tool' and 'Error' not in str(body): raise {error}")


def test_a_known_exception_is_passed_over_wherever_it_stops_a_run_and_another_is_not(cli, tmp_path):
    baseline, known = tmp_path / "baseline.json", raising("TypeError(f'cannot send {uuid.uuid4()}')")
    cli("check", "--driver", known, "--case", "handoff/lone-tool-loop", "--baseline", baseline, "--update-baseline")

    def explore(driver):
        search = "explore", "--seed", 1, "--examples", 6, "--out", tmp_path / "found"
        return cli(*search, "--driver", driver, "--baseline", baseline)

    ran = explore(known)
    assert ran.status == 0, ran.out
    assert "handoff.target-runs/target-never-called" in ran.out
    assert explore(raising("KeyError('content')")).status == 1
