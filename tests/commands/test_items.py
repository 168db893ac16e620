"""One real difference is one item, the worst comes first, and a difference is accepted once for every case."""

import copy
import json
from itertools import combinations, permutations

import pytest
from msgspec.structs import replace

from faults.judging import judge
from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.cases.files import case_files
from handoff_conformance.gate.decide import decide
from handoff_conformance.gate.options import Options
from handoff_conformance.gate.update import update
from handoff_conformance.parity.compare import compare_case
from handoff_conformance.parity.sides import SideRun
from handoff_conformance.reports.failure_text import explanation, new_causes, plain, subject
from handoff_conformance.snapshots.comparison import Comparison
from reports.samples import hello, run, typed

CASES = "swarm/tool-then-transfer", "handoff/tool-then-transfer", "delegation/one-worker"
PROMPT = "Follow these rules.\n* Keep each answer terse.\n* Never guess a figure.\n\nAnswer in the user's language."


@pytest.fixture(scope="module")
def played():
    return {result.case: result for result in judge("miniature", CASES)}


def in_requests(edit):
    def change(play):
        for request in play.transcript["requests"]:
            edit(request)

    return change


def in_bodies(edit):
    def change(play):
        for index, raw in enumerate(play.raw):
            edit(body := json.loads(raw))
            play.raw[index] = json.dumps(body)

    return change


def in_system(edit):
    return in_requests(lambda request: request.update(system=edit(request["system"])))


def in_tools(edit):
    return in_requests(lambda request: [edit(tool) for tool in request["tools"]])


def rewording(old, new):
    return in_system(lambda text: text.replace(old, new))


def setting(**values):
    return in_bodies(lambda body: body.update(values))


def with_a_built_in_tool(request):
    parameters = {"type": "object", "properties": {"path": {"type": "string"}, "limit": {"type": "integer"}}}
    request["tools"].append({"name": "read", "description": "Reads a file. Use it freely.", "parameters": parameters})


def in_read(edit):
    return in_requests(lambda request: edit(request["tools"][-1]))


def leak_instructions(play):
    first, second = play.transcript["requests"][:2]
    if first["agent"] != second["agent"]:
        first["system"] += "\n" + second["system"].partition("\n")[0]


def fail_the_turn(play):
    play.transcript["outputs"][-1] = None


def pair(played, *changes, alike=(), cases=CASES):
    job, runs = typed(run(against=hello("acme", "typescript")))[0].observations, []
    for result in map(played.get, cases):
        one = replace(copy.deepcopy(result.shown), errors=["KeyError: no such state"])
        for change in (in_system(lambda text: f"{text}\n{PROMPT}"), in_requests(with_a_built_in_tool), *alike):
            change(one)
        other = copy.deepcopy(one)
        for change in changes:
            change(other)
        sides = ([SideRun(result.run, play)] for play in (one, other))
        runs += compare_case(*sides, job.builds, Comparison(case_files=case_files(None)))
    return replace(job, runs=runs)


def items(played, *changes, baseline=None, **more):
    """Each as the terminal shows it."""
    results = decide(pair(played, *changes, **more), baseline, Options()).results
    return [plain(explanation(results, cause)) for cause in new_causes(results)]


@pytest.fixture
def accept(played, tmp_path):
    def accepted(*changes, **more):
        (path := tmp_path / "parity.json").unlink(missing_ok=True)
        update(pair(played, *changes, **more), path, Options(updating=True), False)
        return baseline_file.opened(path, of_parity=True)

    return accepted


# The worst first, each with words that only its own item shows.
PLANTED = {
    "KeyError: no such state": fail_the_turn,
    "holds another agent's instructions": leak_instructions,
    "+ - ": rewording("* ", "- "),
    "each answer long": rewording("terse", "long"),
    "Always guess": rewording("Never", "Always"),
    "sets temperature": setting(temperature=0),
    '+ "number"': in_read(lambda tool: tool["parameters"]["properties"]["limit"].update(type="number")),
    "Use it sparingly": in_read(lambda tool: tool.update(description="Reads a file. Use it sparingly.")),
}
# On one line, two edits with no more than two words between them are one.
APART = [names for names in permutations(PLANTED, 2) if "+ - " not in names or "Always guess" not in names]


