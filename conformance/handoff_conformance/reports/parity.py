"""A parity comparison on the terminal: cases grouped by the cause of their difference."""

from collections import defaultdict
from os.path import commonprefix

from rich.cells import cell_len

from handoff_conformance.reports.terminal import say, say_evidence, show_ending
from handoff_conformance.results import Finding, Result, Results
from handoff_conformance.text import count, printable, shorten

_HEADINGS = {"fail": ("DIFFER", "bold red"), "warn": ("WARN", "bold yellow")}


def show(results: Results) -> None:
    groups: dict[tuple[str, str, str], list[tuple[Result, Finding]]] = defaultdict(list)
    for result in results["results"]:
        for finding in result["findings"]:
            if "known" not in finding:
                groups[finding["level"], finding["rule"], finding["message"]].append((result, finding))
    for (level, rule, message), found in sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1]))):
        say(_HEADINGS[level], f" {rule}   {message}   ", (count(len(found), "case"), "dim"))
        # Each case is shown where it first differs, and only named under its later causes.
        firsts = [pair for pair in found if level == "fail" and pair[1] is pair[0]["findings"][0]] or found[:1]
        for result, finding in firsts:
            where, *lines = finding.get("evidence") or [""]
            say(f"  {result['case']} ", (where, "dim"))
            say_evidence(_pointed(lines))
        shown = {result["case"] for result, _ in firsts}
        if others := [result["case"] for result, _ in found if result["case"] not in shown]:
            say((f"  also in {shorten(', '.join(others), 300)}", "dim"))
        say()
    _show_rest(results)


def _pointed(lines: list[str]) -> list[str]:
    """The two sides one above the other, with a mark under the first character that differs."""
    if [line[0] for line in lines] != ["-", "+"]:
        return lines
    common = commonprefix([printable(line[2:]) for line in lines])  # noqa: RUF071
    return [*lines, " " * (2 + cell_len(common)) + "^"]


def _show_rest(results: Results) -> None:
    for result in results["results"]:
        if result["status"] == "error":
            say(("ERROR", "bold magenta"), f" {result['case']}   {result['reason']}")
            say_evidence([f"| {line}" for line in result.get("logs", ())])
    say(("- ", "red"), "is the first build, and ", ("+ ", "green"), "the second")
    show_ending(results)
