"""What was skipped: what the driver could declare to play more, and then the other reasons."""

from collections import defaultdict
from typing import NamedTuple

from handoff_conformance.documents.text import count
from handoff_conformance.protocol.undeclared import Declaration, declarations
from handoff_conformance.reports import outcomes
from handoff_conformance.reports.phrases import reason
from handoff_conformance.results.model import Result, Results

_MAX_LINES = 8


class SkipGroup(NamedTuple):
    """The skipped runs that lack one declaration, or that have one other reason."""

    subject: str
    extent: str  # how many cases or runs
    results: list[Result]


def skip_groups(results: Results) -> list[SkipGroup]:
    """Declarations come first. Each part has its largest group first."""
    unplayed = {case for case, outcome in outcomes.of_cases(results).items() if outcome == "skip"}
    by_declaration: dict[Declaration, list[Result]] = defaultdict(list)
    by_reason: dict[str, list[Result]] = defaultdict(list)
    for result in (result for result in results.results if result.status == "skip"):
        if result.run.undeclared and result.case in unplayed:
            for declaration in declarations(result.run.undeclared):
                by_declaration[declaration].append(result)
        else:
            by_reason[reason(result)].append(result)
    return [
        *(
            SkipGroup(f"declare {declaration}", _gain(*_added_cases(runs)), runs)
            for declaration, runs in sorted(
                by_declaration.items(), key=lambda item: _added_cases(item[1]), reverse=True
            )
        ),
        *(
            SkipGroup(why, _extent(runs, unplayed), runs)
            for why, runs in sorted(by_reason.items(), key=lambda item: -len(_cases(item[1])))
        ),
    ]


def _cases(runs: list[Result]) -> set[str]:
    return {run.case for run in runs}


def _added_cases(runs: list[Result]) -> tuple[int, int]:
    """How many cases one declaration would add by itself, and how many more need other declarations too."""
    alone = len({run.case for run in runs if len(declarations(run.run.undeclared)) == 1})
    return alone, len(_cases(runs)) - alone


def _gain(alone: int, with_others: int) -> str:
    if not alone:
        return f"adds {count(with_others, 'case')} with other declarations"
    return f"adds {count(alone, 'case')}" + (
        f", and {with_others:,} more with other declarations" if with_others else ""
    )


def _extent(runs: list[Result], unplayed: set[str]) -> str:
    cases = count(len(_cases(runs)), "case")
    return cases if _cases(runs) <= unplayed else f"{count(len(runs), 'run')} of {cases}"


def skip_lines(results: Results) -> list[str]:
    """A heading and a short list. Empty if nothing was skipped."""
    groups = skip_groups(results)
    lines = [f"  {group.subject}: {group.extent}" for group in groups]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES - 1 :] = [f"  and {len(lines) - _MAX_LINES + 1} more, which the HTML report lists"]
    return [f"{outcomes.words(results)['skip'].capitalize()}:", *lines] if lines else []