@pytest.mark.parametrize("name", PLANTED)
def test_one_difference_in_many_cases_and_requests_is_one_item(played, name):
    (item,) = items(played, PLANTED[name])
    assert name in item


def test_no_planted_difference_is_hidden_behind_another(played):
    for names in (each for each in combinations(PLANTED, 2) if each in APART):
        shown = "\n".join(items(played, *map(PLANTED.get, names)))
        assert all(name in shown for name in names), names


@pytest.mark.parametrize("accepted", PLANTED)
def test_no_planted_difference_is_hidden_behind_an_accepted_one(played, accept, accepted):
    baseline = accept(PLANTED[accepted])
    assert items(played, PLANTED[accepted], baseline=baseline) == []
    for planted in PLANTED.keys() - {accepted}:
        shown = items(played, PLANTED[accepted], PLANTED[planted], baseline=baseline)
        assert planted in shown[0] and (len(shown) == 1 or (accepted, planted) not in APART)


def test_items_are_ordered_by_harm_and_one_tool_has_one_heading(played):
    changes = [change for name, change in PLANTED.items() if name not in ("+ - ", "Always guess")]
    results = decide(pair(played, *reversed(changes)), None, Options()).results
    assert list(map(subject, new_causes(results))) == [
        "The turn fails only in the TypeScript build",
        "The system text holds another agent's instructions only in the TypeScript build",
        "The system text differs",
        "A request sets temperature only in the TypeScript build",
        "The tool read differs in 2 ways",
    ]


def test_one_edit_at_many_paths_names_each_with_its_own_count(played):
    (item,) = items(played, in_tools(lambda tool: tool["parameters"].update(maxProperties=9)))
    assert "tools.read.parameters.maxProperties (3 cases)" in item
    assert "tools.<tool>.parameters.maxProperties (2 cases)" in item


def test_a_moved_line_or_tool_reads_as_moved(played):
    last_line_first = in_system(lambda text: "\n".join([*text.split("\n")[-1:], *text.split("\n")[:-1]]))
    last_tool_first = in_requests(lambda request: request["tools"].insert(0, request["tools"].pop()))
    assert "A part of the system text has moved (3 cases)" in items(played, last_line_first)[0]
    assert all("A tool in the list of tools has moved" in each for each in items(played, last_tool_first))


def test_a_tool_with_a_wholly_new_name_is_one_item(played):
    (item,) = items(played, in_read(lambda tool: tool.update(name="open")))
    assert "has another name" in item


@pytest.mark.parametrize("alike", ["terse\u00a0", "te\u200brse", "t\u0435rse", "terse "])
def test_no_diff_shows_two_lines_that_look_equal(played, alike):
    ended = [rewording("terse.", "terse")]
    (item,) = items(played, rewording("terse", alike), alike=ended)
    minus, plus = (line[6:] for line in item.split("\n") if line[:6] in ("    - ", "    + "))
    assert plus.isascii() and minus.strip() != plus.strip()


def test_the_diff_of_a_long_line_shows_the_place_that_differs(played):
    longer = rewording("Never", "word " * 3000 + "Never")
    (item,) = items(played, rewording("a figure", "a date"), alike=[longer])
    assert "Never guess a figure" in item and "Never guess a date" in item


def test_a_difference_is_accepted_for_a_new_case_and_beside_a_change_to_both_builds(played, accept):
    changes = [change for name, change in PLANTED.items() if change not in (fail_the_turn, leak_instructions)]
    baseline = accept(*changes, cases=CASES[:1])
    assert "cases" not in json.dumps(json.loads(baseline.path.read_text())["entries"])
    assert items(played, *changes, baseline=baseline) == []
    assert items(played, *changes, baseline=baseline, alike=[rewording("each answer", "every single reply")]) == []


