"""Two snapshots differ somewhere unless they are the same, and a stored snapshot reads back whole."""

from functools import reduce

from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_conformance.documents.files import write_file
from handoff_conformance.messages.difference import canonical, same
from handoff_conformance.snapshots import common
from handoff_conformance.snapshots.differences import differences
from handoff_conformance.snapshots.files import VARIANTS, CaseSnapshots, own_text, read_own
from handoff_conformance.snapshots.wire import unread_fields

TEXTS = st.sampled_from(["", "a", "a\nb", "b\na", "a\n", "\ud800", "x" * 130, "a\n\n" + "x" * 130 + "\n\n"])
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.5, "", "a\nb", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "__b", "like"]), inner),
    max_leaves=3,
)
CALLS = st.lists(
    st.fixed_dictionaries({"id": st.just("1"), "name": st.sampled_from("fg"), "args": VALUES}), min_size=1, max_size=2
)
MESSAGES = st.fixed_dictionaries(
    {"role": st.just("assistant"), "content": TEXTS}, optional={"calls": CALLS, "name": st.sampled_from("mn")}
)
TOOLS = st.fixed_dictionaries({"name": st.sampled_from(["f", "g", "F"]), "description": TEXTS, "parameters": VALUES})
REQUESTS = st.fixed_dictionaries(
    {
        "agent": st.just("a"),
        "system": TEXTS,
        "messages": st.lists(MESSAGES, max_size=2),
        "tools": st.lists(TOOLS, max_size=2, unique_by=lambda tool: tool["name"]),
        "settings": st.dictionaries(st.sampled_from("st"), VALUES),
        "message_fields": st.lists(
            st.tuples(st.sampled_from(["m[0].x", "m[1].x"]), st.booleans()).map(list), max_size=1
        ),
    },
    optional={"parallel_tool_calls": st.booleans()},
)
RUNS = st.fixed_dictionaries(
    {
        "requests": st.lists(REQUESTS, max_size=3),
        "tool_runs": st.just([]),
        "outputs": st.lists(st.none() | TEXTS, max_size=2),
    },
    optional={"refused": st.just("invalid")},
)


def run_of(request):
    return {"requests": [request], "tool_runs": [], "outputs": []}


@given(REQUESTS, REQUESTS, st.sampled_from(["system", "messages", "tools", "settings", "message_fields"]))
def test_a_request_that_differs_in_any_one_part_is_a_difference(one, other, part):
    assert bool(differences(run_of(one), run_of(one | {part: other[part]}))) != same(one[part], other[part])


def test_the_deepest_values_can_be_compared():
    one, other = ({"built": reduce(lambda inner, _: {"a": inner}, range(200), leaf)} for leaf in (1, True))
    (found,) = differences(one, other)
    assert canonical([found.left, found.right]) == "[[1], [true]]"


@settings(max_examples=60)
@given(st.lists(RUNS, min_size=1, max_size=3))
def test_stored_snapshots_read_back_whole(tmp_path_factory, runs):
    outcomes = [[run] for run in (*runs, runs[0])] + [list({canonical(run): run for run in runs}.values())]  # a race
    snapshots = CaseSnapshots("0", dict(zip(VARIANTS, outcomes, strict=False)))
    values = common.renewed({}, [snapshots] * 3, [])
    stored = common.with_names(snapshots, {canonical(value): name for name, value in values.items()})
    write_file(path := tmp_path_factory.getbasetemp() / "case.json", own_text("case", stored))
    assert same(common.with_values(read_own(path), values).runs, snapshots.runs)


def test_a_field_that_no_reader_knows_is_kept():
    block = '{"type": "tool_result", "tool_use_id": "1", "content": "No.", "is_error": true, "novel": {"text": "x"}}'
    tools = '[{"name": "f", "input_schema": {}, "strict": true}, {"type": "web_search", "name": "search"}]'
    found = unread_fields(f'{{"top_k": 1, "tools": {tools}, "messages": [{{"role": "user", "content": [{block}]}}]}}')
    assert found == (
        {"other_tools": [{"type": "web_search", "name": "search"}], "top_k": 1},
        {"f": {"strict": True}},
        [["messages[0].content[0].is_error", True], ["messages[0].content[0].novel", {"text": "x"}]],
        {},
    )
