"""`init` in a small repository of each layout that real SDKs have. The job must judge the repository's own code."""

import json
import re
import shlex
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from handoff_conformance.documents.files import layout
from handoff_conformance.scaffold.drivers import copy_of

AGENTS = "@openai/agents"
PINS = copy_of("openai-agents", "typescript").pins

EXTRAS_BESIDE_A_NODE_WORKSPACE = {
    ".python-version": "3.12",
    "package.json": {"workspaces": ["strands-ts"], "scripts": {"build": "tsc"}},
    "package-lock.json": {},
    "strands-ts/package.json": {"name": "@strands-agents/sdk", "peerDependencies": {"openai": "^5.1.0"}},
    "strands-py/src/strands/__init__.py": "",
    "strands-py/pyproject.toml": """
        [project]
        name = "Strands_Agents"
        dependencies = ["boto3>=1", "botocore", "pydantic"]
        [project.optional-dependencies]
        litellm = ["litellm", "openai<2"]
        openai = ["openai<2"]
        anthropic = ["anthropic<1"]
    """,
}
SETUP_PY = {
    "pyproject.toml": "[tool.black]",
    "examples/copy/setup.py": "setup(name='pyagentspec')",
    "templated/pyproject.toml": "{{ broken }}",
    "pyagentspec/setup.py": """
NAME = "pyagentspec"
GRAPH = ["langgraph>=1.2", "langchain", "langchain-core"] + ["langchain-openai", "langgraph-swarm"]
setup(name=NAME, packages=find_packages(), extras_require={"langgraph": GRAPH, "full": GRAPH + ["more"]})
""",
}
UV_WORKSPACE = {
    "python/pyproject.toml": "tool.uv.workspace.members = ['packages/*']",
    "python/packages/agents/pyproject.toml": "project = {name = 'openai-agents', dependencies = ['openai']}",
    "python/uv.lock": """
        manifest.members = ["openai-agents"]
        package = [
            {name = "openai-agents", source = {editable = "packages/agents"}},
            {name = "openai", version = "1.2.3", dependencies = [{name = "pydantic"}]},
            {name = "pydantic", version = "2.0.0"},
        ]
    """,
}
FLAT_WITH_ITS_OWN_LOCK = {
    "libs/deepagents/deepagents/__init__.py": "",
    "libs/deepagents/pyproject.toml": """
        build-system.build-backend = "setuptools.build_meta"
        project = {name = "deepagents", optional-dependencies.aws = ["langchain-aws"]}
        dependency-groups.test = ["langchain-openai", {include-group = "other"}]
    """,
    "libs/deepagents/uv.lock": "package = [{name = 'openai', version = '1.2.3'}]",
}
SIBLINGS_WITHOUT_A_WORKSPACE = {
    "core/src/a.py": "",
    "core/setup.cfg": "[metadata]\nname = llama-index-core\n[options]\ninstall_requires =\n  helper>=1\n",
    "helper/pyproject.toml": "project.name = 'helper'",
    "llms/openai/pyproject.toml": "project.name = 'llama-index-llms-openai'",
}
PNPM_WORKSPACE = {
    "package.json": {"name": "root", "devDependencies": {"tsx": "^4"}},
    "pnpm-lock.yaml": "",
    "pnpm-workspace.yaml": "packages: ['packages/**']",
    "packages/agents/package.json": {"name": AGENTS, "scripts": {"build": "tsc"}},
}


@dataclass
class Written:
    said: str
    workflow: str
    home: str  # where the check runs
    commands: list[str]  # of the steps before the runner's
    options: dict
    requirements: list[str]

    @property
    def added(self):
        """The packages that the user is told to add to a Node project."""
        command = re.search(r"^  \w+ (?:add|install) --(?:save-)?dev (.*)", self.said, re.MULTILINE)
        return [word for word in shlex.split(command[1]) if word[0] != "-"]


