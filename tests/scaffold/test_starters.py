"""`init` with the starter drivers."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from handoff_conformance.scaffold import render
from stories import ROOT, lone, save

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


@pytest.mark.parametrize("language", ["python", pytest.param("typescript", marks=needs_node)])
def test_the_next_command_passes_and_nothing_is_overwritten(cli, tmp_path, monkeypatch, language):
    monkeypatch.chdir(tmp_path)
    _, *arguments = shlex.split(cli("init", "--language", language).out.splitlines()[-1])
    assert cli(*arguments).status == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    for path in files:
        path.write_text("# mine")
    assert cli("init", "--language", language).status == 0
    assert {path.read_text() for path in files} == {"# mine"}


@pytest.mark.parametrize(
    ("language", "driver", "kit", "program"),
    [
        ("python", "driver.py", "handoff_kit.py", "python"),
        ("typescript", "driver.mts", "handoff-kit.mjs", "--import tsx"),
    ],
)
@pytest.mark.parametrize("has_baseline", [True, False])
def test_an_upgrade_adds_the_kit_and_no_starter(cli, tmp_path, language, driver, kit, program, has_baseline):
    (folder := tmp_path / "conformance").mkdir()
    for name in [driver, "baseline.json"][: 1 + has_baseline]:
        (folder / name).write_text("{}")
    said = cli("init", "--language", language, tmp_path).out
    assert [word for word in ("starter", "delete") if word in said] == []
    assert said.endswith("check\n" if has_baseline else "check --update-baseline\n")
    assert ((folder / kit).exists(), (folder / "baseline.json").exists()) == (True, has_baseline)
    assert [path.name for path in folder.glob("driver.*")] == [driver]
    assert program in (tmp_path / "handoff-conformance.toml").read_text()


def test_the_rerun_command_of_a_case_named_like_an_option_parses(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", "--language", "python")
    driver = tmp_path / "conformance/driver.py"
    driver.write_text(driver.read_text().replace('kit.text_of(turn["user"])', '"Something else."'))
    failed = cli("check", "--cases", save(tmp_path / "cases", **{"-x": lone()}))
    assert cli(*shlex.split(re.search("rerun: handoff-conformance (.*)", failed.out)[1])).status == 1


def test_a_driver_in_any_language_gets_the_options_and_the_workflow(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = shlex.join(["env", 'NOTE=é "\\', sys.executable, str(ROOT / "drivers/python/starter_driver.py")])
    _, *arguments = shlex.split(cli("init", "--driver", command).out.splitlines()[-1])
    assert [path.name for path in (tmp_path / "conformance").iterdir()] == [".gitignore"]
    assert "# Add the steps" in (tmp_path / ".github/workflows/handoff-conformance.yml").read_text()
    assert cli(*arguments, "--case", "handoff/lone-answer").status == 0
    assert "does not name this driver" in cli("init", "--driver", "./another").out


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
    monkeypatch.setattr(type(render.distribution("handoff-conformance")), "read_text", lambda *_: origin)
    cli("init", "--language", "python", tmp_path)
    assert f"pipx install {pinned}\n" in (tmp_path / ".github/workflows/handoff-conformance.yml").read_text()


def test_a_closed_pipe_leaves_no_file_unwritten(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    init = sys.executable, "-u", "-m", "handoff_conformance", "init", "--language", "python"
    subprocess.run(init, cwd=tmp_path, stdout=writer)
    os.close(writer)
    assert (tmp_path / "handoff-conformance.toml").exists()
