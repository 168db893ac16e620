"""A parity comparison on the terminal: cases grouped by the cause of their difference."""

from collections import defaultdict
from os.path import commonprefix

from rich.cells import cell_len

from handoff_conformance.documents.text import count, printable
from handoff_conformance.reports.terminal import say, say_evidence, show_ending
from handoff_conformance.results.model import Finding, Result, Results

_HEADINGS = {"fail": ("DIFFER", "bold red"), "warn": ("WARN", "bold yellow")}
_EXAMPLES = 3  # the other cases of a cause would read much the same


def show(results: Results) -> None:
    groups: dict[tuple[str, str, str], list[tuple[Result, Finding]]] = defaultdict(list)
    for result in results.results:
        for finding in result.findings:
            if finding.known is None:
                groups[finding.level, finding.rule, finding.message].append((result, finding))
    for (level, rule, message), found in sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1]))):
        # The words after a colon are what a group's cases share, and say nothing of a single case.
        cause = message if len(found) > 1 else message.partition(":")[0]
        say(_HEADINGS[level], f" {rule}   {cause}   ", (count(len(found), "case"), "dim"))
        for index, (result, finding) in enumerate(found if level == "fail" else found[:1]):
            where, *lines = finding.evidence or [""]
            say(f"  {result.case} ", (where, "dim"))
            say_evidence(_pointed(lines) if index < _EXAMPLES else [])
        say()
    _show_rest(results)


def _pointed(lines: list[str]) -> list[str]:
    """The two sides one above the other, with a mark under the first character that differs."""
    if [line[0] for line in lines] != ["-", "+"]:
        return lines
    common = commonprefix([printable(line[2:]) for line in lines])  # noqa: RUF071
    return [*lines, " " * (2 + cell_len(common)) + "^"]


def _show_rest(results: Results) -> None:
    for result in results.results:
        if result.status == "error":
            say(("ERROR", "bold magenta"), f" {result.case}   {result.reason}")
            say_evidence([f"| {line}" for line in result.logs])
    say(("- ", "red"), "is the first build, and ", ("+ ", "green"), "the second")
    show_ending(results)
