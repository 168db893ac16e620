"""How a command that has results ends: the baseline, the terminal, the report files and the exit status."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from handoff_conformance.baseline.build import Baseline
from handoff_conformance.baseline.parity import ParityBaseline
from handoff_conformance.cli import INTERRUPTED
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import is_stream, real, write_file
from handoff_conformance.driver.launch import Launch
from handoff_conformance.reports import github, terminal
from handoff_conformance.results.model import Results, exit_status, save_results


def baseline_path(args: Namespace) -> Path | None:
    if args.update_baseline and not args.baseline:
        raise UserError("--update-baseline needs --baseline FILE")
    path: Path | None = args.baseline
    return path


def protect_inputs(args: Namespace, *inputs: Path | None) -> None:
    """Before any work: no report may replace a file that the command reads, or another report."""
    drivers = getattr(args, "driver", None) or []
    scripts = [
        path for command in ([drivers] if isinstance(drivers, str) else drivers) for path in Launch(command).files()
    ]
    taken = {real(path): "which this command reads" for path in (*inputs, args.config, *scripts) if path}
    for option in ("json", "junit", "html"):
        if (path := getattr(args, option)) and not is_stream(path):
            if whose := taken.get(real(path)):
                raise UserError(f"--{option} would replace {path}, {whose}")
            taken[real(path)] = f"which --{option} writes"


def held_to_baseline(results: Results, baseline: Baseline | ParityBaseline | None) -> Results:
    """After updating the baseline, if that was asked for."""
    if not baseline:
        return results
    if baseline.updating and not results.complete:  # its differences have not been replayed
        terminal.say(f"{baseline.path}: not updated, since the run is incomplete")
    elif baseline.updating:
        before = baseline.apply(results)
        results, summary = baseline.update(results)
        terminal.show_update(before, summary)
    return baseline.apply(results)


def publish(results: Results, args: Namespace) -> int:
    report([results], args)
    return verdict([results]) if results.complete else INTERRUPTED


def verdict(runs: list[Results]) -> int:
    if (status := max(map(exit_status, runs))) == 2:
        raise UserError("nothing was judged")
    return status


def report(runs: list[Results], args: Namespace) -> None:
    """Files come first, since a closed pipe ends the printing. One that cannot be written costs only itself."""
    on_github = os.environ.get("GITHUB_ACTIONS") == "true"
    summary = os.environ.get("GITHUB_STEP_SUMMARY") if on_github else None
    writers = (args.json, _json), (args.junit, _junit), (args.html, _html), (summary, _summary)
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


def _json(path: Path, runs: list[Results]) -> None:
    if len(runs) > 1:
        raise UserError(f"cannot write {path}: it holds one run, and these files are from {len(runs)}")
    save_results(path, runs[0])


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
