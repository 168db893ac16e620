"""Every command's arguments. This module imports next to nothing, so that `--help` is quick."""

import argparse
from argparse import ArgumentParser
from pathlib import Path

from handoff_conformance import __version__
from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.runner.options import TIMEOUT, seconds
from handoff_conformance.scaffold.shipped import LANGUAGE_NAMES, sdks

_EXIT_STATUS = "exit status: 0 conforms, 1 does not, 2 the check could not be made, 130 interrupted"
_DRIVER = "the command that starts the driver, split into words as a shell would"


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def shard(text: str) -> tuple[int, int]:
    index, _, total = text.partition("/")
    if not (index.isdecimal() and total.isdecimal() and 1 <= int(index) <= int(total)):
        raise argparse.ArgumentTypeError("must be I/N with I from 1 to N, such as 2/4")
    return int(index), int(total)


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from handoff_conformance.spec.model import SPEC

        print(f"{parser.prog} {__version__} (spec {SPEC.version})")
        parser.exit()


def _folder(command: ArgumentParser) -> None:
    command.add_argument("--cases", type=Path, metavar="DIR", help="use your own cases")


def _selection(command: ArgumentParser) -> None:
    _folder(command)
    command.add_argument("--case", action="append", default=[], metavar="GLOB", help="only these ids, as in 'swarm/*'")


def _comparing(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--mask", action="append", default=[], metavar="REGEX", help="text that varies by itself, and is no difference")
    add("--ignore", action="append", default=[], metavar="PATH", help="do not compare this, as in 'tools.grep'")


def _snapshots(command: ArgumentParser) -> None:
    command.add_argument("--snapshots", type=Path, metavar="DIR", help="use snapshots that your builds share")


def _providers(command: ArgumentParser) -> None:
    command.add_argument(
        "--provider",
        action="append",
        default=[],
        choices=PROVIDER_NAMES,
        metavar="NAME",
        help=f"only this provider: {', '.join(PROVIDER_NAMES)}",
    )


def _streaming(command: ArgumentParser) -> None:
    command.add_argument(
        "--stream",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="add streamed runs, if the driver declares them",
    )


def _driving(command: ArgumentParser) -> None:
    _dispute(command)
    command.add_argument(
        "--pass-env", action="append", default=[], metavar="NAME", help="let this variable through to the driver"
    )
    command.add_argument(
        "--timeout", type=seconds, default=TIMEOUT, metavar="S", help="for one run of a case (default: %(default)g)"
    )


def _playing(command: ArgumentParser) -> None:
    _selection(command)
    command.add_argument("--exclude", action="append", default=[], metavar="GLOB", help="leave out these ids")
    command.add_argument(
        "--bundled", action=argparse.BooleanOptionalAction, default=False, help="with --cases: the bundled cases too"
    )
    _comparing(command)
    _driving(command)
    command.add_argument("--jobs", type=positive, metavar="N", help="driver processes (default: one a core, up to 8)")


def _baseline(command: ArgumentParser, holds: str, update: bool = True) -> None:
    command.add_argument("--baseline", type=Path, metavar="FILE", help=holds)
    if update:
        command.add_argument(
            "--update-baseline", action="store_true", help="accept what has changed, and write it down"
        )


def _record_faults(command: ArgumentParser) -> None:
    command.add_argument("--record-faults", action="store_true", help="with --update-baseline: tolerate new faults too")


def _reports(command: ArgumentParser) -> None:
    for name, what in (("json", "JSON"), ("junit", "JUnit XML"), ("html", "one self-contained page")):
        command.add_argument(f"--{name}", type=Path, metavar="FILE", help=f"also write the results as {what}")
    command.add_argument("-v", "--verbose", action="store_true", help="show every case, not one for each cause")


def _check(command: ArgumentParser) -> None:
    command.add_argument("--driver", metavar="CMD", help=f"{_DRIVER} (default: the reference)")
    command.add_argument(
        "--previous-driver", metavar="CMD", help="check only that the build goes on from what this driver has saved"
    )
    _playing(command)
    _snapshots(command)
    _providers(command)
    command.add_argument("--model", metavar="ID", help="the model to play; needs exactly one --provider")
    _streaming(command)
    command.add_argument("--shape", metavar="NAME", help="play every case under this reply shape too, or all, or none")
    command.add_argument("--strict", action=argparse.BooleanOptionalAction, default=False, help="fail on warnings")
    command.add_argument("--repeat", type=positive, metavar="N", help="run each case N times; the runs must agree")
    command.add_argument("--shard", type=shard, metavar="I/N", help="run the I-th of N shares of the cases")
    command.add_argument("--debug", action="store_true", help="give the driver the terminal, and set no timeout")
    command.add_argument(
        "--quick", action=argparse.BooleanOptionalAction, default=False, help="play each case on only some providers"
    )
    command.add_argument(
        "-x",
        "--fail-fast",
        action=argparse.BooleanOptionalAction,
        default=False,
        help="stop at the first run that is red for certain",
    )
    _baseline(command, "known faults, and where the build's snapshots are")
    _record_faults(command)
    _reports(command)


def _snapshot(command: ArgumentParser) -> None:
    command.add_argument("--driver", metavar="CMD", help=f"{_DRIVER} (default: the reference)")
    _playing(command)
    _snapshots(command)
    _providers(command)
    _streaming(command)
    _baseline(command, "known failures, which get no snapshot", update=False)
    command.add_argument("--check", action="store_true", help="write nothing; fail on a stale, missing or orphaned one")
    command.add_argument("--prune", action="store_true", help="remove your own snapshots whose case is not in --cases")


def _parity(command: ArgumentParser) -> None:
    command.add_argument(
        "files", nargs="*", type=Path, metavar="PATH", help="a build's snapshots, or a file from check --json"
    )
    command.add_argument("--driver", action="append", default=[], metavar="CMD", help=f"{_DRIVER}; in place of a PATH")
    _playing(command)
    _providers(command)
    _streaming(command)
    command.add_argument("--strict", action=argparse.BooleanOptionalAction, default=False, help="fail on warnings")
    _baseline(command, "accepted differences")
    _reports(command)


def _explore(command: ArgumentParser) -> None:
    command.add_argument(
        "--driver",
        action="append",
        default=[],
        metavar="CMD",
        help=f"{_DRIVER} (default: the reference); give two to look for differences",
    )
    _providers(command)
    _comparing(command)
    _driving(command)
    command.add_argument("--jobs", type=positive, default=1, metavar="N", help="cases at once (default: %(default)s)")
    command.add_argument("--seed", type=int, metavar="N", help="repeat an earlier search")
    command.add_argument("--examples", type=positive, default=200, metavar="N", help="cases (default: %(default)s)")
    command.add_argument("--budget", type=seconds, metavar="S", help="stop after this many seconds")
    command.add_argument(
        "--out", type=Path, default=Path("found"), metavar="DIR", help="for the cases found (default: %(default)s)"
    )
    command.add_argument("--strict", action=argparse.BooleanOptionalAction, default=False, help="fail on warnings")
    _baseline(command, "known faults, whose causes are passed over", update=False)


def _dispute(command: ArgumentParser) -> None:
    command.add_argument(
        "--dispute",
        action="append",
        default=[],
        metavar="RULE",
        help="only warn of this provider rule, as in AN-prefill",
    )


def _lint(command: ArgumentParser) -> None:
    command.add_argument(
        "--provider", choices=PROVIDER_NAMES, help="judge only this API, on any host (default: by URL)"
    )
    command.add_argument("--model", metavar="ID", help="judge for this model, whatever the request names")
    _dispute(command)
    command.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a VCR cassette, HAR, JSON Lines, one JSON body, or a folder",
    )


