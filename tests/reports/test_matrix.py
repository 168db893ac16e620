import pytest

from handoff_conformance.reports.page import matrix
from handoff_conformance.reports.page.matrix import Cell
from handoff_conformance.spec.requirements import REQUIREMENTS
from reports.samples import GREEN, MIXED, PARITY, finding, result, run, typed


def cells(*runs):
    return {row.requirement: row.cells for row in matrix.of(typed(*runs)).rows}


def test_a_cell_has_the_worst_status_and_counts_cases():
    assert matrix.of(typed(MIXED, GREEN)).columns == [(0, "openai-chat"), (0, "bedrock"), (1, "openai-chat")]
    rows = cells(MIXED, GREEN)
    assert rows[""] == [Cell("error", 1, 6), Cell("fail", 1, 2), Cell("pass", 1, 1)]
    assert rows["calls.answered"] == [Cell("fail", 1, 2), Cell("fail", 1, 2), None]
    assert rows["names.legal"] == [Cell("known", 1, 1), None, None]
    assert rows["run.bounded"] == [Cell("warn", 1, 1), None, None]


def test_a_streamed_failure_counts_against_its_case():
    streamed = result("a", "fail", finding("run.output", "wrong"), stream=True)
    assert cells(run(streamed, result("a", checked=["run.output"])))["run.output"] == [Cell("fail", 1, 1)]


@pytest.mark.parametrize(("more", "outcome"), [({}, "known"), ({"by_design": "docs/tools.md"}, "design")])
def test_a_warning_never_hides_a_broken_must(more, outcome):
    listed = finding("tools.run-once", "never ran", known="", **more)
    warned = finding("tools.run-once", "ran late", level="warn")
    rows = cells(run(result("a", "known", listed), result("b", "known", listed, warned), result("c", "warn", warned)))
    assert rows["tools.run-once"] == rows[""] == [Cell(outcome, 2, 3)]


def test_an_untested_requirement_is_shown_as_that():
    assert cells(GREEN) == {"": [Cell("pass", 1, 1)]} | {rule: [None] for rule in REQUIREMENTS}


def test_parity_has_a_row_for_each_cause():
    assert list(cells(PARITY)) == ["", "parity.tool-name"]


def test_the_largest_difference_comes_first():
    rare, common = finding("parity.calls", "a"), finding("parity.white-space", "b")
    differing = [result("a", "fail", rare, common), result("b", "fail", common)]
    assert list(cells(PARITY | {"results": differing})) == ["", "parity.white-space", "parity.calls"]


def test_a_run_that_was_not_played_to_its_end_passes_nothing():
    cut = {"checked": ["run.output", "run.bounded"], "reason": "it never reached a transfer"}
    warned = finding("run.bounded", "it goes on", level="warn")
    rows = cells(run(result("a", "skip", **cut), result("b", "error", **cut), result("c", "warn", warned, **cut)))
    assert (rows["run.output"], rows["run.bounded"]) == ([None], [Cell("warn", 1, 1)])


def test_many_builds_have_one_column_each():
    assert matrix.of(typed(*[MIXED] * 6)).columns == [(build, "") for build in range(6)]
    assert cells(*[MIXED] * 6)["calls.answered"] == [Cell("fail", 1, 2)] * 6