@pytest.fixture
def init(cli, tmp_path_factory, monkeypatch):
    def run(files, *options, start="."):
        top = tmp_path_factory.mktemp("repository")
        for name, content in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(content if isinstance(content, str) else json.dumps(content))
        subprocess.run(["git", "init"], cwd=top, check=True, capture_output=True)
        monkeypatch.chdir(top / start)
        ran = cli("init", *options)
        assert ran.status == 0, ran.err
        (workflow,) = top.glob(".github/workflows/*")
        *setup, _, check = (
            step for step in yaml.safe_load(workflow.read_text())["jobs"]["check"]["steps"] if "run" in step
        )
        home = check.get("working-directory", ".")
        commands = [line for step in setup for line in step["run"].splitlines()]
        options = tomllib.loads((top / home / "handoff-conformance.toml").read_text())
        listed = [
            line
            for file in (top / home).glob("*conformance/requirements.txt")
            for line in file.read_text().splitlines()
        ]
        return Written(ran.out, workflow.name, home, commands, options, listed[1:])

    return run


@pytest.mark.parametrize(
    ("files", "options", "sdk_folder", "home", "install"),
    [
        (
            EXTRAS_BESIDE_A_NODE_WORKSPACE,
            "--from strands --language python",
            "strands-py",
            "strands-py",
            "pip install -e '.[anthropic,openai]'",
        ),
        (EXTRAS_BESIDE_A_NODE_WORKSPACE, "--from strands --language typescript", "strands-ts", ".", "npm ci"),
        (SETUP_PY, "--from agent-spec", "pyagentspec", "pyagentspec", "pip install -e '.[langgraph]'"),
        (SETUP_PY, "", "pyagentspec", "pyagentspec", "pip install -e ."),
        (
            UV_WORKSPACE,
            "--from openai-agents",
            "python/packages/agents",
            "python",
            "uv sync --locked --inexact --package openai-agents",
        ),
        (
            FLAT_WITH_ITS_OWN_LOCK,
            "--from deepagents",
            "libs/deepagents",
            "libs/deepagents",
            "uv sync --locked --inexact --all-packages --extra aws --group test",
        ),
        (
            SIBLINGS_WITHOUT_A_WORKSPACE,
            "--from llamaindex",
            "core",
            "core",
            "pip install -e . -e ../helper -e ../llms/openai",
        ),
        (PNPM_WORKSPACE, "--from openai-agents", "packages/agents", ".", "(cd packages/agents && pnpm run build)"),
    ],
)
def test_the_sdk_is_found_from_the_root_and_from_its_folder(init, files, options, sdk_folder, home, install):
    ours, theirs = (init(files, *options.split(), start=start) for start in (".", sdk_folder))
    assert vars(ours) | {"said": ""} == vars(theirs) | {"said": ""}
    assert (ours.home, install in ours.commands) == (home, True), ours.commands
    assert ours.workflow == "-".join(["handoff-conformance", *Path(home).parts]) + ".yml"
    assert "The job will judge this repository's own" in ours.said
    assert [line for line in ours.requirements if "==" in line] == []


def test_the_sdks_folder_tells_its_language(init):
    written = init(EXTRAS_BESIDE_A_NODE_WORKSPACE, "--from", "strands", start="strands-py")
    assert written.options["driver"].endswith(" conformance/handoff_kit.py conformance/driver.py")


def test_only_missing_python_packages_are_installed_and_nothing_else_moves(init):
    written = init(EXTRAS_BESIDE_A_NODE_WORKSPACE, "--from", "strands", "--language", "python")
    assert written.requirements == ["google-genai"]
    assert written.commands[-2:] == [
        "pip list --format=freeze > conformance/installed.txt",
        "pip install -r conformance/requirements.txt -c conformance/installed.txt",
    ]
    assert init(UV_WORKSPACE, "--from", "openai-agents").requirements == []


def test_a_locked_version_is_never_copied_and_ours_is_an_upper_bound(init):
    listed = init(FLAT_WITH_ITS_OWN_LOCK, "--from", "deepagents").requirements
    assert {"openai", f"rfc8785<={copy_of('deepagents', 'python').pins['rfc8785']}"} <= set(listed)


@pytest.mark.parametrize(
    ("lock", "install"), [("poetry.lock", "poetry install --extras models"), ("pdm.lock", "pdm sync --group models")]
)
def test_poetry_and_pdm_install_the_extras_too(init, lock, install):
    pyproject = "project = {name = 'openai-agents', optional-dependencies.models = ['openai']}"
    assert install in init({"pyproject.toml": pyproject, lock: ""}, "--from", "openai-agents").commands