def _serve(command: ArgumentParser) -> None:
    command.add_argument("case", metavar="CASE", help="a case's id or file")
    _folder(command)
    command.add_argument("--provider", choices=PROVIDER_NAMES, default=PROVIDER_NAMES[0])
    command.add_argument("--model", metavar="ID", help="the model to play")


def _init(command: ArgumentParser) -> None:
    command.add_argument("--language", choices=LANGUAGE_NAMES, help="by default, the repository's")
    add_one = command.add_mutually_exclusive_group().add_argument
    known = ". ".join(f"In {name}: {', '.join(sdks(language))}" for language, name in LANGUAGE_NAMES.items())
    add_one("--from", dest="sdk", metavar="SDK", help=f"start from the shipped driver for this SDK. {known}")
    add_one("--driver", metavar="CMD", help="write no driver, since this command starts yours")
    add_one(
        "--parity",
        metavar="OWNER/REPO[/FOLDER]",
        help="write only a workflow that compares with that GitHub repository's snapshots, in conformance/snapshots "
        "unless a folder is given",
    )
    command.add_argument(
        "folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="the repository's root, or the SDK's folder"
    )


def _list(command: ArgumentParser) -> None:
    _selection(command)
    command.add_argument("--covers", metavar="RULE", help="only the cases that cover this requirement")


def _show(command: ArgumentParser) -> None:
    command.add_argument("case", metavar="CASE", help="a case's id or file")
    _folder(command)
    _snapshots(command)


def _report(command: ArgumentParser) -> None:
    command.add_argument("files", nargs="+", type=Path, metavar="RESULTS", help="files from check --json")
    _baseline(command, "hold the results to this baseline, in place of the one that their run had")
    _record_faults(command)
    _folder(command)
    _comparing(command)
    _reports(command)


_COMMANDS = {
    "check": (_check, "judge an SDK build against the cases"),
    "snapshot": (_snapshot, "write snapshots for several builds to share, and show what changed"),
    "parity": (_parity, "compare two builds, by their snapshots, results or drivers"),
    "explore": (_explore, "generate cases, and shrink a failure to a case file"),
    "lint": (_lint, "say whether a provider would refuse captured requests"),
    "serve": (_serve, "run the stand-in alone for one case"),
    "init": (_init, "write a driver, the options and a CI workflow"),
    "list": (_list, "list the cases"),
    "show": (_show, "print a case with its expected messages"),
    "report": (_report, "render saved results, merging shards, or update a baseline from them"),
}


def parsers() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    """The whole parser, and that of each command."""
    top = ArgumentParser(
        prog="handoff-conformance",
        description="Judge how an agent SDK hands off and delegates, offline.",
        epilog=_EXIT_STATUS,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the versions of the runner and the spec")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_arguments, summary) in _COMMANDS.items():
        add_arguments(command := commands.add_parser(name, help=summary, description=summary, allow_abbrev=False))
        if name != "init":
            command.add_argument("--no-config", action="store_true", help="ignore handoff-conformance.toml")
    return top, commands.choices
