"""The workflow that `init` writes follows the repository's own tools."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
import yaml

from handoff_conformance.cli.arguments import parsers
from handoff_conformance.scaffold.model import LANGUAGES
from handoff_conformance.scaffold.render import FILL_IN
from handoff_conformance.scaffold.shipped import sdks


def workflow(root):
    return yaml.safe_load((root / ".github/workflows/handoff-conformance.yml").read_text())


@pytest.fixture
def init(cli, tmp_path):
    """Runs `init` on a repository of these files, and gives each step's commands or inputs by its name."""

    def run(files, *options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        ran = cli("init", *options, tmp_path)
        assert ran.status == 0, ran.err
        steps = workflow(tmp_path)["jobs"]["check"]["steps"]
        return {
            step.get("name") or step["uses"]: step.get("with") or step.get("run", "").splitlines() for step in steps
        }

    return run


@pytest.mark.parametrize(
    ("files", "install", "program"),
    [
        ({"package.json": {}}, ["npm install"], "node"),
        ({"package.json": "\ufeff{}\r\n", "package-lock.json": {}}, ["npm ci"], "node"),
        (
            {"package.json": {"scripts": {"build": "tsc"}}, "yarn.lock": "# yarn lockfile v1"},
            ["corepack enable", "yarn install --frozen-lockfile", "yarn run build"],
            "node",
        ),
        (
            {"package.json": {}, "yarn.lock": "__metadata:\n  version: 8"},
            ["corepack enable", "yarn install --immutable"],
            "yarn node",
        ),
        (
            {"package.json": {}, "pnpm-lock.yaml": "lockfileVersion: '6.0'"},
            ["npm install --global pnpm@8", "pnpm install --frozen-lockfile"],
            "node",
        ),
        (
            {"package.json": {"packageManager": "pnpm@10.1.0"}, "pnpm-lock.yaml": "", "package-lock.json": {}},
            ["corepack enable", "pnpm install --frozen-lockfile"],
            "node",
        ),
        (
            {"package.json": {"packageManager": "bun@1.3.0", "scripts": {"build": "tsc"}}, "bun.lock": ""},
            ["npm install --global bun@1.3.0", "bun install --frozen-lockfile", "bun run build"],
            "node",
        ),
        (
            {"pyproject.toml": "", "uv.lock": ""},
            ["pipx install uv", "uv sync --locked --inexact --all-packages"],
            ".venv/bin/",
        ),
        (
            {"pyproject.toml": "", "pdm.lock": ""},
            ["pipx install pdm", "pdm sync", "pdm run python -m ensurepip"],
            "pdm run python",
        ),
        ({"pyproject.toml": "", "poetry.lock": ""}, ["pipx install poetry", "poetry install"], "poetry run python"),
        ({"pyproject.toml": "[project]\nname = 'sdk'"}, ["pip install -e ."], "python"),
        ({"pyproject.toml": "[tool.ruff]", "requirements.txt": ""}, ["pip install -r requirements.txt"], "python"),
    ],
)
def test_the_sdk_is_installed_as_its_lock_file_says(init, tmp_path, files, install, program):
    steps = init(files)
    assert steps["Install the SDK"] == install
    assert steps["Check the SDK"] == ["handoff-conformance check"]
    assert tomllib.loads((tmp_path / "handoff-conformance.toml").read_text())["driver"].startswith(program)
    assert "Install what the driver needs" not in steps


@pytest.mark.parametrize(
    ("files", "inputs"),
    [
        ({".python-version": "3.13", "setup.py": ""}, {"python-version-file": ".python-version"}),
        ({"pyproject.toml": "project.requires-python = '>=3.13'"}, {"python-version-file": "pyproject.toml"}),
        ({"setup.py": ""}, {"python-version": f"3.{sys.version_info.minor}"}),
        ({"package.json": {}, ".nvmrc": "22"}, {"node-version-file": ".nvmrc"}),
        ({"package.json": {"engines": {"node": "22"}}}, {"node-version-file": "package.json"}),
        ({"package.json": {"packageManager": "npm@11.0.0"}}, {"package-manager-cache": "false"}),
    ],
)
@pytest.mark.parametrize("options", [(), ("--driver", "./driver")])
def test_python_and_node_have_the_repositorys_versions(init, files, inputs, options):
    (step,) = (step for name, step in init(files, *options).items() if name.startswith("actions/setup-"))
    assert inputs.items() <= step.items()


@pytest.mark.parametrize(
    ("commands", "branch"),
    [
        ([], "main"),
        (["init -b trunk"], "trunk"),
        (["init -b master", "commit --allow-empty -m First", "switch -c feature"], "master"),
        (["init -b main", "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/2"], "release/2"),
    ],
)
def test_it_runs_on_the_default_branch(init, tmp_path, commands, branch):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in commands:
        subprocess.run([*git, *command.split()], cwd=tmp_path, check=True, capture_output=True)
    init({"setup.py": ""})
    assert workflow(tmp_path)[True]["push"]["branches"] == [branch]  # YAML reads the key `on` as true


@pytest.mark.parametrize(
    "files",
    [{"package.json": {"packageManager": "vlt@1.0.0"}}, {"package.json": {}, "deno.lock": ""}, {"Pipfile": ""}],
)
def test_an_unknown_manager_gets_a_step_that_fails_until_it_is_filled_in(init, files):
    steps = init(files, "--language", "typescript" if "package.json" in files else "python")
    assert "Install the SDK" not in steps
    done = subprocess.run(["bash", "-e", "-c", "\n".join(steps[FILL_IN])], capture_output=True, text=True)
    assert (done.returncode, done.stdout.startswith("::error::Replace this step")) == (1, True)


def test_an_action_takes_the_ref_that_the_repository_uses_most(cli, tmp_path):
    commit = "a1" * 20
    uses = ["checkout@v3", *[f"checkout@{commit} # v7.0.1"] * 2, "setup-node@v4"]
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".github/workflows/ci.yaml").write_text("".join(f"  - uses: actions/{each}\n" for each in uses))
    cli("init", "--language", "typescript", tmp_path)
    checkout, node, *_, upload = workflow(tmp_path)["jobs"]["check"]["steps"]
    assert checkout == {"uses": f"actions/checkout@{commit}", "with": {"persist-credentials": False}}
    assert node == {"uses": "actions/setup-node@v4", "with": {"node-version": "24"}}
    assert re.fullmatch("actions/upload-artifact@[0-9a-f]{40}", upload["uses"])


