"""Results on the terminal: what went wrong, by cause, and then the count."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from handoff_conformance.documents.text import LOG_COMMAND, count, printable
from handoff_conformance.reports import phrases, trouble
from handoff_conformance.results.model import Results, exit_status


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


def show(results: Results, verbose: bool = False) -> None:
    if hints := phrases.hints(results):
        _paragraph([("HINT ", "bold cyan"), hint] for hint in hints)
    causes = trouble.new_causes(results)
    failures = [cause for cause in causes if cause.level != "warn"]
    explained = failures if failures and not verbose else causes
    for cause in explained:
        _paragraph(trouble.explanation(results, cause))
    if warnings := causes[len(explained) :]:
        _paragraph(map(trouble.brief, warnings))
    for troubled in trouble.by_case(results) if verbose else ():
        _paragraph([trouble.heading(troubled), *trouble.account(results, troubled)])
    if causes and results.against:
        say(("- ", "red"), "is the first build, and ", ("+ ", "green"), "the second")
    if causes and not verbose:
        cases = count(len(trouble.by_case(results)), "case")
        say((f"{count(len(causes), 'cause')} in {cases}; -v shows every case", "dim"))
    show_ending(results)


def _paragraph(lines: Iterable[trouble.Line]) -> None:
    for line in lines:
        say(*line)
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
