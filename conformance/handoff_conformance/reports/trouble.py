"""What went wrong, as lines that the terminal, JUnit and GitHub all show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handoff_conformance.documents.text import printable
from handoff_conformance.reports.phrases import reason, rerun, variant
from handoff_conformance.results.model import Finding, Result, Results

STYLES = {"error": "bold magenta", "fail": "bold red", "warn": "bold yellow"}  # worst first
_SIGNS = {"-": "red", "+": "green"}

Piece = str | tuple[str, str]  # a text, or a text and its style
Line = list[Piece]


class Cause(NamedTuple):
    """A rule that is newly broken, or `unfinished` for the runs that could not be finished."""

    name: str
    level: str
    cases: list[str]
    example: Result


def plain(lines: Iterable[Line]) -> str:
    texts = ("".join(piece if isinstance(piece, str) else piece[0] for piece in line) for line in lines)
    return "\n".join(map(printable, texts))


def new_findings(result: Result) -> list[Finding]:
    return [finding for finding in result.findings if finding.known is None]


def worst(troubled: list[Result]) -> Result:
    return min(troubled, key=lambda result: list(STYLES).index(result.status))


def by_case(results: Results) -> list[list[Result]]:
    """The results that need attention."""
    cases: dict[str, list[Result]] = defaultdict(list)
    for result in results.results:
        if result.status in STYLES:
            cases[result.case].append(result)
    return list(cases.values())


def causes(results: Results) -> list[Cause]:
    """The worst first, and then the most widespread."""
    found: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results.results:
        if result.status == "error":
            found["unfinished", "error"].append(result)
        for finding in new_findings(result):
            found[finding.rule, finding.level].append(result)
    each = (
        Cause(name, level, list(dict.fromkeys(result.case for result in hit)), hit[0])
        for (name, level), hit in found.items()
    )
    return sorted(each, key=lambda cause: (list(STYLES).index(cause.level), -len(cause.cases), cause.name))


def evidence_lines(evidence: Iterable[str]) -> list[Line]:
    return [[("    " + line, _SIGNS.get(line[:1], "dim"))] for line in evidence]


def heading(troubled: list[Result]) -> Line:
    result = worst(troubled)
    return [(result.status.upper(), STYLES[result.status]), f" {result.case}   ", (_variants(troubled), "dim")]


def account(results: Results, troubled: list[Result]) -> Iterator[Line]:
    """One case's findings and errors, and how to repeat it."""
    # One fault reads much the same on every provider, so each rule is shown where it first appears.
    by_rule: dict[str, list[tuple[Result, Finding]]] = defaultdict(list)
    for result in troubled:
        for finding in new_findings(result):
            by_rule[finding.rule].append((result, finding))
    shown: list[list[str]] = []  # one fault often breaks several rules, with the same evidence
    for rule, found in by_rule.items():
        where = _variants([result for result, _ in found])
        only = "" if where == _variants(troubled) else f"   ({where})"
        for result, finding in found:
            if result is found[0][0]:
                yield [(f"  {rule}", STYLES[finding.level]), f"   {finding.message}", (only, "dim")]
                if (evidence := list(finding.evidence)) not in shown:
                    shown.append(evidence)
                    yield from evidence_lines(evidence)
    for why, result in {reason(result): result for result in troubled if result.status == "error"}.items():
        yield [f"  {why}"]
        yield from evidence_lines(f"| {line}" for line in result.logs)
    if command := rerun(results, worst(troubled)):
        yield [(f"  rerun: {command}", "dim")]


def _variants(results: list[Result]) -> str:
    return ", ".join(dict.fromkeys(map(variant, results)))
