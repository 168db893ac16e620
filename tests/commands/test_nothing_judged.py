"""A run that has judged nothing is never green, and one that has judged little is not blamed for it."""

import json

import pytest

from commands.builds import ONLY_LONE_AGENTS, UNIMPORTABLE, build
from faults.variants import command
from handoff_conformance.plan.load import load_cases
from handoff_conformance.runner.smoke import SMOKE_CASES
from handoff_conformance.spec.requirements import KINDS
from stories import desk, lone, read, save

REFUSED = "flow/edge-to-missing-port"


def test_each_kind_has_a_control():
    assert {case.data["team"]["kind"] for case in load_cases(None, SMOKE_CASES)} == set(KINDS)


@pytest.mark.parametrize("narrowing", [("--case", "swarm/one-*"), ("--case", REFUSED), ("--shard", "2/40")])
def test_a_build_that_cannot_be_imported_gets_no_verdict_and_no_baseline(cli, tmp_path, narrowing):
    ran = cli("check", "--driver", UNIMPORTABLE, *narrowing, "--baseline", tmp_path / "b.json", "--update-baseline")
    assert ran.status == 2
    assert "No module named acme" in ran.err
    assert not (tmp_path / "b.json").exists()


@pytest.mark.parametrize("name", ["parity", "explore"])
def test_two_such_builds_are_not_the_same(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    few = ("--case", "swarm/one-*") if name == "parity" else ("--examples", 2)
    ran = cli(name, "--driver", UNIMPORTABLE, "--driver", UNIMPORTABLE, *few)
    assert ran.status == 2
    assert "nothing was judged" in ran.err


@pytest.mark.parametrize("case", [REFUSED, "history/*-*"])
def test_a_sound_build_passes_cases_that_need_no_model(cli, case):
    assert cli("check", "--driver", command(), "--case", case, "--no-stream").status == 0


def test_a_team_that_alone_cannot_be_built_is_a_failure_that_can_be_known(cli, tmp_path):
    check = ("check", "--driver", ONLY_LONE_AGENTS, "--cases", save(tmp_path / "cases", desk=desk()))
    saved = tmp_path / "r.json"
    assert cli(*check).status == 1
    assert cli(*check, "--baseline", tmp_path / "b.json", "--update-baseline", "--json", saved).status == 0
    assert cli("report", saved).status == 0

    # Without the control's word, as in results of the first release, nothing shows that the build works at all.
    saved.write_text(json.dumps({key: value for key, value in read(saved).items() if key != "controlled"}))
    assert cli("report", saved).status == cli("parity", saved, saved).status == 2


def test_own_snapshots_need_the_provider_that_they_are_taken_on(cli, tmp_path):
    cli("snapshot", "--driver", command(), "--snapshots", tmp_path, "--case", "handoff/lone-answer")
    ran = cli("check", "--driver", build(hello="providers=['gemini']"), "--snapshots", tmp_path, "--case", REFUSED)
    assert ran.status == 2
    assert "snapshots need openai-chat" in ran.err


def test_a_shard_of_skips_is_green_only_if_another_has_work(cli, tmp_path):
    def shards(**cases):
        check = ("check", "--driver", build(hello="kinds=['agent']"), "--cases", save(tmp_path, **cases))
        return [cli(*check, "--shard", f"{index}/2").status for index in (1, 2)]

    assert shards(a=desk(), b=desk()) == [2, 2]
    assert shards(b=lone()) == [0, 0]


@pytest.mark.parametrize(
    ("hello", "option", "streams"),
    [
        ("features=['stream']", (), [False, True]),
        ("features=['stream']", ("--stream",), [False, True]),
        ("features=['stream']", ("--no-stream",), [False]),
        ("features=[]", (), [False]),
    ],
)
def test_streamed_runs_are_played_as_declared(cli, tmp_path, hello, option, streams):
    cli("check", "--driver", build(hello=hello), "--case", "handoff/lone-answer", *option, "--json", tmp_path / "r")
    assert [result["stream"] for result in read(tmp_path / "r")["results"]] == streams


def test_the_command_that_repeats_a_strict_comparison_is_strict(cli, tmp_path):
    drivers = ("--driver", command(), "--driver", command())
    cli("parity", *drivers, "--case", "handoff/lone-answer", "--strict", "--json", tmp_path / "r")
    assert read(tmp_path / "r")["command"].endswith("--strict")


def test_cases_in_a_linked_folder_are_found_once(cli, tmp_path):
    cases = save(tmp_path / "cases", near=lone())
    (cases / "linked").symlink_to(save(tmp_path / "elsewhere", far=lone()))
    (cases / "loop").symlink_to(cases)
    assert [line.split()[0] for line in cli("list", "--cases", cases).out.splitlines()] == ["linked/far", "near"]


def test_a_folder_that_cannot_be_looked_into_is_an_error(cli, tmp_path, monkeypatch):
    cases = save(tmp_path / "cases", near=lone())
    (cases / "unmounted").symlink_to(tmp_path / "gone")
    assert "unmounted: No such file" in cli("list", "--cases", cases).err

    (cases / "unmounted").unlink()
    closed, iterdir = save(cases / "closed", far=lone()), type(cases).iterdir

    def denied(folder):  # a mode would not stop root
        if folder == closed:
            raise PermissionError(13, "Permission denied", str(folder))
        return iterdir(folder)

    monkeypatch.setattr(type(cases), "iterdir", denied)
    assert "closed: Permission denied" in cli("list", "--cases", cases).err
