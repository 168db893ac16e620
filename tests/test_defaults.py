"""handoff-conformance.toml gives defaults for the options."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from faults.variants import command
from handoff_conformance.cli import arguments
from handoff_conformance.cli.defaults import parse_with_defaults
from stories import ROOT, lone, save

FILE = Path("handoff-conformance.toml")
BUILD = 'driver = "ours"\nbaseline = "known.json"\nhtml = "page.html"\nprovider = ["gemini", "bedrock"]\ntimeout = 9\n'
PAIR = '[parity]\ndriver = ["one", "two"]\nbaseline = "accepted.json"\n'


@pytest.fixture(autouse=True)
def _repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def parsed(text, command):
    FILE.write_bytes(text.encode())
    return vars(parse_with_defaults(command.split()))


@pytest.mark.parametrize(
    ("text", "command", "expected"),
    [
        (BUILD, "check", {"driver": "ours", "baseline": Path("known.json"), "provider": ["gemini", "bedrock"]}),
        (BUILD, "check --provider anthropic --timeout 30", {"provider": ["anthropic"], "timeout": 30}),
        (BUILD, "check --no-config", {"driver": None, "provider": []}),
        (BUILD + "[check]\ntimeout = 2.5", "check", {"timeout": 2.5}),
        (BUILD + "[check]\ntimeout = 2.5", "explore", {"timeout": 9, "driver": ["ours"]}),
        ("strict = true\nstream = false", "check", {"strict": True, "stream": False}),
        ("strict = true\nstream = false", "check --no-strict --stream", {"strict": False, "stream": True}),
        ('\ufeffpass-env = "HOME"\r\nshard = "1/2"\r\n', "check", {"pass_env": ["HOME"], "shard": (1, 2)}),
        ("examples = 5", "explore", {"examples": 5}),
        (BUILD, "parity a b", {"driver": [], "baseline": None, "html": None, "timeout": 9}),
        (BUILD + PAIR, "parity", {"driver": ["one", "two"], "baseline": Path("accepted.json")}),
        (BUILD + PAIR, "parity a b", {"driver": [], "baseline": Path("accepted.json")}),
        (BUILD + PAIR, "explore", {"baseline": Path("known.json")}),
        (BUILD + PAIR, "explore --driver a --driver b", {"baseline": Path("accepted.json")}),
        (BUILD, "explore --driver a --driver b", {"baseline": None}),
        (BUILD, "report a", {"html": None, "baseline": None}),
        (BUILD, "report a --update-baseline", {"baseline": Path("known.json")}),
        ("mask = ['a\\d']\nquick = true", "check --no-quick", {"mask": ["a\\d"], "quick": False}),
        (BUILD, "lint a", {"provider": None}),
        (BUILD, "serve a", {"provider": "openai-chat"}),
    ],
)
def test_each_command_gets_the_defaults_that_are_meant_for_it(text, command, expected):
    found = parsed(text, command)
    assert {name: found[name] for name in expected} == expected


def test_a_new_option_needs_no_code_to_be_a_key(monkeypatch):
    def add_arguments(command):
        command.add_argument("--new-thing", type=arguments.positive, action="append", default=[])

    monkeypatch.setitem(arguments._COMMANDS, "list", (add_arguments, ""))
    assert parsed("new-thing = [1, 2]", "list")["new_thing"] == [1, 2]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('drivr = "a"', 'unknown key "drivr"; did you mean "driver"?'),
        ('pass_env = ["A"]', 'did you mean "pass-env"?'),
        ("[parity]\nshard = '1/2'", 'at [parity]: unknown key "shard"'),
        ("[partiy]", 'unknown table "partiy"; did you mean "parity"?'),
        ("check = true", "its options go in the table [check]"),
        ("update-baseline = true", '"update-baseline" cannot be a default'),
        ("[snapshot]\nprune = true", '"prune" cannot be a default'),
        ('jobs = "2"', "at jobs: expected a whole number"),
        ("jobs = true", "at jobs: expected a whole number"),
        ("jobs = 0", "at jobs: must be 1 or more"),
        ("timeout = nan", "at timeout: must be above 0"),
        ('strict = "false"', "at strict: expected true or false"),
        ('driver = ["python", "driver.py"]', "at driver: expected a string, not a list"),
        ("[explore]\nout = 1", "at explore.out: expected a string"),
        ('baseline = ""', "at baseline: the string is empty"),
        ('provider = ["openai"]', 'at provider: "openai" is not one of openai-chat'),
        ("driver = python", "not valid TOML"),
        ("\n<<<<<<< HEAD\njobs = 1\n=======\njobs = 2\n>>>>>>> main\n", "at line 2: it has a merge conflict"),
    ],
)
def test_a_mistake_is_named_whichever_command_runs(cli, text, says):
    FILE.write_text(text)
    ran = cli("list")
    assert (ran.status, f"error: {FILE}: " in ran.err, says in ran.err) == (2, True, True), ran.err


def test_a_file_outside_the_repository_is_not_read(monkeypatch):
    FILE.write_text(BUILD)
    Path("inner/.git").mkdir(parents=True)
    monkeypatch.chdir("inner")
    assert parse_with_defaults(["check"]).driver is None


@pytest.fixture
def subfolder(monkeypatch):
    """Of a repository whose file names a driver and cases by relative paths."""
    Path("drivers").symlink_to(ROOT / "drivers/python")
    save(Path("cases"), lone=lone())
    driver = json.dumps(f"{sys.executable} drivers/starter_driver.py")
    FILE.write_text(f'driver = {driver}\ncases = "cases"\njson = "results.json"')
    Path("deep/down").mkdir(parents=True)
    monkeypatch.chdir("deep/down")


def test_paths_and_the_drivers_folder_are_the_files(cli, subfolder, tmp_path):
    ran = cli("check")
    assert (ran.status, (tmp_path / "results.json").exists()) == (0, True), ran


def test_the_rerun_command_plays_its_case_and_leaves_the_whole_runs_reports(cli):
    driver = json.dumps(command("source-runs-again"))
    FILE.write_text(f'driver = {driver}\njson = "results.json"\ncase = "swarm/one-*"\nshard = "1/1"\ntimeout = 99')
    rerun = cli("check").out.partition("rerun: handoff-conformance ")[2].splitlines()[0]
    whole = Path("results.json").read_bytes()
    assert (cli(*shlex.split(rerun)).status, "--timeout 99" in rerun) == (1, True)
    assert Path("results.json").read_bytes() == whole


@pytest.mark.parametrize("name", ["script.py", str(FILE)])
def test_a_report_replaces_neither_the_drivers_script_nor_the_file(cli, name):
    Path("script.py").write_text("mine")
    FILE.write_text('driver = "python script.py"')
    ran = cli("check", "--html", name, "--case", "handoff/lone-answer")
    assert (ran.status, f"--html would replace {name}" in ran.err) == (2, True), ran.err


def test_pytest_reads_the_file_only_when_asked(subfolder):
    def run(*options):
        command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "handoff_conformance", *options]
        return subprocess.run(command, capture_output=True, text=True).stdout

    assert "1 passed" in run("--handoff")
    assert "no tests ran" in run()
