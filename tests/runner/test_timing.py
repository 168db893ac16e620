"""Calls that come late or side by side."""

import shlex
import signal
import sys
from pathlib import Path

import pytest

from handoff_conformance.plan.load import load_cases
from handoff_conformance.runner import job
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.suite import run_suite


def command(variant):
    return shlex.join([sys.executable, "-S", str(Path(__file__).with_name("timed.py")), variant])


def judge(variant, *cases, progress=None, **options):
    settings = Settings(command(variant), 600, jobs=1, **options)
    return run_suite(load_cases(None, list(cases)), settings, "", progress).results


def kinds(result):
    return {f"{finding.rule} {finding.kind}" for finding in result.findings}


LATE = {
    "recovery/cancel-at-model": {"cancel.stops tool-after-cancel", "cancel.stops called-after-cancel"},
    "recovery/cancel-in-tool": {"cancel.stops called-after-cancel"},
    "recovery/cancel-in-workers-tool": {"cancel.stops called-after-cancel"},
    "recovery/cancel-one-of-two": {"cancel.stops called-after-cancel"},
}


def test_a_call_after_the_case_is_charged_to_the_cancelled_turn():
    assert {result.case: kinds(result) for result in judge("PretendsToCancel", *LATE)} == LATE


def test_a_call_during_the_next_turn_is_charged_to_the_cancelled_one_and_takes_no_reply(monkeypatch):
    monkeypatch.setattr(job, "LATE_CALL_SECONDS", 0)
    for result in judge("PretendsUntilTheNextTurn", "recovery/cancel-in-tool", "recovery/cancel-in-worker"):
        assert "cancel.stops called-after-cancel" in kinds(result)
        assert {finding.rule for finding in result.findings} == {"cancel.stops"}
        assert result.transcript["outputs"][1]


def test_an_error_from_cancel_is_shown_and_the_sdk_is_not_blamed():
    (result,) = judge("CancelRaises", "recovery/cancel-in-tool")
    assert (result.status, result.findings) == ("error", [])
    assert "cancel failed" in result.reason and "no such run" in result.reason


def test_ctrl_c_reaches_the_caller_with_the_finished_results():
    with pytest.raises(KeyboardInterrupt) as interrupted:
        judge("Interruptible", "handoff/lone-*", progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert interrupted.value.results.results and not interrupted.value.results.complete
