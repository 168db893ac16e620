import copy
import json
from itertools import permutations

import pytest
from msgspec.structs import replace

from commands.builds import build, sending, sometimes
from faults.judging import judge
from faults.variants import command
from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.gate.decide import decide
from handoff_conformance.gate.options import Options
from handoff_conformance.gate.update import update
from handoff_conformance.parity.compare import compare_case
from handoff_conformance.parity.sides import SideRun
from handoff_conformance.snapshots.comparison import Comparison
from reports.samples import hello, run, typed
from stories import desk, lone, read, save, statuses


@pytest.fixture(scope="module")
def played():
    (result,) = judge("miniature", ["swarm/tool-then-transfer"])
    return result


def last(transcript):
    return transcript["requests"][-1]


def erase_transfer(transcript):
    del last(transcript)["messages"][1]["calls"][1], last(transcript)["messages"][3]


def fail_early(transcript):
    transcript["requests"].pop()
    transcript["outputs"] = [None]


def first_tool(transcript):
    return transcript["requests"][0]["tools"][0]


def in_body(index, edit):
    """Changes what only a request's body shows."""

    def change(result):
        edit(body := json.loads(result.raw[index]))
        result.raw[index] = json.dumps(body)

    return change


def in_transcript(edit):
    return lambda result: edit(result.transcript)


def line_parameter(transcript):
    return first_tool(transcript)["parameters"]["properties"]["line"]


FAILING = {
    "The system text has this text only in the TypeScript build": in_transcript(
        lambda t: last(t).update(system=last(t)["system"] + " ")
    ),
    "An agent makes a further request only in the Python build": in_transcript(lambda t: t["requests"].pop()),
    "The SDK runs a tool only in the Python build": in_transcript(lambda t: t["tool_runs"].pop()),
    "The turn's answer differs": in_transcript(lambda t: t.update(outputs=["Other."])),
    "A tool's result differs": in_transcript(lambda t: last(t)["messages"][2].update(content="Fine.")),
    "A user message differs": in_transcript(lambda t: last(t)["messages"][0].update(content="Hi.")),
    "A request sets parallel_tool_calls only in the TypeScript build": in_transcript(
        lambda t: last(t)["options"].update(parallel_tool_calls=False)
    ),
    "The description of the tool usage differs": in_transcript(lambda t: first_tool(t).update(description="Look.")),
    "The tool usage requires a parameter only in the Python build": in_transcript(
        lambda t: first_tool(t)["parameters"].update(required=[])
    ),
    "The type of the parameter line of the tool usage differs": in_transcript(
        lambda t: line_parameter(t).update(type="number")
    ),
    "The parameter line of the tool usage has a default only in the TypeScript build": in_transcript(
        lambda t: line_parameter(t).update(default="1")
    ),
    "The tool usage has the field strict only in the TypeScript build": in_body(
        0, lambda body: body["tools"][0]["function"].update(strict=True)
    ),
    "The setting model differs": in_body(1, lambda body: body.update(model="another")),
    "A request sets temperature only in the TypeScript build": in_body(1, lambda body: body.update(temperature=0)),
    "A message has the field cache_control only in the TypeScript build": in_body(
        1, lambda body: body["messages"][3].update(cache_control={"a": 1})
    ),
}


def pair(played, *changes, **options):
    other = replace(copy.deepcopy(played.shown), errors=["the wording of an exception"])
    for change in changes:
        change(other)
    job = typed(run(against=hello("acme", "typescript")))[0].observations
    runs = compare_case([SideRun.of(played)], [SideRun(played.run, other)], job.builds, Comparison(**options))
    return replace(job, runs=runs)


def compared(played, *changes, baseline=None, **options):
    (result,) = decide(pair(played, *changes, **options), baseline, Options()).results.results
    return result


