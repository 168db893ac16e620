"""The steps of the workflow from `init --parity`, run between two local repositories."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from faults.variants import command

GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]


def git(folder, *words):
    subprocess.run([*GIT, *map(str, words)], cwd=folder, check=True, capture_output=True)


def commit(folder):
    for words in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message", "Update"]):
        git(folder, *words)


def check_out(ours, workspace, inputs, branch):
    source = ours.with_name(inputs.get("repository", f"acme/{ours.name}").removeprefix("acme/"))
    ref = inputs.get("ref", "main" if "repository" in inputs else branch).replace("${{ github.head_ref }}", branch)
    git(ours, "clone", "--branch", ref, source, target := workspace / inputs.get("path", ""))
    if pattern := inputs.get("sparse-checkout"):
        git(target, "sparse-checkout", "set", "--no-cone", pattern)


def run_workflow(ours, workspace, branch="main"):
    """As GitHub would, with a sibling folder for each repository. Any branch but main is a pull request's."""
    workflow = yaml.safe_load((ours / ".github/workflows/handoff-parity.yml").read_text())
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    succeeded = set()
    for step in workflow["jobs"]["parity"]["steps"]:
        conditions = {
            None: True,
            "github.event_name == 'pull_request'": branch != "main",
            "steps.same-branch.outcome != 'success'": "same-branch" not in succeeded,
        }
        if not conditions[step.get("if")]:
            continue
        if step.get("uses", "").startswith("actions/checkout@"):
            with suppress(*[subprocess.CalledProcessError] * step.get("continue-on-error", False)):
                check_out(ours, workspace, step.get("with", {}), branch)
                succeeded.add(step.get("id"))
        elif not step["run"].startswith("pipx install"):  # the runner is installed already
            shell = ["bash", "-e", "-c", step["run"]]
            done = subprocess.run(shell, cwd=workspace, env=environment, capture_output=True, text=True)
    return done


def change_the_model(folder):
    for path in (folder / "conformance/snapshots").rglob("*.*"):
        path.write_text(path.read_text().replace("gpt-4.1", "another-model"))
    commit(folder)


@pytest.fixture
def repositories(cli, tmp_path, monkeypatch):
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
    return ours, theirs


def test_the_workflow_passes_until_the_other_repository_drifts(repositories, tmp_path):
    ours, theirs = repositories
    done = run_workflow(ours, tmp_path / "first")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [path.name for path in (tmp_path / "first/other-repository").glob("[!.]*/*")] == ["snapshots"]

    change_the_model(theirs)
    done = run_workflow(ours, tmp_path / "second")
    assert (done.returncode, "another-model" in done.stdout) == (1, True), done.stdout + done.stderr


def test_a_change_lands_in_both_repositories_from_branches_of_one_name(repositories, tmp_path):
    ours, statuses = repositories[0], []
    for number, folder in enumerate(repositories):
        git(folder, "switch", "--create", "new-model")
        change_the_model(folder)
        statuses.append(run_workflow(ours, tmp_path / f"pull-request-{number}", "new-model").returncode)
    git(ours, "switch", "--create", "unrelated", "main")
    assert [*statuses, run_workflow(ours, tmp_path / "unrelated", "unrelated").returncode] == [1, 0, 0]
