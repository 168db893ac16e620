"""Where two values differ, and what is shown beside what."""

import subprocess
import sys
from functools import reduce
from operator import eq

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_conformance.messages.alignment import align, side_by_side
from handoff_conformance.messages.difference import first_difference, same
from handoff_conformance.reports.page import pairs
from reports.samples import finding, result, run, typed

AT = ("tool_runs", 0)
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.5, "", "a\nb", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "__b", "'\"]", "0"]), inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("left", "right", "path", "sides"),
    [
        ({"__proto__": 1}, {"__proto__": 2}, ("__proto__",), (1, 2)),
        ({"a": [0, True]}, {"a": [0, 1]}, ("a", 1), (True, 1)),
        ({"a": 1, "b": 1}, {"b": 2}, ("a",), (1, None)),
        ({"z": {"y": "1"}, "a": 1}, {"z": {"y": "2"}, "a": "1"}, ("z", "y"), ("1", "2")),
    ],
)
def test_the_first_path_that_differs_is_named(left, right, path, sides):
    found = first_difference({"args": left}, {"args": right}, AT)
    assert found.path == (*AT, "args", *path)
    assert same([found.left, found.right], list(sides))


@given(VALUES, VALUES)
def test_any_two_values_differ_somewhere_unless_they_are_the_same(left, right):
    assert (first_difference({"args": left}, {"args": right}, AT) is None) == same(left, right)


def test_the_deepest_arguments_can_be_compared():
    left, right = (reduce(lambda inner, _: {"a": inner}, range(200), leaf) for leaf in (1, 2))
    assert first_difference(left, right, AT).path[:2] == AT


def test_a_field_that_a_message_does_not_show_is_named():
    message = {"role": "assistant", "content": "Hi."}
    found = first_difference([message | {"name": "a"}], [message | {"name": "b"}], ("messages",))
    assert found.lines() == ['- name: "a"', '+ name: "b"']


def test_deepdiff_is_loaded_only_for_a_difference():
    code = "import sys, handoff_conformance.cli.check; print(*sys.modules)"
    assert "deepdiff" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@given(st.text("abAB", max_size=8), st.text("abAB", max_size=8))
def test_an_alignment_has_every_item_once_and_in_order(left, right):
    shown = side_by_side(align(left, right, eq, str.lower))
    assert "".join(left[one] for one, _ in shown if one is not None) == left
    assert "".join(right[other] for _, other in shown if other is not None) == right


def test_the_page_is_told_which_lines_of_evidence_go_together():
    (results,) = typed(run(result("a", "fail", finding("snapshot", "", "- gone", "  kept", "- old", "+ new"))))
    assert pairs.of(results.results[0])["evidence"] == [[(0, None), (1, 1), (2, 3)]]
