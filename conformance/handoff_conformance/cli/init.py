"""`init`: a driver with its kit, the options, and CI workflows. It never replaces a file."""

import os
import re
import shlex
from argparse import Namespace
from pathlib import Path

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import write_file
from handoff_conformance.documents.locations import DEFAULTS_FILE
from handoff_conformance.documents.text import printable, quote
from handoff_conformance.driver.launch import Launch
from handoff_conformance.scaffold import node, python, render, repository
from handoff_conformance.scaffold.drivers import copy_of, kit_for, sdks
from handoff_conformance.scaffold.model import FOLDER, LANGUAGES, Language, Setup

_CHECK_WORKFLOW = Path(".github/workflows/handoff-conformance.yml")
_PARITY_WORKFLOW = Path(".github/workflows/handoff-parity.yml")
_SETUPS = {"python": python.setup, "typescript": node.setup}


def run(args: Namespace) -> int:
    root: Path = args.folder
    if root.exists() and not root.is_dir():
        raise UserError(f"{root}: not a folder")
    if args.parity is not None:
        _init_parity(root, args.parity)
    elif args.driver is not None:
        _init_own_driver(root, args.driver, args.language)
    else:
        _init_copied_driver(root, args.sdk, _language(args.sdk, args.language, root))
    return 0


def _init_own_driver(root: Path, command: str, language: Language | None) -> None:
    launch = Launch(command)
    launch.words()  # raises on a command that cannot be run
    if launch.credentials():
        raise UserError("--driver holds a credential, which would be committed; export it, and use `pass-env`")
    setups = [_SETUPS[each](root, {}) for each in ([language] if language else repository.languages(root))]
    _init_check(root, command, setups, {})


def _init_copied_driver(root: Path, sdk: str | None, language: Language) -> None:
    existing = None if sdk else repository.existing_driver(root, language)
    driver = kit_for(existing, language) if existing else copy_of(sdk or "starter", language)
    setup = _SETUPS[language](root, driver.pins)
    files = {FOLDER / path: text for path, text in driver.files.items()} | setup.files
    _init_check(root, f"{setup.program} {FOLDER / driver.main}", [setup], files)


def _init_check(root: Path, command: str, setups: list[Setup], driver_files: dict[Path, str]) -> None:
    baseline = repository.baseline_file(root)
    files = driver_files | {
        DEFAULTS_FILE: render.options_file(command),
        FOLDER / ".gitignore": "/results.json\n/report.html\n",
        _CHECK_WORKFLOW: render.check_workflow(setups, repository.default_branch(root)),
    }
    written = _write_missing(root, files)
    if DEFAULTS_FILE not in written and repository.driver_command(root) != command:
        print(printable(f"\n{DEFAULTS_FILE} does not name this driver. To use it, set driver = {quote(command, 999)}"))
    commands = [setup.add for setup in setups if setup.add]
    if (root / baseline).exists():
        _print_next(root, [*commands, "handoff-conformance check"])
    else:
        print("\nThe workflow needs a baseline. Record one once the driver runs your SDK.")
        _print_next(root, [*commands, "handoff-conformance check --update-baseline"])


def _init_parity(root: Path, other: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+", other, re.ASCII):
        raise UserError("--parity takes a GitHub repository as OWNER/REPO, without a URL")
    snapshots, baseline = repository.snapshot_folder(root), FOLDER / "parity-baseline.json"
    _write_missing(root, {_PARITY_WORKFLOW: render.parity_workflow(other, snapshots)})
    commands = [] if (root / snapshots).is_dir() else ["handoff-conformance check --update-baseline"]
    compare = ["handoff-conformance", "parity", str(snapshots), f"../{other.partition('/')[2]}/{FOLDER}/snapshots"]
    compare += ["--baseline", str(baseline), *([] if (root / baseline).exists() else ["--update-baseline"])]
    print("\nThe workflow needs both repositories' snapshots, and a baseline of the accepted differences.")
    print(f"Clone {other} beside this repository.")
    _print_next(root, [*commands, shlex.join(compare)])


def _language(sdk: str | None, chosen: Language | None, root: Path) -> Language:
    shipped = [language for language in LANGUAGES if sdk is None or sdk in sdks(language)]
    wanted = [chosen] if chosen else repository.languages(root) or list(LANGUAGES)
    possible = [language for language in wanted if language in shipped]
    if not possible:
        known = "; ".join(f"in {language}: {', '.join(sdks(language))}" for language in wanted)
        elsewhere = f" For the one in {shipped[0]}, give --language {shipped[0]}." if shipped else ""
        raise UserError(f"there is no driver for {quote(sdk)} in {' or '.join(wanted)}.{elsewhere} There are, {known}")
    if len(possible) > 1:
        raise UserError(f"{root}: its files do not tell the SDK's language; give --language python or typescript")
    return possible[0]


def _write_missing(root: Path, files: dict[Path, str]) -> list[Path]:
    written = [name for name in files if not os.path.lexists(root / name)]
    for name in written:  # before any printing, which a closed pipe ends
        write_file(root / name, files[name])
    for name, text in files.items():
        if name not in written:
            print(printable(f"kept   {root / name}, which is there already"))
            continue
        print(printable(f"wrote  {root / name}"))
        if render.UNKNOWN_SOURCE in text:
            print("       In it, replace REPOSITORY-URL and COMMIT with where you install handoff-conformance from.")
    return written


def _print_next(root: Path, commands: list[str]) -> None:
    enter = [] if root.resolve() == Path.cwd() else [f"cd {shlex.quote(str(root))}"]
    print("Next:", *map(printable, [*enter, *commands]), sep="\n  ")
