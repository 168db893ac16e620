"""Baselines and results that release 0.1.0 wrote, for the miniature SDK."""

import json
from pathlib import Path

import pytest

from commands.builds import build
from handoff_conformance.results.baseline import Baseline
from stories import read

RELEASED = Path(__file__).with_name("released")
FAULT = "tool-skipped-beside-transfer"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.json"


def explain(name, path):
    """A copy in which each entry has a reason of its own."""
    baseline = read(RELEASED / name)
    for entry in baseline["entries"]:
        entry["reason"] = f"{entry['rule']} in {entry['case']}"
    path.write_text(json.dumps(baseline))
    return {entry["reason"] for entry in baseline["entries"]}


def reasons(path, of_parity=False):
    return {cause.reason for cause in Baseline(path, of_parity=of_parity).causes}


@pytest.fixture
def check(cli, path):
    def run(variant, *more):
        driver = build(variant, hello=f"features={read(RELEASED / 'baseline.json')['declared']['features']}")
        return cli("check", "--driver", driver, "--baseline", path, *more)

    return run


def test_a_baseline_keeps_its_meaning_and_is_converted_with_every_reason(check, path):
    cases = "--case", "handoff/tool-then-transfer", "--case", "handoff/transfer-then-tool"
    given, before = explain("baseline.json", path), path.read_bytes()
    assert [check(variant, *cases).status for variant in (FAULT, "miniature")] == [0, 1]
    assert check("tool-runs-twice", *cases).out.count("FAIL tools.run-once") == 0  # the whole rule is excused
    assert path.read_bytes() == before

    assert check(FAULT, *cases, "--update-baseline").status == 0
    assert (read(path)["format"], reasons(path)) == (2, given)
    assert check(FAULT, *cases).status == 0
    assert check("tool-runs-twice", *cases).out.count("FAIL tools.run-once") == 1


def test_what_a_narrowed_conversion_did_not_play_is_still_excused(check, path):
    given = explain("baseline.json", path)
    check(FAULT, "--case", "handoff/tool-then-transfer", "--update-baseline")
    assert reasons(path) == given
    assert check(FAULT, "--case", "handoff/transfer-then-tool").status == 0


def test_a_flaky_entry_excuses_a_constant_fault_until_it_is_converted(check, path):
    case = "--case", "handoff/two-transfers"
    given = explain("baseline-with-race.json", path)
    assert check("last-transfer-wins", *case).status == 0
    assert check("racing-transfers", *case, "--update-baseline").status == 0
    assert reasons(path) == given
    assert [check(variant, *case).status for variant in ("racing-transfers", "last-transfer-wins")] == [0, 1]


def test_results_are_reported_by_cause(cli):
    ran = cli("report", RELEASED / "faulty.json")
    assert (ran.status, ran.out.count("FAIL ")) == (1, 1)
    assert "FAIL tools.run-once" in ran.out
    assert "with it: tools.result-delivered, snapshot" in ran.out


def test_results_are_compared_and_the_baseline_of_parity_is_converted(cli, path):
    parity = "parity", RELEASED / "faulty.json", RELEASED / "sound.json"
    given = explain("parity-baseline.json", path)
    assert cli(*parity).status == 1
    assert cli(*parity, "--baseline", path).status == 0
    assert cli(*parity, "--baseline", path, "--update-baseline").status == 0
    assert (read(path)["format"], reasons(path, of_parity=True)) == (2, given)
