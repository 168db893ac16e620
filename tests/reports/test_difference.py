"""What is shown beside what."""

from operator import eq

from hypothesis import given
from hypothesis import strategies as st

from handoff_conformance.messages.alignment import align, side_by_side
from handoff_conformance.reports.page import pairs
from reports.samples import finding, result, run, typed


@given(st.text("abAB", max_size=8), st.text("abAB", max_size=8))
def test_an_alignment_has_every_item_once_and_in_order(left, right):
    shown = side_by_side(align(left, right, eq, str.lower))
    assert "".join(left[one] for one, _ in shown if one is not None) == left
    assert "".join(right[other] for _, other in shown if other is not None) == right


def test_the_page_is_told_which_lines_of_evidence_go_together():
    (results,) = typed(run(result("a", "fail", finding("snapshot", "", "- gone", "  kept", "- old", "+ new"))))
    assert pairs.of(results.results[0])["evidence"] == [[(0, None), (1, 1), (2, 3)]]