@pytest.mark.parametrize(
    ("change", "status", "messages"),
    [
        *((change, "fail", [message]) for message, change in FAILING.items()),
        (
            in_transcript(lambda t: t.update(refused="invalid")),
            "fail",
            ["The SDK refuses the team only in the TypeScript build"],
        ),
        (in_transcript(fail_early), "fail", ["The turn fails only in the TypeScript build"]),
        (
            in_transcript(erase_transfer),
            "fail",
            [
                "An earlier reply holds a call only in the Python build",
                "A request holds a tool's result only in the Python build",
            ],
        ),
        (
            in_transcript(lambda t: t["requests"][0]["tools"].reverse()),
            "warn",
            ["A tool in the list of tools has moved"],
        ),
        (in_transcript(lambda t: t.update(built={"calls": {}})), "pass", []),
        (in_transcript(lambda t: line_parameter(t).update(title="Line")), "pass", []),
        (in_transcript(lambda t: line_parameter(t).update(default=None, type=["string", "null"])), "pass", []),
        (in_transcript(lambda t: line_parameter(t).update(maximum=2**53 - 1)), "pass", []),
        (
            in_transcript(lambda t: line_parameter(t).update(type=["string", "null"])),
            "fail",
            ["The type of the parameter line of the tool usage differs"],
        ),
        (in_body(0, lambda body: body.update(stream=False, tool_choice="auto", n=1, stop=None)), "pass", []),
    ],
)
def test_each_difference_is_named_and_no_other(played, change, status, messages):
    result = compared(played, change)
    assert (result.status, [found.message for found in result.findings]) == (status, messages)


@pytest.mark.parametrize(
    ("text", "status"), [('{"a":[1,2]}', "warn"), ('Got {"a":[1,2]}', "fail"), ('{"a":[1]}', "fail")]
)
def test_json_that_differs_only_in_spacing_warns(played, text, status):
    spaced = copy.deepcopy(played)
    last(spaced.transcript)["messages"][2]["content"] = '{"a": [1, 2]}'
    assert compared(spaced, in_transcript(lambda t: last(t)["messages"][2].update(content=text))).status == status


def test_a_tool_or_a_path_can_be_ignored(played):
    names = "The description of the tool usage differs", "The setting model differs", "The turn's answer differs"
    result = compared(played, *map(FAILING.get, names), ignored=["tools.usage", "settings.mod*"])
    assert [found.message for found in result.findings] == [names[2]]


def test_no_accepted_difference_hides_another(played, tmp_path):
    beside = {name: change for name, change in FAILING.items() if "a further request" not in name}
    for number, (accepted, planted) in enumerate(permutations(beside.values(), 2)):
        update(pair(played, accepted), path := tmp_path / f"{number}.json", Options(updating=True), False)
        baseline = baseline_file.opened(path, of_parity=True)
        both = [accepted], [accepted, planted]
        assert [compared(played, *each, baseline=baseline).status for each in both] == ["known", "fail"]


def test_cases_that_differ_for_one_cause_are_grouped_and_shown_to_the_character(cli, tmp_path):
    cases = save(tmp_path, one=desk(), two=json.loads(json.dumps(desk()).replace("refunds", "billing")), same=lone())
    ran = cli("parity", "--driver", command(), "--driver", command("other-words"), "--cases", cases)
    assert ran.status == 1
    assert "FAIL A user message differs (2 cases)" in ran.out
    left, right, mark = next(
        lines[i : i + 3]
        for lines in [ran.out.splitlines()]
        for i, line in enumerate(lines)
        if line.startswith("    - [Tool result]")
    )
    column = mark.index("^")
    assert left[6:column] == right[6:column]
    assert left[column] != right[column]


def test_a_race_and_a_case_that_one_side_cannot_play_are_reported_as_that(cli, tmp_path):
    pair = "parity", "--driver", sometimes("last-transfer-wins", ".x."), "--driver", command()
    (baseline := tmp_path / "b.json").write_text('{"format": 3, "entries": []}')
    ran = cli(*pair, "--case", "handoff/two-transfers", "--case", "handoff/lone-answer", "--baseline", baseline)
    assert (ran.status, "the first build races in it" in ran.out) == (0, True)
    ran = cli(*pair, "--case", "handoff/two-transfers", "--case", "handoff/lone-answer", "--strict")
    assert (ran.status, "the first build races in it" in ran.out) == (1, True)
    ran = cli(
        "parity", "--driver", command(), "--driver", command("one-call-at-a-time"), "--case", "handoff/lone-[ap]*"
    )
    assert "the second build cannot play it: under the declared design, no reply has several calls" in ran.out


@pytest.fixture
def results(cli, tmp_path):
    def make(name, driver="miniature", **cases):
        path = tmp_path / f"{name}.json"
        cli("check", "--driver", command(driver), "--cases", save(tmp_path / name, **cases), "--json", path)
        return path

    return make


