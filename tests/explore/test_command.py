"""`explore` finds faults, shrinks them, and writes cases that replay."""

import json
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from commands.builds import MISQUOTES, build, sending
from faults.variants import command
from handoff_conformance.plan.load import load_case
from stories import read

LOST_RESULT = command("result-lost-beside-transfer")


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def explore(cli):
    def run(driver, *more, examples=20):
        return cli("explore", "--driver", driver, "--seed", 1, "--examples", examples, *more)

    return run


def flaky(name, *more):
    return shlex.join([sys.executable, str(Path(__file__).with_name("flaky_drivers.py")), name, *more])


def replay(ran, name):
    """The arguments of the command that was printed for one case."""
    (line,) = re.findall(rf"rerun: handoff-conformance (.* --case {name}(?: .*)?)", ran.out)
    return shlex.split(line)


def outline(name):
    """A written case's agents, and the outcomes of each reply's calls."""
    plan = load_case(name, Path("found", f"{name}.json")).plan
    return len(plan.roles), [[action.outcome for action in step.actions] for step in plan.steps]


def test_nothing_is_found_in_the_reference(cli, tmp_path):
    ran = cli("explore", "--seed", 1, "--examples", 15, "--strict")
    assert (ran.status, ran.out.splitlines()[-1]) == (0, "15 cases from seed 1: nothing found")
    assert list(tmp_path.iterdir()) == []


def test_a_lost_result_shrinks_to_two_agents_and_one_reply_with_calls(cli, explore):
    ran = explore(LOST_RESULT)
    agents, (calls, answer) = outline("tools.result-delivered")
    assert (ran.status, agents, sorted(calls), answer) == (1, 2, ["routes", "runs"], [])
    assert read(Path("found/tools.result-delivered.json"))["covers"] == ["tools.result-delivered"]
    words = replay(ran, "tools.result-delivered")
    again = cli(*words)
    assert again.status == 1 and "the request lacks the result of find_order" in again.out
    assert cli(*[command() if word == LOST_RESULT else word for word in words]).status == 0


def test_it_goes_on_and_keeps_one_case_for_each_rule(explore):
    ran = explore(command("results-swapped"))
    names = sorted(path.stem for path in Path("found").iterdir())
    assert {"delegation.reply", "tools.result-delivered"} <= set(names)
    assert sorted(re.findall("^(?:FAIL|WARN) (\\S+)", ran.out, re.MULTILINE)) == names
    assert "20 cases from seed 1" in ran.out


def test_what_follows_from_a_fault_gets_no_case_of_its_own(explore):
    ran = explore(sending("body['messages'] = [m for m in body['messages'] if m['role'] != 'tool']"), examples=2)
    assert [path.stem for path in Path("found").iterdir()] == ["calls.answered"]
    assert "request.accepted" in ran.out


def test_two_jobs_share_the_cases_and_shrink_as_far(explore):
    counted = shlex.join(["sh", "-c", f"tee $$.requests | {LOST_RESULT}"])
    ran = explore(counted, "--jobs", 2, examples=40)
    agents, (calls, answer) = outline("tools.result-delivered")
    assert (ran.status, agents, sorted(calls), answer) == (1, 2, ["routes", "runs"], [])
    assert "40 cases from seed 1" in ran.out
    assert sum(path.read_text().count('"method": "build"') > 5 for path in Path().glob("*.requests")) == 2


def test_the_options_file_is_read_and_does_not_narrow_the_replay(cli):
    Path("handoff-conformance.toml").write_text(f"driver = {json.dumps(LOST_RESULT)}\nexamples = 20\nexclude = '*'")
    assert cli(*replay(cli("explore", "--seed", 1), "tools.result-delivered")).status == 1


def test_a_fault_of_streaming_replays_streamed(cli, explore):
    words = replay(explore(command("stream-cut-short"), examples=10), "run.output")
    assert outline("run.output") == (1, [[]])
    assert "--stream" in words and cli(*words).status == 1


def test_a_fault_that_comes_and_goes_is_shrunk_all_the_same(cli, explore):
    ran = explore(flaky("LosesResults"), examples=10)
    assert outline("tools.result-delivered") == (1, [["runs"], []])
    assert "some runs only" in ran.out
    assert cli(*replay(ran, "tools.result-delivered")).status == 1


def test_a_fault_that_does_not_recur_is_reported_as_such(explore, monkeypatch):
    monkeypatch.setattr("handoff_conformance.explore.search.SHRINK_SECONDS", 0)
    ran = explore(flaky("FailsOnce"), examples=25)
    assert ran.status == 1
    assert "did not recur" in ran.out and "Shrinking was cut short" in ran.out


def test_a_driver_that_dies_is_a_finding(cli, explore):
    ran = explore(flaky("Dies"), examples=10)
    assert ran.status == 1 and "exited with status 3" in ran.out and "10 cases" in ran.out
    assert outline("run.output") == (2, [["delegates"], [], []])
    assert "exited with status 3" in cli(*replay(ran, "run.output")).out


