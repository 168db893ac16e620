"""What a driver inherits, and that a value given to it shows nowhere."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from handoff_conformance.documents.credentials import MaskedCommand
from handoff_conformance.driver.environment import driver_environment, withheld
from reports.samples import GREEN, saved
from stories import lone, read, save

SECRET = "s3cr3t-value"
GIT = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}


@pytest.mark.parametrize(
    "name", ["API_KEY2", "MYSQL_PWD", "DB_PW", "HF_TOKEN_1", "npm_config__authToken", "API_TOKENS"]
)
def test_a_credential_is_withheld(name):
    assert withheld({name: SECRET}) == {name}


def test_settings_that_only_sound_like_credentials_are_kept():
    settings = {"MAX_TOKENS": "4096", "TOKEN_LIMIT": "100", "USE_AUTH": "false", "PWD": "/a", "OLDPWD": "/b"}
    assert withheld(settings | GIT) == set()


def test_every_driver_process_orders_its_sets_alike():
    command = [sys.executable, "-c", "print(list(set('abcdefghijkl')))"]
    environments = [driver_environment(os.environ | {"PYTHONHASHSEED": seed}, "") for seed in ("1", "2", "random")]
    assert len({subprocess.check_output(command, env=environment) for environment in environments}) == 1


def test_the_settings_of_git_go_together():
    assert withheld(GIT | {"GIT_CONFIG_KEY_0": "http.extraHeader"}) == set(GIT)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (f"env ACME_LICENCE={SECRET} python d.py", "env 'ACME_LICENCE=***' python d.py"),
        ("/usr/bin/env -i API_KEY='a b' python d.py", "/usr/bin/env -i 'API_KEY=***' python d.py"),
        (
            f"docker run -e TOKEN={SECRET} --env=LICENCE={SECRET} sdk",
            "docker run -e 'TOKEN=***' '--env=LICENCE=***' sdk",
        ),
        (f"sh -c 'API_KEY=\"{SECRET} x\" python d.py'", "sh -c 'API_KEY=*** python d.py'"),
        (f"node d.mjs --api-key {SECRET} --token={SECRET}", "node d.mjs --api-key '***' '--token=***'"),
        (f"node d.mjs https://me:{SECRET}@localhost/", "node d.mjs 'https://***@localhost/'"),
        (f"env API_KEY={SECRET} python 'd.py", "env API_KEY=*** python 'd.py"),
        ("env PYTHONPATH=source/sdk DEBUG=1  python d.py", None),
        ("sh -c 'API_KEY=$OTHER python d.py'", None),
        ("node --import=typescript-loader d.ts --max-tokens=100", None),
    ],
)
def test_a_command_is_shown_without_its_credentials(command, shown):
    assert MaskedCommand(command).text == (shown or command)


@pytest.mark.parametrize("way", ["env", "--pass-env"])
def test_a_value_reaches_the_driver_and_no_output(cli, tmp_path, monkeypatch, way):
    out = tmp_path / "out"
    out.mkdir()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(out / "summary"))
    driver = shlex.join([sys.executable, str(Path(__file__).with_name("unruly.py")), str(tmp_path)])
    if way == "env":
        given = ("--driver", f"env ACME_KEY={SECRET} {driver}")
    else:
        monkeypatch.setenv("ACME_KEY", SECRET)
        given = ("--driver", driver, "--pass-env", "ACME_KEY")
    cases = save(tmp_path / "cases", log=lone("Please tell."), leak=lone("Please leak."))
    ran = cli("check", *given, "--cases", cases, "--json", out / "json", "--junit", out / "junit")
    assert read(tmp_path / "environment.json")["ACME_KEY"] == SECRET
    for text in (ran.out, *(path.read_text() for path in out.iterdir())):
        assert "ACME_KEY" in text
        assert SECRET not in text


def test_a_driver_that_will_not_start_is_told_what_it_lacks(cli, monkeypatch):
    monkeypatch.setenv("ACME_KEY", SECRET)
    ran = cli("check", "--driver", f"env OTHER_KEY={SECRET} false", "--case", "handoff/lone-answer")
    assert "ACME_KEY" in ran.err.partition("started without")[2]
    assert SECRET not in ran.err


@pytest.mark.parametrize(
    ("given", "says"),
    [
        (["--driver", "env ACME_KEY=*** true"], "put it back"),
        (["--driver", f"ACME_KEY={SECRET} true"], "not run by a shell"),
        (["--driver", "true", "--pass-env", "ACME_ABSENT"], "not set: ACME_ABSENT"),
        (["--driver", "true", "--pass-env", SECRET], "not set"),
        (["--driver", "true", "--pass-env", f"ACME_KEY={SECRET}"], "export ACME_KEY first"),
    ],
)
def test_a_slip_in_passing_a_value_is_explained_without_it(cli, given, says):
    ran = cli("check", *given, "--case", "handoff/lone-answer")
    assert (ran.status, says in ran.err, SECRET in ran.err) == (2, True, False)


def test_a_value_in_saved_results_is_not_passed_on(cli, tmp_path):
    earlier = GREEN | {"command": f"handoff-conformance check --driver 'env LICENCE={SECRET} python d.py'"}
    cli("report", *saved(tmp_path, earlier), "--json", tmp_path / "again")
    assert "LICENCE=***" in read(tmp_path / "again")["command"]