def test_a_difference_goes_stale_only_in_a_full_comparison(played, accept):
    baseline, mended = accept(setting(temperature=0), setting(seed=1)), pair(played, setting(seed=1))
    (stale,) = decide(mended, baseline, Options()).results.fixed
    assert "settings.temperature no longer differs" in stale
    assert not decide(replace(mended, filtered=True), baseline, Options()).results.fixed


def test_an_sdks_own_xml_tag_does_not_stand_for_the_cases_text(played, accept):
    without_instructions = in_system(lambda text: text.partition("\n")[2])
    untagged, tagged = rewording("<instructions>\n", ""), rewording(PROMPT, f"<instructions>\n{PROMPT}")
    baseline = accept(untagged, alike=[tagged])
    assert "holds the agent's instructions" not in items(played, untagged, alike=[tagged])[0]
    assert "holds the agent's instructions" in items(played, without_instructions, baseline=baseline)[0]


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [
        ({"toolConfig": {"toolChoice": {"auto": {}}}}, {"toolConfig": {"toolChoice": {"any": {}}}}, True),
        ({}, {"web_search_options": {}}, True),
        ({}, {"modalities": []}, True),
        ({}, {"toolConfig": {"toolChoice": {"auto": {}}}}, False),
        ({}, {"metadata": {}, "stop": []}, False),
    ],
)
def test_an_empty_value_is_ignored_only_where_it_is_a_listed_default(played, one, other, differs):
    assert len(items(played, setting(**other), alike=[setting(**one)])) == differs


def test_a_message_that_one_build_sends_in_two_is_one_item_and_no_lost_text(played):
    def say_more(request):
        request["messages"][0]["content"] += "\nThank you."

    def send_apart(request):
        texts = request["messages"][0]["content"].split("\n")
        request["messages"][:1] = [{"role": "user", "content": text} for text in texts]

    (item,) = items(played, in_requests(send_apart), alike=[in_requests(say_more)])
    assert item.startswith("FAIL A user message is sent as several messages only in the TypeScript build")


def test_a_wholly_other_wrapper_is_one_item_unless_a_text_of_the_case_is_lost(played):
    def wrapped(template):
        def wrap(request):
            request["messages"][0]["content"] = template.format(request["messages"][0]["content"])

        return in_requests(wrap)

    assert len(items(played, wrapped("Context:\n\nThe user wrote {}\n\nGo on."))) == 1
    assert "holds the user's input only in the Python build" in items(played, wrapped("Context:\n\nGo on."))[0]


def test_how_a_reply_is_delivered_is_no_difference(played):
    def streamed(play):
        play.http[:] = [{"query": {"alt": "sse"}} for _ in play.http]

    assert all(each.shown.http for each in played.values())
    assert items(played, streamed, setting(stream=True)) == []


def test_what_differs_only_where_the_run_takes_another_course_stands_under_that(played):
    def rerun_and_lose_a_result(play):
        play.transcript["tool_runs"].append(play.transcript["tool_runs"][0])
        play.transcript["requests"][-1]["messages"][2]["content"] = "Nothing."

    (same,), (other,) = (pair(played, *each, cases=CASES[:1]).runs for each in ([], [rerun_and_lose_a_result]))
    streamed = replace(other, variant=other.variant._replace(stream=True))
    found = new_causes(decide(replace(pair(played), runs=[same, streamed]), None, Options()).results)
    assert list(map(subject, found)) == ["The SDK runs a tool only in the TypeScript build"]
    assert found[0].below


def test_names_that_differ_only_in_their_capitals_are_one_item_with_each_path(played):
    (item,) = items(played, in_tools(lambda tool: tool.update(name=tool["name"].title())))
    assert "tools.Read.name (3 cases)" in item and "tools.Usage.name (1 case)" in item


def test_a_case_that_names_a_tool_by_a_word_of_the_sdks_text_shows_the_same_item(played, accept):
    added = in_system(lambda text: f"{text}\n\nMind the cost.\nReport your usage of each tool.\nBe polite.")
    (item,) = items(played, added)
    assert "(3 cases)" in item and "With it" not in item
    assert items(played, added, baseline=accept(added, cases=CASES[1:])) == []
