"""How each requirement fared, by build and provider."""

from collections import defaultdict
from typing import NamedTuple

from handoff_conformance.results.model import Result, Results, Status
from handoff_conformance.spec.requirements import REQUIREMENTS

# Worst first. A sign goes with every colour, for those who cannot tell the colours apart.
SIGNS: dict[Status, str] = {"error": "‼", "fail": "✕", "warn": "!", "known": "≈", "pass": "✓", "skip": "·"}
# With more than these, each build has one column for all its providers.
MAX_COLUMNS = 10
_ALL_CASES = ""


class Column(NamedTuple):
    build: int
    provider: str  # empty for all of them


class Cell(NamedTuple):
    status: Status  # the worst
    cases: int  # that have this status
    tested: int


class Row(NamedTuple):
    rule: str  # empty for the row of whole cases
    cells: list[Cell | None]  # None where no case put it to the test

    @property
    def troubled(self) -> bool:
        return any(cell.status != "pass" for cell in self.cells if cell)

    @property
    def size(self) -> int:
        return sum(cell.tested for cell in self.cells if cell)


class Matrix(NamedTuple):
    columns: list[Column]
    rows: list[Row]


def _worst(*statuses: Status) -> Status:
    return min(statuses, key=list(SIGNS).index)


def marks(result: Result) -> dict[str, Status]:
    """How each rule that this run put to the test fared. A run that was not played to its end vouches for none."""
    is_finished = result.reason is None and result.status not in ("skip", "error")
    found: dict[str, Status] = dict.fromkeys(result.checked if is_finished else (), "pass")
    for finding in result.findings:
        status: Status = "known" if finding.known is not None else finding.level
        found[finding.rule] = _worst(status, found.get(finding.rule, "pass"))
    return found


def of(runs: list[Results]) -> Matrix:
    by_provider = sum(len({result.provider for result in results.results}) for results in runs) <= MAX_COLUMNS
    by_case: dict[tuple[str, Column], dict[str, Status]] = defaultdict(dict)
    for build, results in enumerate(runs):
        for result in results.results:
            for rule, status in ({_ALL_CASES: result.status} | marks(result)).items():
                cases = by_case[rule, Column(build, result.provider if by_provider else "")]
                cases[result.case] = _worst(status, cases.get(result.case, "skip"))
    columns = list(dict.fromkeys(column for _, column in by_case))

    def row(rule: str) -> Row:
        return Row(rule, [_cell(list(by_case[rule, column].values())) for column in columns])

    # A requirement that nothing tested keeps its row: the gap is part of the verdict.
    fixed = [_ALL_CASES, *(REQUIREMENTS if any(not results.against for results in runs) else ())]
    others = [row(rule) for rule in {rule for rule, _ in by_case}.difference(fixed)]
    return Matrix(columns, [*map(row, fixed), *sorted(others, key=lambda each: (-each.size, each.rule))])


def _cell(statuses: list[Status]) -> Cell | None:
    worst = _worst("skip", *statuses)
    return None if worst == "skip" else Cell(worst, statuses.count(worst), len(statuses) - statuses.count("skip"))