def test_the_help_lists_what_from_takes():
    said = " ".join(parsers()[1]["init"].format_help().replace("-\n", "-\0").split()).replace("\0 ", "")
    assert [sdk for language in LANGUAGES for sdk in sdks(language) if sdk not in said] == []


@pytest.mark.parametrize(
    ("files", "options", "says"),
    [
        ({}, [], "give --language"),
        ({"package.json": "{}", "setup.py": ""}, ["--from", "openai-agents"], "give --language"),
        ({}, ["--from", "../starter"], "launchdarkly"),
        ({}, ["--from", "agent-spec", "--language", "typescript"], 'no driver for "agent-spec"'),
        ({"package.json": "{}"}, ["--from", "agent-spec"], "For the one in python, give --language python"),
        ({}, ["--driver", ""], "--driver is empty"),
        ({}, ["--driver", "./driver --api-key abcdefgh"], "holds a credential"),
        ({}, ["--parity", "https://example.com/a/b"], "OWNER/REPO"),
        ({}, ["--parity", "a/b\n"], "OWNER/REPO"),
        ({}, ["--parity", "a/b/../c"], "OWNER/REPO"),
        ({"package.json": "{,}"}, [], "package.json: "),
        ({"package.json": '{"workspaces": 3}'}, [], "workspaces"),
        ({"pyproject.toml": "[project"}, [], "pyproject.toml: "),
    ],
)
def test_what_cannot_be_set_up_is_explained_and_nothing_is_written(cli, tmp_path, files, options, says):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    ran = cli("init", *options, tmp_path)
    assert (ran.status, says in ran.err) == (2, True), ran.err
    assert {path.name for path in tmp_path.iterdir()} == set(files)
