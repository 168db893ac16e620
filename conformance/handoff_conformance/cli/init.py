"""`init`: a driver with its kit, and a CI workflow."""

import shlex
from argparse import Namespace
from pathlib import Path

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import layout, write_file
from handoff_conformance.documents.text import printable, quote
from handoff_conformance.results.baseline_file import FORMAT
from handoff_conformance.scaffold import node, python
from handoff_conformance.scaffold.drivers import LANGUAGES, Language, copy_of, sdks
from handoff_conformance.scaffold.model import FOLDER, Setup
from handoff_conformance.scaffold.workflow import UNKNOWN_SOURCE, runner_source, workflow

_BASELINE = FOLDER / "baseline.json"
_WORKFLOW = Path(".github/workflows/handoff-conformance.yml")
_STARTER_DECLARES = {"kinds": ["agent"], "providers": ["openai-chat"], "features": [], "exact": []}
_MANIFESTS = {"python": ("pyproject.toml", "setup.py", "requirements.txt"), "typescript": ("package.json",)}


def run(args: Namespace) -> int:
    root: Path = args.folder
    if root.exists() and not root.is_dir():
        raise UserError(f"{root}: not a folder")
    language = _language(args.sdk, args.language, root)
    driver = copy_of(args.sdk or "starter", language)
    setup = (python if language == "python" else node).setup(root, driver)
    command = f"{setup.program} {FOLDER / driver.main}"
    files = {FOLDER / path: text for path, text in driver.files.items()} | setup.files
    if not args.sdk:
        files[_BASELINE] = layout({"format": FORMAT, "declared": _STARTER_DECLARES, "causes": []})
    for name, text in files.items():
        _write_new(root / name, text)
    if _write_new(root / _WORKFLOW, workflow(language, setup, command)) and runner_source() == UNKNOWN_SOURCE:
        print("       In it, replace REPOSITORY-URL and COMMIT with where you install handoff-conformance from.")
    check = f'handoff-conformance check --driver "{command}" --baseline {_BASELINE}'
    if args.sdk:
        _advise_on_sdk(root, setup, check)
    else:
        print(f"\nThe starter passes as it is. Once your SDK is in {FOLDER / driver.main}, delete the starter's")
        print("baseline. --update-baseline then records what your driver declares, and its known faults.")
        _print_next(root, [check])
    return 0


def _language(sdk: str | None, chosen: Language | None, root: Path) -> Language:
    languages = [chosen] if chosen else list(LANGUAGES)
    possible = [language for language in languages if sdk is None or sdk in sdks(language)]
    if not possible:
        known = "; ".join(f"in {language}: {', '.join(sdks(language))}" for language in languages)
        raise UserError(f"there is no driver for {quote(sdk)}. There are, {known}")
    if len(possible) > 1:
        possible = [language for language in possible if any((root / name).exists() for name in _MANIFESTS[language])]
    if len(possible) != 1:
        raise UserError(f"{root}: its files do not tell the SDK's language; give --language python or typescript")
    return possible[0]


def _write_new(path: Path, text: str) -> bool:
    if path.exists() or path.is_symlink():
        print(printable(f"kept   {path}, which is there already"))
        return False
    write_file(path, text)
    print(printable(f"wrote  {path}"))
    return True


def _advise_on_sdk(root: Path, setup: Setup, check: str) -> None:
    print("\nThe workflow needs a baseline of the SDK's known failures. Install and build the SDK, then record one.")
    _print_next(root, [*filter(None, [setup.add]), f"{check} --update-baseline"])


def _print_next(root: Path, commands: list[str]) -> None:
    enter = [] if root.resolve() == Path.cwd() else [f"cd {shlex.quote(str(root))}"]
    print("Next:", *map(printable, [*enter, *commands]), sep="\n  ")
