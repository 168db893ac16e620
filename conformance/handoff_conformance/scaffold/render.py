"""The files that `init` fills in: the options, and the GitHub workflows."""

import json
import re
import shlex
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from handoff_conformance.scaffold.model import Setup

# The package is in no registry, where its name could be a stranger's.
UNKNOWN_SOURCE = "git+REPOSITORY-URL@COMMIT"
_TEMPLATES = Path(__file__).with_name("templates")
_STEP_INDENT = " " * 6


def runner_source() -> str:
    """This installation's source and commit, if CI can reach that source too."""
    origin = json.loads(distribution("handoff-conformance").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if url.scheme not in ("https", "ssh") or (url.scheme == "https" and url.username):  # never write out a login
        return UNKNOWN_SOURCE
    return f"git+{url.geturl()}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else url.geturl()


def options_file(driver_command: str) -> str:
    return _fill("options.toml", DRIVER=_string(driver_command))


def check_workflow(setups: list[Setup], branch: str) -> str:
    steps = [line for setup in setups for line in _toolchain_step(setup)]
    steps += _run_step("Install the SDK", [command for setup in setups for command in setup.install])
    steps += _run_step("Install what the driver needs", [setup.add for setup in setups if setup.add])
    lines = [
        _STEP_INDENT + line for line in steps or ["# Add the steps that install and build the SDK and its driver."]
    ]
    return _fill("check.yml", BRANCH=_string(branch), SETUP="\n".join(lines), RUNNER=shlex.quote(runner_source()))


def parity_workflow(repository: str, snapshots: Path) -> str:
    return _fill(
        "parity.yml",
        REPOSITORY=repository,
        OUR_FILES=_string(f"{snapshots}/**"),
        OUR_FOLDER=shlex.quote(str(snapshots)),
        RUNNER=shlex.quote(runner_source()),
    )


def _toolchain_step(setup: Setup) -> list[str]:
    inputs = (f"    {name}: {_string(value)}" for name, value in setup.toolchain.inputs.items())
    return [f"- uses: {setup.toolchain.action}", "  with:", *inputs]


def _run_step(name: str, commands: list[str]) -> list[str]:
    return [f"- name: {name}", "  run: |", *(f"    {command}" for command in commands)] if commands else []


def _string(text: str) -> str:
    """JSON's strings are valid in TOML and YAML."""
    return json.dumps(text, ensure_ascii=False)


def _fill(template: str, **values: str) -> str:
    return re.sub(r"@([A-Z_]+)@", lambda name: values[name[1]], (_TEMPLATES / template).read_text(encoding="utf-8"))
