"""`init`: a starter driver with its kit, an empty baseline and a CI workflow."""

import json
import shlex
import shutil
from argparse import Namespace
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import layout, write_file
from handoff_conformance.documents.locations import DRIVERS
from handoff_conformance.documents.schemas import FORMAT
from handoff_conformance.documents.text import printable

_FOLDER = Path("conformance")
_BASELINE = _FOLDER / "baseline.json"
_WORKFLOW = Path(".github/workflows/handoff-conformance.yml")
# The package is in no registry, where its name could be a stranger's.
_UNKNOWN_SOURCE = "git+REPOSITORY-URL@COMMIT"
_STARTER_DECLARES = {"kinds": ["agent"], "providers": ["openai-chat"], "features": [], "exact": []}


class Starter(NamedTuple):
    program: str
    kit: str
    driver: str
    setup: list[str]  # workflow steps that install the SDK


def _starter(language: str) -> Starter:
    if language == "python":
        program = "python" if shutil.which("python") else "python3"
        return Starter(
            program, "handoff_kit.py", "starter_driver.py", ["- name: Install the SDK", "  run: pip install ."]
        )
    node = ["- uses: actions/setup-node@v4", "  with:", '    node-version: "22"']
    return Starter("node", "handoff-kit.mjs", "starter-driver.mjs", [*node, "- name: Install the SDK", "  run: npm ci"])


def _requirement() -> str:
    """This very installation, pinned, if it came from somewhere that CI can reach too."""
    origin = json.loads(distribution("handoff-conformance").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if url.scheme not in ("https", "ssh") or (url.scheme == "https" and url.username):  # never write out a login
        return _UNKNOWN_SOURCE
    return f"git+{url.geturl()}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else url.geturl()


def run(args: Namespace) -> int:
    starter, source, requirement = _starter(args.language), DRIVERS / args.language, _requirement()
    driver = (_FOLDER / "driver").with_suffix(Path(starter.driver).suffix)
    command = f"{starter.program} {driver}"
    workflow = (
        (DRIVERS / "starter-workflow.yml")
        .read_text(encoding="utf-8")
        .replace("@SETUP@", "\n".join(" " * 6 + line for line in starter.setup))
        .replace("@DRIVER@", command)
        .replace("@REQUIREMENT@", shlex.quote(requirement))
    )
    files = {
        driver: (source / starter.driver).read_text(encoding="utf-8"),
        _FOLDER / starter.kit: (source / starter.kit).read_text(encoding="utf-8"),
        _BASELINE: layout({"format": FORMAT, "declared": _STARTER_DECLARES, "entries": []}),
        _WORKFLOW: workflow,
    }
    if args.folder.exists() and not args.folder.is_dir():
        raise UserError(f"{args.folder}: not a folder")
    for name, text in files.items():
        path = args.folder / name
        if path.exists() or path.is_symlink():
            print(printable(f"kept   {path}, which is there already"))
        else:
            write_file(path, text)
            print(printable(f"wrote  {path}"))
            if name == _WORKFLOW and requirement == _UNKNOWN_SOURCE:
                print(
                    "       In it, replace REPOSITORY-URL and COMMIT with where you install handoff-conformance from."
                )
    enter = "" if args.folder.resolve() == Path.cwd() else f"cd {shlex.quote(str(args.folder))} && "
    print(f"\nThe starter passes as it is. Once your SDK is in {driver}, --update-baseline records what it declares")
    print("and its known failures.")
    print(f'Next:\n  {printable(enter)}handoff-conformance check --driver "{command}" --baseline {_BASELINE}')
    return 0
