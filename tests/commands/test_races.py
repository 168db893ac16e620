"""A difference is replayed before it counts. These builds race by a fixed pattern, so no test depends on luck."""

import json

import pytest

from commands.builds import sending, sometimes
from faults.variants import command
from stories import lone, read, save

SOUND, WRONG = command(), "last-transfer-wins"
CASES = "--case", "handoff/two-transfers", "--jobs", "1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.json"


@pytest.fixture
def check(cli, path):
    return lambda driver, *more: cli("check", "--driver", driver, *CASES, "--baseline", path, *more)


@pytest.fixture
def known_race(check, path):
    assert check(sometimes(WRONG, "x..."), "--update-baseline").status == 0
    (entry,) = read(path)["entries"]
    assert (entry["race"], "handoff.first-wins/loser-runs" in entry["kinds"]) == (True, True)


def test_a_clean_build_that_gains_a_race_is_red(check):
    check(SOUND, "--update-baseline")
    ran = check(sometimes(WRONG, "x" + "." * 30))
    assert (ran.status, "CHANGE" in ran.out) == (1, False)


@pytest.mark.parametrize("pattern", [".", "x" + "." * 30, ".x", "x" * 30 + "."], ids=["never", "rare", "half", "most"])
def test_a_known_race_is_green_however_often_it_goes_wrong(check, known_race, pattern):
    assert check(sometimes(WRONG, pattern)).status == 0


def test_a_known_race_is_green_in_a_case_where_the_update_did_not_see_it(check, known_race):
    other = "--case", "swarm/two-transfers"
    check(SOUND, *other, "--update-baseline")
    assert check(sometimes(WRONG, "..x.."), *other).status == 0


def test_a_known_race_that_now_always_goes_wrong_is_red_until_recorded(check, known_race):
    assert check(command(WRONG)).status == 1
    assert check(command(WRONG), "--update-baseline").status == check(command(WRONG)).status == 0


def test_a_known_race_that_brings_another_kind_of_finding_is_red(check, known_race):
    assert check(sometimes("source-runs-again", "x.")).status == 1


NOW_AND_THEN = "body['user'] = str(globals().setdefault('n', iter('ab' + 'a' * 999)).__next__())"


def test_a_difference_that_comes_and_goes_and_breaks_nothing_is_a_note(cli, path, tmp_path):
    check = "check", "--cases", save(tmp_path / "cases", one=lone(), two=lone()), "--baseline", path, "--jobs", "1"
    cli(*check, "--driver", sending("body['user'] = 'a'"), "--update-baseline")
    ran = cli(*check, "--driver", sending(NOW_AND_THEN))
    assert (ran.status, "WARN run.deterministic" in ran.out) == (0, True)
    ran = cli(*check, "--driver", sending(f"{NOW_AND_THEN}; body['seed'] = 1"))
    assert (ran.status, ran.out.count("CHANGE"), "settings.seed changed" in ran.out) == (1, 1, True)


def test_a_build_that_starts_to_vary_everywhere_is_red(cli, path, tmp_path):
    cases = save(tmp_path / "cases", **{f"case-{number}": lone() for number in range(5)})
    check = "check", "--cases", cases, "--baseline", path
    cli(*check, "--driver", sending("body['seed'] = 1"), "--update-baseline")
    assert (
        cli(
            *check,
            "--driver",
            sending("body['seed'] = next(globals().setdefault('n', iter([2, 3, 4, 5, 6] + [1] * 999)))"),
        ).status
        == 1
    )


def test_a_race_is_recorded_from_saved_results(check, cli, path, tmp_path):
    check(SOUND, "--update-baseline")
    check(sometimes(WRONG, "x..."), "--json", tmp_path / "r.json")
    assert cli("report", tmp_path / "r.json", "--baseline", path, "--update-baseline").status == 0
    assert [entry["race"] for entry in json.loads(path.read_bytes())["entries"]] == [True]
