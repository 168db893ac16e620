"""The GitHub workflow."""

import json
import shlex
from importlib.metadata import distribution
from urllib.parse import urlsplit

from handoff_conformance.documents.locations import DRIVERS
from handoff_conformance.scaffold.drivers import Language
from handoff_conformance.scaffold.model import Setup

# The package is in no registry, where its name could be a stranger's.
UNKNOWN_SOURCE = "git+REPOSITORY-URL@COMMIT"
_NODE = ["- uses: actions/setup-node@v6", "  with:", '    node-version: "24"']
_STEP_INDENT = " " * 6


def runner_source() -> str:
    """This very installation, pinned, if it came from somewhere that CI can reach too."""
    origin = json.loads(distribution("handoff-conformance").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if url.scheme not in ("https", "ssh") or (url.scheme == "https" and url.username):  # never write out a login
        return UNKNOWN_SOURCE
    return f"git+{url.geturl()}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else url.geturl()


def workflow(language: Language, setup: Setup, driver_command: str) -> str:
    steps = [*(_NODE if language == "typescript" else []), *_step("Install the SDK", setup.install)]
    steps += _step("Install what the driver needs", [setup.add] if setup.add else [])
    return (
        (DRIVERS / "starter-workflow.yml")
        .read_text(encoding="utf-8")
        .replace("@DRIVER@", driver_command)
        .replace("@REQUIREMENT@", shlex.quote(runner_source()))
        .replace("@SETUP@\n", "".join(f"{_STEP_INDENT}{line}\n" for line in steps))
    )


def _step(name: str, commands: list[str]) -> list[str]:
    return [f"- name: {name}", "  run: |", *(f"    {command}" for command in commands)] if commands else []