def test_two_drivers_give_the_smallest_difference(cli, explore):
    ran = explore(command(), "--driver", command("tool-runs-twice"), examples=5)
    assert (ran.status, outline("parity.tool-runs")) == (1, (1, [["runs"], []]))
    words = replay(ran, "parity.tool-runs")
    assert words[0] == "parity" and "The SDK runs a tool only in the second build" in cli(*words).out


def test_a_warning_is_written_but_fails_only_if_strict(explore):
    ran = explore(command("tool-error-ends-run"))
    assert (ran.status, outline("tools.error-answered")[0]) == (0, 1)
    assert ran.out.endswith("2 warnings\n")  # also for a malformed call
    assert explore(command("tool-error-ends-run"), "--strict").status == 1


def test_a_smaller_warning_does_not_replace_a_failure_of_the_same_requirement(explore):
    wrong = "kit.Built(lambda *turn, run=build(team).run: misquoted(run, *turn))"
    ran = explore(build("output-joins-all-texts", build=f"lambda team: {wrong} if 'lead' in team else build(team)"))
    assert ran.status == 1
    assert "is not the last reply's text" in ran.out and "has earlier texts" in ran.out


def test_the_rules_of_a_baseline_are_passed_over(explore):
    entry = {"case": "any", "provider": "gemini", "stream": False, "rule": "tools.result-delivered"}
    Path("known.json").write_text(json.dumps({"format": 1, "entries": [entry]}))
    ran = explore(LOST_RESULT, "--baseline", "known.json")
    assert re.search("passed over in .*: tools.result-delivered", ran.out)
    assert (ran.status, Path("found").exists()) == (0, False)


@pytest.mark.parametrize(("kind", "status"), [("result-missing", 0), ("result-repeated", 1)])
def test_only_the_known_causes_of_a_rule_are_passed_over(explore, kind, status):
    seen = {"first": [f"tools.result-delivered/{kind}"], "on": ["gemini"], "cases": {"any": ["triage, request 2"]}}
    Path("known.json").write_text(json.dumps({"format": 2, "declared": {}, "causes": [{"seen": [seen]}]}))
    assert explore(LOST_RESULT, "--baseline", "known.json").status == status


def test_no_other_file_is_overwritten_and_no_case_written_twice(explore):
    mine = Path("found/run.output.json")
    mine.parent.mkdir()
    mine.write_text("mine")
    for _ in range(2):
        assert replay(explore(MISQUOTES, examples=1), "run.output-2")
    assert mine.read_text() == "mine"
    assert sorted(path.name for path in mine.parent.iterdir()) == ["run.output-2.json", "run.output.json"]


def test_the_budget_ends_the_search(explore):
    ran = explore(command(), "--budget", 2, examples=10**9)
    assert ran.status == 0 and ran.out.endswith("nothing found\n")


def test_a_run_that_judged_nothing_is_no_pass(explore):
    ran = explore(command(), "--budget", 1e-9)
    assert ran.status == 2 and "nothing was judged" in ran.err


def test_an_interrupt_keeps_what_was_found_and_leaves_no_process(tmp_path):
    words = [sys.executable, "-m", "handoff_conformance", "explore", "--driver", flaky("Hangs", str(tmp_path))]
    with subprocess.Popen([*words, "--seed", "1"], stdout=subprocess.PIPE, text=True) as search:
        while not (pids := list(tmp_path.glob("*.pid"))) and search.poll() is None:
            time.sleep(0.02)
        search.send_signal(signal.SIGINT)
        out = search.communicate()[0]
    assert search.returncode == 130 and "Shrinking was cut short" in out
    assert read(Path("found/run.output.json"))["covers"] == ["run.output"]
    assert not psutil.pid_exists(int(pids[0].stem))


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--provider", "gemini"], "the driver declares only openai-chat"),
        (["--driver", command(), "--provider", "gemini"], "--provider gemini: the first build has openai-chat"),
        (["--driver", "b", "--driver", "c"], "once, or twice"),
        (["--baseline", "absent.json"], "no such baseline"),
        (["--out", f"{__file__}/found"], "is not a folder"),
    ],
)
def test_a_search_that_cannot_be_made_says_why(explore, more, cause):
    ran = explore(command(), *more)
    assert ran.status == 2 and cause in ran.err


def test_no_other_command_loads_hypothesis():
    others = (path.stem for path in Path(sys.modules["handoff_conformance.cli"].__file__).parent.glob("[a-z]*.py"))
    imports = "".join(f"import handoff_conformance.cli.{name}\n" for name in others if name != "explore")
    subprocess.run([sys.executable, "-c", f"{imports}import sys\nassert 'hypothesis' not in sys.modules"], check=True)
