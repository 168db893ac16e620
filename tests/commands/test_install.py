"""`init`, and the package as it is installed outside the checkout."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
import uv

from handoff_conformance import __version__
from handoff_conformance.cli import init
from handoff_conformance.spec.model import SPEC
from stories import ROOT

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


@pytest.mark.parametrize("language", ["python", pytest.param("typescript", marks=needs_node)])
def test_the_next_command_passes_and_nothing_is_overwritten(cli, tmp_path, monkeypatch, language):
    monkeypatch.chdir(tmp_path)
    _, *arguments = shlex.split(cli("init", "--language", language).out.splitlines()[-1])
    assert cli(*arguments).status == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    for path in files:
        path.write_text("mine")
    cli("init", "--language", language)
    assert [path.read_text() for path in files] == ["mine"] * 4


@pytest.mark.parametrize(
    ("origin", "pinned"),
    [
        (
            '{"url": "https://example.com/h.git", "vcs_info": {"commit_id": "abc1"}}',
            "git+https://example.com/h.git@abc1",
        ),
        (
            '{"url": "https://me:secret@example.com/h.git", "vcs_info": {"commit_id": "abc1"}}',
            "git+REPOSITORY-URL@COMMIT",
        ),
        ('{"url": "file:///home/me/h.whl"}', "git+REPOSITORY-URL@COMMIT"),
    ],
)
def test_the_workflow_pins_the_source_that_ci_can_reach(cli, tmp_path, monkeypatch, origin, pinned):
    monkeypatch.setattr(type(init.distribution("handoff-conformance")), "read_text", lambda *_: origin)
    cli("init", "--language", "python", tmp_path)
    assert f"pipx install {pinned}\n" in (tmp_path / ".github/workflows/handoff-conformance.yml").read_text()


@needs_node
def test_a_wheel_with_no_extra_judges_a_typescript_driver_from_another_folder(tmp_path):
    def run(*words):
        environment = {name: value for name, value in os.environ.items() if name != "UV_COMPILE_BYTECODE"}
        return subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)

    tool, python = uv.find_uv_bin(), tmp_path / "env" / "bin" / "python"
    run(tool, "build", "--wheel", "--out-dir", "dist", ROOT).check_returncode()
    run(tool, "venv", "--python", sys.executable, "env").check_returncode()
    run(tool, "pip", "install", "--python", python, *tmp_path.glob("dist/*.whl")).check_returncode()
    command = python.with_name("handoff-conformance")

    assert run(command, "--version").stdout == f"handoff-conformance {__version__} (spec {SPEC.version})\n"
    run(command, "init", "--language", "typescript")
    driver = tmp_path / "conformance" / "driver.mjs"
    driver.write_text(driver.read_text().replace("exact: []", 'exact: ["agent"]'))  # so the bundled snapshots count
    assert run(command, "check", "--driver", "node conformance/driver.mjs").returncode == 0
    assert "handoff-conformance[reference]" in run(command, "check").stderr
    assert "--snapshots DIR" in run(command, "snapshot", "--driver", "node conformance/driver.mjs").stderr