def test_two_results_files_compare_with_accepted_differences(cli, results, tmp_path):
    pair = results("a", story=desk(), extra=lone()), results("b", "other-words", story=desk())
    baseline = ("--baseline", tmp_path / "accepted.json")
    assert cli("parity", *pair).status == 1
    cli("parity", *pair, *baseline, "--update-baseline")
    assert cli("parity", *pair, *baseline, "--json", tmp_path / "p.json").status == 0
    assert statuses(tmp_path / "p.json") == {"extra": "skip", "story": "known"}
    assert cli("parity", pair[0], pair[0], *baseline).status == 1  # the accepted difference is gone


def test_results_that_cannot_be_compared_exit_2(cli, results):
    first = results("a", story=lone())
    for other, message in [
        (results("b", story=lone("Another question.")), "different versions of 1 case: story"),
        (results("c", other=lone()), "no case in common"),
    ]:
        ran = cli("parity", first, other)
        assert ran.status == 2
        assert message in ran.err


def test_incomplete_results_are_never_green(cli, results):
    path = results("a", story=lone())
    path.write_text(json.dumps(read(path) | {"complete": False}))
    assert cli("parity", path, path).status == 1


@pytest.fixture
def folder(cli, tmp_path):
    cases = save(tmp_path / "cases", story=desk(), lone=lone())

    def record(name, edit):
        driver = sending(edit).replace("dict()", f"dict(name={json.dumps(name)})")
        cli(
            "check",
            "--driver",
            driver,
            "--cases",
            cases,
            "--baseline",
            tmp_path / name / "baseline.json",
            "--update-baseline",
        )
        return tmp_path / name / "snapshots"

    return record


def test_a_baseline_names_both_values_in_either_order_and_shows_what_became_of_them(cli, folder, tmp_path):
    ours, theirs = folder("ours", "body['max_tokens'] = 100"), folder("theirs", "body['max_tokens'] = 200")
    baseline = "--baseline", tmp_path / "parity.json"
    assert cli("parity", ours, theirs, *baseline, "--update-baseline").status == 0
    assert read(baseline[1])["entries"][0]["differences"] == [
        {"path": "settings.max_tokens", "values": {"ours (python)": [100], "theirs (python)": [200]}}
    ]
    assert cli("parity", theirs, ours, *baseline).status == 0
    ran = cli("parity", folder("theirs", "body['max_tokens'] = 1"), ours, *baseline)
    assert (ran.status, ran.out.count("FAIL")) == (1, 1)
    assert "    - 1\n    + 100\n" in ran.out
    assert "accepted for theirs (python): 200\n" in ran.out


def test_snapshots_results_and_drivers_compare_in_any_mix(cli, folder, results, tmp_path):
    stored, saved = folder("ours", "pass"), results("saved", story=desk(), lone=lone())
    cases = "--cases", tmp_path / "cases"
    assert cli("parity", stored, saved).status == cli("parity", stored, "--driver", command(), *cases).status == 0
    assert cli("parity", stored, "--driver", command("other-words"), *cases).status == 1
    assert "_build.json" in cli("parity", stored, tmp_path / "cases").err


def test_strict_parity_fails_on_a_case_that_both_builds_play_and_one_folder_lacks(cli, tmp_path):
    cases = save(tmp_path / "cases", story=desk(), lone=lone())

    def recorded(name, driver, *more):
        cli("check", "--driver", driver, "--cases", cases, "--baseline", tmp_path / name, "--update-baseline", *more)
        return tmp_path / f"{name}-snapshots"

    whole, narrowed = recorded("a", command()), recorded("b", command(), "--case", "lone")
    unable = recorded("c", build(hello="kinds=['agent']"))
    assert [cli("parity", whole, narrowed, *more).status for more in ((), ("--strict",))] == [0, 1]
    assert cli("parity", whole, unable, "--strict").status == 0


def test_an_update_on_your_own_cases_keeps_the_entries_of_the_built_in_ones(cli, tmp_path):
    drivers = ("--driver", command(), "--driver", command("other-words"))
    update = ("parity", *drivers, "--baseline", tmp_path / "b.json", "--update-baseline")
    cli(*update, "--case", "handoff/one-child")
    cli(*update, "--cases", save(tmp_path / "cases", story=lone()))
    assert cli(*update[:-1], "--case", "handoff/one-child").status == 0
