"""Only calls that run side by side can race. These builds race by a fixed pattern, so no test depends on luck."""

import json
from tempfile import NamedTemporaryFile

import pytest

from commands.builds import FIRST_IS_WRONG, sending, sometimes
from faults.test_shapes import command as reader
from faults.variants import command
from handoff_conformance.runner.case_runner import CaseRunner
from stories import desk, lone, read, save

SOUND, WRONG = command(), "last-transfer-wins"
RACING, OTHER = "handoff/two-transfers", "swarm/two-transfers"
RECORD = "--update-baseline", "--record-faults"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.json"


@pytest.fixture
def check(cli, path):
    return lambda driver, *more: cli("check", "--driver", driver, "--case", RACING, "--baseline", path, *more)


@pytest.fixture
def own(cli, path, tmp_path):
    """Checks a case with no calls side by side, and one whose second request follows such calls."""
    cases = save(tmp_path / "cases", alone=lone(), beside=desk())
    return lambda driver, *more: cli("check", "--driver", driver, "--cases", cases, "--baseline", path, *more)


@pytest.fixture
def plays(monkeypatch):
    """The case of every play from now on."""
    played, play = [], CaseRunner.play
    monkeypatch.setattr(CaseRunner, "play", lambda *args: played.append(args[1].id) or play(*args))
    return played


@pytest.fixture
def known_race(check, path):
    assert check(sometimes(WRONG, "x.."), "--update-baseline").status == 0
    (entry,) = read(path)["entries"]
    assert (entry["race"], "handoff.first-wins/loser-runs" in entry["kinds"]) == (True, True)


@pytest.fixture
def count(tmp_path):
    """Python for a number that goes up from 0 each time, also across the processes of an update."""

    def expression():
        with NamedTemporaryFile(dir=tmp_path, delete=False) as file:
            return f"(open({file.name!r}, 'ab', 0).write(b'.'), __import__('os').stat({file.name!r}).st_size - 1)[1]"

    return expression


@pytest.fixture
def after_the_fork(count):
    """Sets a field in the request that follows the calls, to each of these values in turn."""
    return lambda values: sending(
        f"if 'refunds.' in body['messages'][0]['content']: body['user'] = {values!r}[{count()} % {len(values)}]"
    )


def test_a_clean_build_that_gains_a_race_is_red(check):
    check(SOUND, "--update-baseline")
    assert "FAIL handoff.first-wins" in check(sometimes(WRONG, "x" + "." * 30)).out


@pytest.mark.parametrize("pattern", [".", "x" + "." * 30, ".x", "x" * 30 + "."], ids=["never", "rare", "half", "most"])
def test_a_known_race_is_green_however_often_it_goes_wrong(check, known_race, pattern):
    assert check(sometimes(WRONG, pattern)).status == 0


def test_a_known_race_is_green_in_a_case_where_the_update_did_not_see_it(check, known_race):
    check(SOUND, "--case", OTHER, "--update-baseline")
    assert check(sometimes(WRONG, "..x.."), "--case", OTHER).status == 0


def test_a_known_race_that_now_always_goes_wrong_is_red_until_recorded(check, known_race):
    assert check(command(WRONG)).status == check(command(WRONG), "--update-baseline").status == 1
    assert check(command(WRONG), *RECORD).status == check(command(WRONG)).status == 0


def test_a_race_that_nearly_always_goes_wrong_is_green_when_a_check_never_sees_it_go_right(check, path):
    assert check(sometimes(WRONG, ".xxxxxxxx"), "--update-baseline").status == 0
    assert sorted(entry.get("race", False) for entry in read(path)["entries"]) == [False, True]
    assert check(command(WRONG)).status == check(sometimes(WRONG, "." * 12 + "x")).status == 0
    assert "FIXED" in check(SOUND).out


def test_a_known_race_that_brings_another_kind_of_finding_is_red(check, known_race):
    assert check(sometimes("source-runs-again", "x.")).status == 1


def test_a_racing_case_is_still_compared(check, known_race):
    racing = sometimes(WRONG, "x..")
    limited = racing.replace(
        "kit, serve =", "miniature.chat.body = lambda *a, b=miniature.chat.body: b(*a) | dict(seed=1)\nkit, serve ="
    )
    ran = check(limited)
    assert (ran.status, "CHANGE A request now sets seed" in ran.out, "FAIL" in ran.out) == (1, True, False)


def test_an_update_that_meets_one_race_looks_for_it_in_every_case_with_calls_side_by_side(check, plays):
    check(
        sometimes(WRONG, "x" + "." * 999),
        "--case",
        "handoff/tool-then-transfer",
        "--case",
        "handoff/one-child",
        *RECORD[:1],
    )
    assert plays.count("handoff/one-child") == 2
    del plays[:]
    check(sometimes(WRONG, "x.."), "--case", "handoff/tool-then-transfer", "--case", "handoff/one-child", *RECORD)
    assert (plays.count("handoff/tool-then-transfer"), plays.count("handoff/one-child")) == (10, 1)


