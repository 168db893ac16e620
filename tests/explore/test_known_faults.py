"""Which findings of a generated case a baseline excuses."""

import pytest

from commands.builds import sending
from faults.variants import command


@pytest.fixture
def explore(cli, tmp_path):
    def run(*drivers):
        search = "explore", "--seed", 1, "--examples", 4, "--out", tmp_path / "found"
        return cli(*search, *(f"--driver={each}" for each in drivers), "--baseline", tmp_path / "b.json")

    return run


def test_a_listed_kind_is_passed_over_in_any_case_with_what_follows_and_another_kind_is_not(cli, explore, tmp_path):
    known = sending("body['messages'] = [m for m in body['messages'] if m['role'] != 'tool']")
    cli(
        "check",
        "--driver",
        known,
        "--case",
        "*/*one-*",
        "--baseline",
        tmp_path / "b.json",
        "--update-baseline",
    )
    ran = explore(known)
    assert (ran.status, "passed over in" in ran.out) == (0, True), ran.out
    assert explore(command("source-runs-again")).status == 1


def test_an_accepted_difference_is_passed_over_only_with_its_values(cli, explore, tmp_path):
    ours, theirs, changed = (sending(f"body['max_tokens'] = {limit}") for limit in (100, 200, 1))
    update = "--case", "handoff/lone-answer", "--baseline", tmp_path / "b.json", "--update-baseline"
    cli("parity", "--driver", ours, "--driver", theirs, *update)
    assert (explore(ours, theirs).status, explore(ours, changed).status) == (0, 1)
