"""The commands that play no case need nothing from POSIX. The others say to use WSL."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from commands.builds import build, sending
from stories import Ran, lone, read, save


@pytest.fixture
def windows(tmp_path):
    def run(*args):
        python = [sys.executable, "-X", "warn_default_encoding", Path(__file__).with_name("without_posix.py")]
        ran = subprocess.run([*python, *args], cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in ran.stderr, ran.stderr
        return Ran(ran.returncode, ran.stdout, ran.stderr)

    return run


def test_init_writes_its_files(windows, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "acme"\nversion = "1"\n')
    assert windows("init").status == 0
    assert (tmp_path / "handoff-conformance.toml").exists()


def test_list_names_the_cases(windows):
    ran = windows("list")
    assert ran.status == 0
    assert "handoff/lone-answer" in ran.out


def test_lint_finds_a_fault(windows, tmp_path):
    body = {"model": "gpt-4.1", "messages": [{"role": "tool", "tool_call_id": "lost", "content": "x"}]}
    (tmp_path / "request.json").write_text(json.dumps(body))
    ran = windows("lint", "--provider", "openai-chat", "request.json")
    assert ran.status == 1
    assert "OC-result-orphan" in ran.out


def test_report_and_parity_read_and_update_what_was_recorded_elsewhere(cli, windows, tmp_path):
    cases = save(tmp_path / "cases", story=lone())
    for name, driver in (("ours", build()), ("theirs", sending("body['max_tokens'] = 200"))):
        files = "--baseline", tmp_path / name / "baseline.json", "--json", tmp_path / f"{name}.json"
        assert cli("check", "--driver", driver, "--cases", cases, *files, "--update-baseline").status == 0
    assert windows("report", "ours.json", "--html", "report.html", "--junit", "junit.xml").status == 0
    assert "story" in (tmp_path / "junit.xml").read_text()
    parity = "parity", "ours/snapshots", "theirs/snapshots"
    assert windows(*parity).status == 1
    assert windows(*parity, "--baseline", "parity.json", "--update-baseline").status == 0
    assert read(tmp_path / "parity.json")["entries"][0]["differences"][0]["path"] == "settings.max_tokens"


@pytest.mark.parametrize(
    "command",
    ["check", "explore", "snapshot --check", "serve handoff/lone-answer", "parity --driver one --driver other"],
)
def test_a_command_that_plays_cases_says_to_use_wsl(windows, command):
    ran = windows(*command.split())
    assert ran.status == 2
    assert "run this command in WSL" in ran.err