def test_an_extra_that_pdm_has_not_locked_is_installed_with_its_own_ranges(init):
    pyproject = "project = {name = 'openai-agents', optional-dependencies.models = ['openai<1', 'pydantic']}"
    written = init(
        {"pyproject.toml": pyproject, "pdm.lock": "metadata.groups = ['default']"}, "--from", "openai-agents"
    )
    assert ("pdm sync" in written.commands, written.requirements) == (True, ["-e .[models]"])


def test_without_the_sdk_it_says_that_a_release_is_judged(init):
    written = init({"pyproject.toml": "project.name = 'app'"}, "--from", "openai-agents")
    assert "the job will judge a published release" in written.said
    assert written.requirements == [f"{name}=={pin}" for name, pin in copy_of("openai-agents", "python").pins.items()]


def test_a_flat_setuptools_project_gets_no_second_package(init):
    options = init(FLAT_WITH_ITS_OWN_LOCK, "--from", "deepagents").options
    assert options["baseline"] == "handoff-conformance/baseline.json"
    assert Path("libs/deepagents", options["driver"].split()[-1]).exists()


def test_a_folder_that_has_a_driver_keeps_it_with_its_older_kit(init):
    older = {f"python/packages/agents/conformance/{name}": "# older" for name in ("driver.py", "handoff_kit.py")}
    written = init(UV_WORKSPACE | older, "--from", "openai-agents")
    assert written.home == "python/packages/agents"
    assert written.options["driver"] == "../../.venv/bin/python conformance/driver.py"


def test_the_starter_does_not_guess_among_several_projects(cli, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "package.json").write_text(json.dumps({"name": name}))
    ran = cli("init", tmp_path)
    assert (ran.status, "give the SDK's folder" in ran.err) == (2, True)


def test_node_packages_are_added_once_and_the_job_installs_from_the_lock(init):
    written = init(EXTRAS_BESIDE_A_NODE_WORKSPACE, "--from", "strands", "--language", "typescript")
    assert written.commands == ["npm ci", "npm run build"]
    assert {"openai@^5.1.0", f"tsx@{PINS['tsx']}"} <= set(written.added)
    assert (
        written.options["driver"] == "node --import ./conformance/handoff-kit.mjs --import tsx conformance/driver.mts"
    )


@pytest.mark.parametrize(
    "lock", [{"package-lock.json": {"packages": {"node_modules/tsx": {}}}}, {"yarn.lock": 'tsx@^4:\n  version "4.0.0"'}]
)
def test_a_package_that_the_lock_hoists_is_not_added(init, lock):
    added = init({"package.json": {}} | lock, "--from", "openai-agents").added
    assert added == [f"{name}@{pin}" for name, pin in PINS.items() if name != "tsx"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": {"name": AGENTS}}, []),
        ({"package.json": {"workspaces": ["packages/*"]}, "yarn.lock": ""}, []),
        ({"package.json": {"workspaces": {"packages": ["./packages/agents/"]}}}, []),
        ({"package.json": {"workspaces": ["packages/*", "!packages/agents"]}}, []),
        ({"package.json": {"workspaces": ["packages/*"]}, "bun.lock": ""}, [f"{AGENTS}@workspace:*"]),
        ({"package.json": {}, "pnpm-workspace.yaml": "packages: ['packages/**']"}, [f"{AGENTS}@workspace:*"]),
    ],
)
def test_a_release_never_takes_the_place_of_the_repositorys_own_package(init, files, expected):
    written = init(files | {"packages/agents/package.json": {"name": AGENTS}}, "--from", "openai-agents")
    assert [word for word in written.added if word.startswith(f"{AGENTS}@")] == expected


def test_it_names_the_lines_for_formatters_and_the_files_that_git_ignores(init):
    files = {"biome.json": {}, "sdk/.prettierrc": "", "sdk/package.json": {"name": AGENTS}, ".gitignore": "*.d.mts"}
    said = init(files, "--from", "openai-agents").said
    assert 'in biome.json, add "!sdk/conformance" to files.includes' in said
    assert "in sdk/.prettierignore, add the line conformance/" in said
    assert re.search(r"Git ignores.*\n  sdk/conformance/handoff-kit.d.mts\n\n", said)


def test_stored_files_escape_the_white_space_that_hooks_rewrite():
    value = {"text": "東京\u3000a\xa0b\u2028\ufeff c"}
    assert '"東京\\u3000a\\u00a0b\\u2028\\ufeff c"' in layout(value)
    assert json.loads(layout(value)) == value
