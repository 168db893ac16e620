"""The requirements hold for tools that are no functions, and raise no false alarm there."""

import shlex
import sys
from pathlib import Path

import pytest

CASES = "approval/approved", "approval/one-of-two-rejected", "approval/tool-before-gated"


@pytest.fixture
def check(cli):
    def run(variant, *cases):
        driver = shlex.join([sys.executable, str(Path(__file__).with_name("shell_sdk.py")), variant])
        return cli("check", "--driver", driver, "--strict", *(f"--case={case}" for case in cases))

    return run


@pytest.mark.parametrize("variant", ["shell", "custom"])
def test_a_sound_sdk_passes(check, variant):
    ran = check(variant, *CASES)
    assert (ran.status, "3 passed" in ran.out) == (0, True)


def test_a_shell_may_tell_of_a_failure_by_its_exit_code_alone(check):
    assert check("shell", "handoff/lone-tool-raises").status == 0


@pytest.mark.parametrize(
    ("variant", "case", "requirement"),
    [
        ("runs-a-rejected-command", "approval/rejected", "approval.gated"),
        ("leaves-a-rejected-command-unanswered", "approval/rejected", "calls.answered"),
        ("hides-the-exit-code", "handoff/lone-tool-raises", "calls.failure-visible"),
        ("offers-no-shell", "approval/approved", "tools.offered"),
        ("undeclared-shell", "approval/approved", "tools.offered"),
        ("undeclared-custom", "approval/approved", "tools.described"),
    ],
)
def test_a_fault_is_found(check, variant, case, requirement):
    ran = check(variant, case)
    assert (ran.status, requirement in ran.out) == (1, True)
