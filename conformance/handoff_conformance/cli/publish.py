"""How a command that has results ends: an update, the terminal, the report files and the exit status."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import is_stream, real, write_file
from handoff_conformance.driver.launch import Launch
from handoff_conformance.gate.options import Options
from handoff_conformance.gate.update import update
from handoff_conformance.reports import github, terminal
from handoff_conformance.results.file import Saved, Terms, save
from handoff_conformance.results.model import Results, exit_status
from handoff_conformance.runner.settings import Settings


def protect_inputs(args: Namespace, *inputs: Path | None) -> None:
    """Refuse, before any work, a report that would replace another report or a file that the command reads."""
    drivers = getattr(args, "driver", None) or []
    launches = [*map(Launch, [drivers] if isinstance(drivers, str) else drivers)]
    if previous := getattr(args, "previous_driver", None):
        launches.append(Launch(previous, option="--previous-driver"))
    scripts = [path for launch in launches for path in launch.files()]
    taken = {real(path): "which this command reads" for path in (*inputs, args.config, *scripts) if path}
    for option in ("json", "junit", "html"):
        if (path := getattr(args, option)) and not is_stream(path):
            if whose := taken.get(real(path)):
                raise UserError(f"--{option} would replace {path}, {whose}")
            taken[real(path)] = f"which --{option} writes"


def updated(results: Results, options: Options, args: Namespace) -> Results:
    """The verdict under the new baseline, if an update was asked for."""
    if not args.update_baseline:
        return results
    if not results.complete:  # a difference might be a race that was not replayed
        terminal.say(f"{args.baseline}: not updated, since the run is incomplete")
        return results
    done = update(results.observations, args.baseline, options, getattr(args, "record_faults", False))
    terminal.show_update(replace(results, results=done.accepted), done.summary)
    return replace(done.results, earlier_spec=None)  # the update has said that the spec has moved


def terms_of(settings: Settings, args: Namespace) -> Terms:
    in_a_shard = getattr(args, "shard", None) and not settings.updating
    baseline = baseline_file.for_a_shard(settings.baseline) if settings.baseline and in_a_shard else None
    return Terms(strict=settings.strict, repeat=settings.repeat, mask=args.mask, ignore=args.ignore, baseline=baseline)


def verdict(runs: list[Results]) -> int:
    if (status := max(map(exit_status, runs))) == 2:
        raise UserError("nothing was judged")
    return status


def report(saved: list[Saved], args: Namespace) -> None:
    """Write the report files, and then print, since a closed pipe ends the printing. A failed write stops no other."""
    runs = [each.results for each in saved]
    on_github = os.environ.get("GITHUB_ACTIONS") == "true"
    summary = os.environ.get("GITHUB_STEP_SUMMARY") if on_github else None
    writers = (
        (args.json, lambda path, _: _json(path, saved)),
        (args.junit, _junit),
        (args.html, _html),
        (summary, _summary),
    )
    errors = []
    for path, write in writers:
        try:
            if path:
                write(Path(path), runs)
        except UserError as error:
            errors.append(str(error))
    for line in github.annotations(runs) if on_github else ():
        print(line.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    for index, results in enumerate(runs):
        if index:
            terminal.say()
        terminal.show(results, args.verbose)
    if errors:
        raise UserError("\n".join(errors))


def _json(path: Path, saved: list[Saved]) -> None:
    if len(saved) > 1:
        raise UserError(f"cannot write {path}: it holds one run, and these files are from {len(saved)}")
    save(path, saved[0])


def _junit(path: Path, runs: list[Results]) -> None:
    from handoff_conformance.reports import junit

    write_file(path, junit.render(runs))


def _html(path: Path, runs: list[Results]) -> None:
    from handoff_conformance.reports import page

    write_file(path, page.render(runs))


def _summary(path: Path, runs: list[Results]) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:  # the step may have written to it already
            file.write(github.summary(runs))
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
