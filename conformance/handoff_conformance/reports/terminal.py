"""Results on the terminal: what went wrong, grouped by case, and then the count."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from handoff_conformance.reports.words import build_name, caveats, rerun, summary, variant
from handoff_conformance.results import Finding, Result, Results, exit_status
from handoff_conformance.text import printable

_STYLES = {"error": "bold magenta", "fail": "bold red", "warn": "bold yellow"}  # worst first
_SIGNS = {"-": "red", "+": "green"}


def say(*pieces: str | tuple[str, str]) -> None:
    """Print one line. A piece is a text, or a text and its style."""
    safe = (printable(piece) if isinstance(piece, str) else (printable(piece[0]), piece[1]) for piece in pieces)
    Console(soft_wrap=True).print(Text.assemble(*safe))


def say_evidence(lines: list[str]) -> None:
    for line in lines:
        say(("    " + line, _SIGNS.get(line[:1], "dim")))


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """On a terminal only, so that logs stay plain."""
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.file.isatty()) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def show(results: Results) -> None:
    by_case: dict[str, list[Result]] = defaultdict(list)
    for result in results["results"]:
        if result["status"] in _STYLES:
            by_case[result["case"]].append(result)
    for troubled in by_case.values():
        _show_case(results, troubled)
    for problem in results["problems"]:
        say(("FAIL ", _STYLES["fail"]), problem)
    skips = Counter(result["reason"] for result in results["results"] if result["status"] == "skip")
    for reason, number in skips.most_common():
        say((f"skipped {number:,}: {reason}", "dim"))
    say(build_name(results["driver"]))
    for caveat in caveats(results):
        say(caveat)
    say((summary(results), "bold red" if exit_status(results) else "bold green"))


def _show_case(results: Results, troubled: list[Result]) -> None:
    worst = min(troubled, key=lambda result: list(_STYLES).index(result["status"]))
    say((worst["status"].upper(), _STYLES[worst["status"]]), f" {worst['case']}   ", (_variants(troubled), "dim"))
    # One fault reads much the same on every provider, so each rule is shown where it first appears.
    by_rule: dict[str, list[tuple[Result, Finding]]] = defaultdict(list)
    for result in troubled:
        for finding in result["findings"]:
            if "known" not in finding:
                by_rule[finding["rule"]].append((result, finding))
    for rule, found in by_rule.items():
        where = _variants([result for result, _ in found])
        for result, finding in found:
            if result is found[0][0]:
                only = "" if where == _variants(troubled) else f"   ({where})"
                say((f"  {rule}", _STYLES[finding["level"]]), f"   {finding['message']}", (only, "dim"))
                say_evidence(finding.get("evidence", []))
    for reason, result in {result["reason"]: result for result in troubled if result["status"] == "error"}.items():
        say(f"  {reason}")
        say_evidence([f"| {line}" for line in result.get("logs", ())])
    say((f"  rerun: {rerun(results, worst)}", "dim"))
    say()


def _variants(results: list[Result]) -> str:
    return ", ".join(dict.fromkeys(map(variant, results)))
