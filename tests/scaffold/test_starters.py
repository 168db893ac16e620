"""`init` with the starter drivers."""

import shlex
import shutil

import pytest

from handoff_conformance.scaffold import workflow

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
    monkeypatch.setattr(type(workflow.distribution("handoff-conformance")), "read_text", lambda *_: origin)
    cli("init", "--language", "python", tmp_path)
    assert f"pipx install {pinned}\n" in (tmp_path / ".github/workflows/handoff-conformance.yml").read_text()