def test_a_harmless_race_keeps_each_outcome_and_an_update_deletes_none(own, path, plays, after_the_fork):
    assert own(after_the_fork("ab"), "--update-baseline").status == 0
    assert (read(path)["entries"], own(after_the_fork("a"), "--update-baseline").status) == ([], 0)
    del plays[:]
    assert [own(after_the_fork(values)).status for values in ("a", "b")] == [0, 0]
    assert len(plays) == 4
    assert [own(after_the_fork(values)).status for values in ("ccb", "c", "cd")] == [0, 1, 1]


def test_a_difference_with_no_calls_side_by_side_is_a_change_at_once(own, plays):
    own(SOUND, "--update-baseline")
    del plays[:]
    assert "CHANGE A request now sets seed" in own(sending(FIRST_IS_WRONG)).out
    assert plays == ["alone", "beside"]


def test_a_difference_before_the_calls_that_run_side_by_side_is_a_change_at_once(own):
    own(SOUND, "--update-baseline")
    assert own(sending(FIRST_IS_WRONG), "--case", "beside").status == 1


def test_a_race_entry_lets_any_case_race(own, path):
    flickering = sending("body['user'] = next(globals().setdefault('n', __import__('itertools').cycle('ab')))")
    own(SOUND, "--case", "beside", "--update-baseline")
    assert own(flickering, "--case", "alone", *RECORD).status == 1
    entry = {"reason": "Races.", "race": True, "kinds": ["run.deterministic/runs-differ"], "cases": ["alone"]}
    path.write_text(json.dumps(read(path) | {"entries": [entry]}))
    assert (
        own(flickering, "--case", "alone", "--update-baseline").status == own(flickering, "--case", "alone").status == 0
    )


def test_a_known_race_excuses_nothing_in_a_case_with_no_calls_side_by_side(check, known_race, path):
    lone_case = "--case", "handoff/one-child"
    check(SOUND, *lone_case, "--update-baseline")
    baseline = read(path)
    baseline["entries"][0]["kinds"].append("handoff.source-stops")
    path.write_text(json.dumps(baseline))
    assert check(sometimes("source-runs-again", "x."), *lone_case).status == 1


@pytest.mark.parametrize("where", ["True", "'refunds.' in body['messages'][0]['content']"], ids=["early", "late"])
def test_an_update_takes_no_endless_variation_for_a_race(own, path, where, count):
    own(SOUND, "--update-baseline")
    ran = own(sending(f"if {where}: body['stop'] = ['a'] * (1 + {count()})"), *RECORD)
    assert (ran.status, "no race explains that" in ran.out, read(path)["entries"]) == (1, True, [])
    assert (own(SOUND).status, own(sending("body['seed'] = 1")).status) == (0, 1)


def test_nothing_is_replayed_once_a_check_is_red(check, known_race, plays):
    check(SOUND, "--case", "handoff/chain", "--update-baseline")
    del plays[:]
    ran = check(sending("body['seed'] = 1", WRONG), "--case", "handoff/chain")
    assert (ran.status, "FAIL" in ran.out, plays) == (1, False, ["handoff/chain", RACING, RACING])


def test_fail_fast_stops_at_the_first_run_that_is_red_for_certain(own, plays, after_the_fork):
    own(after_the_fork("a"), "--update-baseline")
    assert own(after_the_fork("ba"), "-x").status == 0
    del plays[:]
    assert (own(sending("body['seed'] = 1"), "--fail-fast").status, plays) == (1, ["alone"])


def test_saved_results_that_were_not_replayed_are_never_green(check, cli, known_race, path, tmp_path):
    check(command(WRONG), "--case", "handoff/chain", "--json", tmp_path / "r.json")  # red for want of a snapshot
    assert cli("report", tmp_path / "r.json", "--baseline", path, *RECORD).status == 1
    assert [entry.get("race") for entry in read(path)["entries"]] == [True]


def test_a_race_is_recorded_from_saved_results(check, cli, path, tmp_path):
    check(SOUND, "--update-baseline")
    check(sometimes(WRONG, "x."), "--repeat", 2, "--json", tmp_path / "r.json")
    assert cli("report", tmp_path / "r.json", "--baseline", path, *RECORD).status == 0
    assert [entry["race"] for entry in read(path)["entries"]] == [True]


def test_an_update_ends_if_the_driver_dies_under_an_optional_shape(cli, path):
    check = "check", "--driver", reader("ExitsOnUsage"), "--case", "handoff/lone-reply-shapes", "--baseline", path
    assert cli(*check, "--update-baseline").status == cli(*check).status == 0


def test_a_failure_that_needs_an_earlier_case_says_so(own, after_the_fork):
    own(SOUND, "--update-baseline")
    remembers = "body['messages'][0]['content'] += globals().setdefault('first', model['base_url'][:-11]) * 0"
    leaks = sending(f"{remembers} + ' Leak.' * (not model['base_url'].startswith(globals()['first']))")
    ran = own(leaks)
    assert (ran.status, "did not recur when the case was played alone" in ran.out) == (1, True)
    assert "did not recur" not in own(after_the_fork("a")).out
