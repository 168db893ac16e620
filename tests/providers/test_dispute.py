"""`check --dispute`, on a miniature SDK that sends `parallel_tool_calls` without tools."""

import shlex
import sys
from pathlib import Path

import pytest

from faults.judging import corpus
from stories import save

DRIVER = [sys.executable, "-S", str(Path(__file__).parents[1] / "faults/driver.py"), "parallel-flag-without-tools"]


@pytest.mark.parametrize(
    ("disputed", "status", "heading"),
    [("OC-message-name", 1, "FAIL request.accepted"), ("OC-parallel-no-tools", 0, "WARN request.undisputed")],
)
def test_only_the_disputed_rule_warns_and_the_finding_links_to_its_evidence(cli, tmp_path, disputed, status, heading):
    cases = save(tmp_path / "cases", own=corpus()["handoff/lone-answer"].data)  # a copy has no snapshot to differ from
    ran = cli("check", "--driver", shlex.join(DRIVER), "--cases", cases, "--no-stream", "--dispute", disputed)
    assert (ran.status, heading in ran.out) == (status, True)
    assert "[OC-parallel-no-tools] Evidence: https://github.com/openai/swarm/issues/30" in ran.out
