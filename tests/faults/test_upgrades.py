"""`--previous-driver`: a build must go on from what the release before it has saved."""

import shlex
import sys
from pathlib import Path

import pytest

LONE, TWICE = "--case=approval/saved-lone", "--case=approval/saved-twice"


def release(name):
    return shlex.join([sys.executable, str(Path(__file__).with_name("released_sdk.py")), name])


@pytest.fixture
def upgrade(cli):
    def run(old, new, *options):
        return cli("check", "--no-config", "--driver", release(new), "--previous-driver", release(old), *options)

    return run


def test_a_release_that_migrates_passes_though_the_old_one_cannot_read_the_new_state(upgrade):
    ran = upgrade("v1", "v2-migrates", LONE, TWICE, "--case=approval/approved")
    assert (ran.status, ran.out.splitlines()[-1]) == (0, "2 cases (2 runs): 2 passed")


@pytest.mark.parametrize("name", ["v2-forgets", "v2-raises"])
def test_a_release_that_cannot_read_the_old_state_fails_only_as_an_upgrade(cli, upgrade, name):
    assert cli("check", "--no-config", "--driver", release(name), LONE).status == 0
    ran = upgrade("v1", name, LONE)
    assert ran.status == 1
    assert "FAIL" in ran.out
    assert f"--previous-driver {shlex.quote(release('v1'))}" in ran.out


def test_a_case_that_the_previous_driver_cannot_play_is_not_green(upgrade):
    ran = upgrade("v1-cannot-save", "v2-migrates", LONE)
    assert ran.status != 0
    assert "the previous driver cannot play this case: the driver does not declare" in ran.out


@pytest.mark.parametrize(
    ("previous", "case", "message"),
    [
        (release("v1"), "--case=approval/approved", "no selected case has one"),
        ("", LONE, "--previous-driver is empty"),
        ("no-such-program --token=hunter2hunter2", LONE, "cannot run no-such-program"),
    ],
)
def test_an_upgrade_that_cannot_be_checked_is_an_error(cli, previous, case, message):
    ran = cli("check", "--no-config", "--driver", release("v1"), "--previous-driver", previous, case)
    assert (ran.status, message in ran.err, "hunter2" in ran.err) == (2, True, False)
