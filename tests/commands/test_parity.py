import copy
import json

import pytest
from msgspec.structs import replace

from faults.judging import judge
from faults.variants import command
from handoff_conformance.parity import compare
from handoff_conformance.results.baseline import Baseline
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


@pytest.mark.parametrize(
    ("change", "status", "causes"),
    [
        (lambda t: None, "pass", []),
        (lambda t: last(t).update(system="Be brief."), "fail", ["the system text is worded differently"]),
        (lambda t: last(t).update(system=last(t)["system"] + " "), "fail", ["the system text differs in white space"]),
        (lambda t: t["requests"].pop(), "fail", ["the second build stops sooner"]),
        (lambda t: last(t).update(agent="other"), "fail", ["the builds call different agents"]),
        (lambda t: last(t)["options"].update(parallel_tool_calls=False), "fail", ["tool options differ"]),
        (lambda t: t["tool_runs"][0].update(args={"id": True}), "fail", ["different tools run"]),
        (lambda t: t.update(outputs=["Other."]), "fail", ["the outputs differ"]),
        (lambda t: t.update(refused="invalid"), "fail", ["the first build builds it, and the second refuses"]),
        (lambda t: first_tool(t).update(name=first_tool(t)["name"].upper()), "fail", ["tool names differ in case"]),
        (lambda t: first_tool(t)["parameters"].update(required=[]), "fail", ["a tool has other parameters"]),
        (erase_transfer, "fail", ["the second build erases a call", "only the first build sends a result"]),
        (fail_early, "fail", ["only the second build's run fails"]),
        (lambda t: first_tool(t).update(description="Look."), "warn", ["a tool is described differently"]),
        (lambda t: t["requests"][0]["tools"].reverse(), "warn", ["tools come in another order"]),
        (lambda t: last(t)["messages"][1].update(name="triage"), "warn", ["a reply has another name field"]),
    ],
)
def test_each_difference_has_its_cause_and_no_other(played, change, status, causes):
    other = replace(copy.deepcopy(played), errors=["the wording of an exception"])
    change(other.transcript)
    result = compare(played, other)
    assert result.status == status
    assert all(found.kind for found in result.findings)
    assert [found.message[: len(cause)] for found, cause in zip(result.findings, causes, strict=True)] == causes


def test_cases_that_differ_for_one_cause_are_grouped_and_shown_to_the_character(cli, tmp_path):
    cases = save(tmp_path, one=desk(), two=json.loads(json.dumps(desk()).replace("refunds", "billing")), same=lone())
    ran = cli("parity", "--driver", command(), "--driver", command("other-words"), "--cases", cases)
    assert ran.status == 1
    assert "and 1 other case: tool names differ" in ran.out
    left, right, mark = next(
        lines[i : i + 3]
        for lines in [ran.out.splitlines()]
        for i, line in enumerate(lines)
        if line.startswith("    - ")
    )
    column = mark.index("^")
    assert left[6:column] == right[6:column]
    assert left[column] != right[column]


def test_a_race_and_a_case_that_one_side_cannot_play_are_reported_as_that(cli, tmp_path):
    pair = ("parity", "--driver", command("racing-transfers"), "--driver", command())
    assert "only the first build races" in cli(*pair, "--case", "handoff/two-transfers").out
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


def test_an_accepted_race_may_end_but_not_become_constant(cli, tmp_path):
    def parity(first, *more):
        drivers = ("--driver", command(first), "--driver", command())
        return cli("parity", *drivers, "--case", "handoff/two-transfers", "--baseline", tmp_path / "b.json", *more)

    parity("racing-transfers", "--update-baseline")
    assert [parity(first).status for first in ("racing-transfers", "miniature", "last-transfer-wins")] == [0, 0, 1]


def test_an_update_on_your_own_cases_keeps_the_entries_of_the_built_in_ones(cli, tmp_path):
    drivers = ("--driver", command(), "--driver", command("other-words"))
    update = ("parity", *drivers, "--baseline", tmp_path / "b.json", "--update-baseline")
    cli(*update, "--case", "handoff/one-child")
    cli(*update, "--cases", save(tmp_path / "cases", story=desk()))
    assert {case for cause in Baseline(tmp_path / "b.json", of_parity=True).causes for case in cause.cases} == {
        "handoff/one-child",
        "story",
    }
