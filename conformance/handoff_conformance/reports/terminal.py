"""Results on the terminal: what went wrong, grouped by case, and then the count."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from handoff_conformance.documents.text import LOG_COMMAND, count, printable
from handoff_conformance.reports import phrases, trouble
from handoff_conformance.results.model import Results, exit_status

# With fewer, the failures themselves are overview enough.
_CASES_FOR_OVERVIEW = 4


def say(*pieces: trouble.Piece, stderr: bool = False) -> None:
    """Print one line. A piece is a text, or a text and its style."""
    console = Console(soft_wrap=True, stderr=stderr)
    line = Text()
    for piece in pieces:
        text, style = (piece, None) if isinstance(piece, str) else piece
        line.append(printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding), style)
    console.print(Text("\\").join(line.divide(match.end() for match in LOG_COMMAND.finditer(line.plain))))


def say_evidence(lines: list[str]) -> None:
    for line in trouble.evidence_lines(lines):
        say(*line)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """On a terminal only, so that logs stay plain."""
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.file.isatty()) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def show(results: Results) -> None:
    cases = trouble.by_case(results)
    for troubled in cases:
        for line in (trouble.heading(troubled), *trouble.account(results, troubled)):
            say(*line)
        say()
    if len(cases) >= _CASES_FOR_OVERVIEW:
        _show_causes(trouble.causes(results))
    show_ending(results)


def _show_causes(causes: list[trouble.Cause]) -> None:
    width = max((len(cause.name) for cause in causes), default=0)
    for name, level, cases, _ in causes:
        say((f"{level.upper():<5}", trouble.STYLES[level]), f" {name:<{width}}   {count(len(cases), 'case')}")
    say()


def show_ending(results: Results) -> None:
    for problem in results.problems:
        say(("FAIL ", trouble.STYLES["fail"]), problem)
    for skip in phrases.skips(results):
        say((skip, "dim"))
    say(phrases.title(results))
    for caveat in phrases.caveats(results):
        say(caveat)
    say((phrases.summary(results), "bold red" if exit_status(results) else "bold green"))
