"""`handoff-conformance.toml`: defaults for the options. Its keys and their types come from the argument parser."""

import argparse
import os
import re
import shlex
from argparse import Action, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from handoff_conformance.cli.arguments import parsers
from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.files import read_toml
from handoff_conformance.documents.locations import DEFAULTS_FILE
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import quote

Options = dict[str, Action]  # by their names without the dashes

# As defaults, these would make every run accept, delete or wait for something.
_COMMAND_LINE_ONLY = {"update-baseline", "record-faults", "prune", "debug", "no-config"}
_REPORTS = {"json", "junit", "html"}
# The top level describes the build that `check` judges. These commands mean something else by the same names.
_NOT_INHERITED = {
    "parity": {"driver", "baseline", *_REPORTS},
    "report": {"baseline", *_REPORTS},
    "lint": {"provider", "model"},
    "serve": {"provider", "model"},
}


def parse_with_defaults(argv: Sequence[str] | None) -> Namespace:
    """The command's arguments. `config` is the file that was read, or None."""
    top, commands = parsers()
    args = top.parse_args(argv)
    args.config = None if getattr(args, "no_config", True) else _find_file()
    if args.config is None:
        return args
    options = {name: _options(command) for name, command in commands.items() if name != "init"}
    document = read_toml(args.config)
    try:
        _check_keys(document, options, args.config.parent)
        defaults = _defaults(document, args, options[args.command])
    except DocumentError as error:
        raise UserError(f"{args.config}: {error}") from None
    for action in options[args.command].values():
        action.default = argparse.SUPPRESS
    given = top.parse_args(argv)
    return Namespace(**vars(args) | defaults | vars(given))


def require_consistent(args: Namespace) -> None:
    """The rules between options, for every command and for pytest. Each holds wherever a command has those options."""
    given = vars(args).get
    builds = len(given("files") or ()) + len(_listed(given("driver")))
    if args.command == "check" and given("model") and len(args.provider) != 1:
        raise UserError("--model needs exactly one --provider")
    if given("update_baseline") and not args.baseline:
        raise UserError("--update-baseline needs --baseline FILE")
    if given("record_faults") and not args.update_baseline:
        raise UserError("--record-faults needs --update-baseline")
    if args.command == "parity" and builds != 2:
        raise UserError(
            "parity compares two builds: give each as a folder of snapshots, a results file or --driver CMD"
        )
    if args.command == "explore" and builds > 2:
        raise UserError("give --driver once, or twice to look for differences")


def _find_file() -> Path | None:
    """Look for the options file in the current folder, and then in each one above it up to the repository's root."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if os.path.lexists(folder / DEFAULTS_FILE):
            return Path(os.path.relpath(folder), DEFAULTS_FILE)
        if (folder / ".git").exists():
            break
    return None


def _options(command: argparse.ArgumentParser) -> Options:
    named = (([name for name in action.option_strings if name.startswith("--")], action) for action in command._actions)
    return {names[0].removeprefix("--"): action for names, action in named if names and action.dest != "help"}


def _check_keys(document: dict[str, Any], options: dict[str, Options], folder: Path) -> None:
    """Validate the whole file, so that a mistake shows whichever command is run."""
    of_any_command = {key: action for each in reversed(options.values()) for key, action in each.items()}
    for key, value in document.items():
        if key in options:
            if not isinstance(value, dict):
                raise DocumentError(key, f"this is a command, so its options go in the table [{key}]")
            for inner in value:
                _convert(f"{key}.{inner}", value[inner], _option(inner, options[key], f"[{key}]"), folder)
        elif isinstance(value, dict):
            raise DocumentError("", f"unknown table {quote(key)}; {suggest(key, list(options))}")
        else:
            _convert(key, value, _option(key, of_any_command, "the top level"), folder)


def _option(key: str, options: Options, table: str) -> Action:
    if key in _COMMAND_LINE_ONLY:
        raise DocumentError(table, f"{quote(key)} cannot be a default; give --{key} on the command line")
    if key not in options:
        raise DocumentError(table, f"unknown key {quote(key)}; {suggest(key, sorted({*options} - _COMMAND_LINE_ONLY))}")
    return options[key]


def _defaults(document: dict[str, Any], args: Namespace, options: Options) -> dict[str, Any]:
    top = {key: value for key, value in document.items() if not isinstance(value, dict)}
    hidden = _NOT_INHERITED.get(args.command, set())
    values = {key: value for key, value in top.items() if key not in hidden} | document.get(args.command, {})
    own_baseline = document.get(args.command, {}).get("baseline")
    if args.command == "report" and getattr(args, "update_baseline", False):
        values["baseline"] = own_baseline or (top | document.get("check", {})).get("baseline")
    if args.command == "explore" and len(args.driver or _listed(values.get("driver"))) == 2:
        values["baseline"] = own_baseline or document.get("parity", {}).get("baseline")
    if args.command == "parity" and len(args.files) + len(_listed(values.get("driver"))) > 2:
        values["driver"] = None
    return {
        action.dest: _convert(key, values[key], action, args.config.parent)
        for key, action in options.items()
        if values.get(key) is not None
    }


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _convert(key: str, value: object, action: Action, folder: Path) -> object:
    if isinstance(action, argparse._AppendAction):
        return [_convert_one(key, item, action, folder) for item in _listed(value)]
    if action.nargs != 0:
        return _convert_one(key, value, action, folder)
    if not isinstance(value, bool):
        raise DocumentError(key, "expected true or false")
    return value


def _convert_one(key: str, value: object, action: Action, folder: Path) -> object:
    """Convert one value as the parser would. An error never quotes a driver's command, which may hold a credential."""
    convert: Any = action.type or str
    result_type = getattr(convert, "__annotations__", {}).get("return", convert)
    types, expected = {int: ((int,), "a whole number"), float: ((int, float), "a number")}.get(
        result_type, ((str,), "a string")
    )
    if type(value) not in types:
        raise DocumentError(key, f"expected {expected}" + (", not a list" if isinstance(value, list) else ""))
    if value == "" or "\0" in str(value):
        raise DocumentError(key, "the string is empty or holds a NUL character")
    try:
        result = convert(str(value))
    except (argparse.ArgumentTypeError, ValueError, re.error) as error:
        raise DocumentError(key, str(error)) from None
    if action.choices and result not in action.choices:
        raise DocumentError(key, f"{quote(value)} is not one of {', '.join(action.choices)}")
    if action.dest in ("driver", "previous_driver") and folder != Path():
        return f"""sh -c 'cd "$0" && exec "$@"' {shlex.quote(str(folder))} {result}"""
    return folder / result if isinstance(result, Path) else result
