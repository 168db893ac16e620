"""The steps of the workflow from `init --parity`, run between two local repositories."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import yaml

from faults.variants import command

GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]


def git(folder, *words):
    subprocess.run([*GIT, *map(str, words)], cwd=folder, check=True, capture_output=True)


def commit(folder):
    for words in (["init"], ["add", "."], ["commit", "--message", "Update"]):
        git(folder, *words)


def run_workflow(ours, workspace):
    """As GitHub would, with a sibling folder in place of each repository. Returns the last step."""
    workflow = yaml.safe_load((ours / ".github/workflows/handoff-parity.yml").read_text())
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for step in workflow["jobs"]["parity"]["steps"]:
        if step.get("uses", "").startswith("actions/checkout@"):
            inputs = step.get("with", {})
            source = ours.with_name(inputs.get("repository", f"acme/{ours.name}").removeprefix("acme/"))
            git(ours, "clone", source, target := workspace / inputs.get("path", ""))
            if pattern := inputs.get("sparse-checkout"):
                git(target, "sparse-checkout", "set", "--no-cone", pattern)
        elif not step["run"].startswith("pipx install"):  # the runner is installed already
            shell = ["bash", "-e", "-c", step["run"]]
            done = subprocess.run(shell, cwd=workspace, env=environment, capture_output=True, text=True)
    return done


def test_it_passes_until_the_other_repository_drifts(cli, tmp_path, monkeypatch):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    record = ("check", "--update-baseline", "--case", "handoff/lone-tool-loop", "--no-stream")
    for folder in (theirs, ours):
        cli("init", "--driver", command(), folder)
        monkeypatch.chdir(folder)
        assert cli(*record).status == 0
    _, *advised = shlex.split(cli("init", "--parity", "acme/theirs").out.splitlines()[-1])
    assert cli(*advised).status == 0
    for folder in (theirs, ours):
        (folder / "handoff-conformance.toml").write_text('driver = "no-sdk-is-installed"')
        commit(folder)

    done = run_workflow(ours, tmp_path / "first")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [path.name for path in (tmp_path / "first/other-repository").glob("[!.]*/*")] == ["snapshots"]

    for path in (theirs / "conformance/snapshots").rglob("*.*"):
        path.write_text(path.read_text().replace("gpt-4.1", "another-model"))
    commit(theirs)
    done = run_workflow(ours, tmp_path / "second")
    assert (done.returncode, "another-model" in done.stdout) == (1, True), done.stdout + done.stderr
