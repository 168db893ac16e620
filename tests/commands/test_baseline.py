import json
import shlex

import pytest

from commands.builds import ONLY_LONE_AGENTS, UNIMPORTABLE, build
from faults.variants import command
from handoff_conformance.results.baseline import Baseline
from stories import desk, lone, read, save, statuses

FAULTY, SOUND = command("source-runs-again"), command()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.json"


@pytest.fixture
def check(cli, tmp_path, path):
    cases = save(tmp_path / "cases", graph=desk(), swarm=desk("swarm"), lone=lone())
    return lambda driver, *more: cli("check", "--driver", driver, "--cases", cases, "--baseline", path, *more)


def edit(path, change):
    baseline = read(path)
    change(baseline)
    path.write_text(json.dumps(baseline))


def listed(path):
    return {case for cause in Baseline(path).causes for case in cause.cases}


def add_case(baseline, case):
    cases = baseline["causes"][0]["seen"][0]["cases"]
    cases[case] = next(iter(cases.values()))


def test_known_failures_still_run_and_keep_the_check_green(check, path, tmp_path):
    assert check(FAULTY, "--update-baseline").status == 0
    assert check(FAULTY, "--json", tmp_path / "r.json").status == 0
    assert statuses(tmp_path / "r.json") == {"graph": "known", "lone": "pass", "swarm": "known"}
    (cause,) = read(path)["causes"]
    assert (cause["reason"], cause["seen"][0]["first"]) == ("", ["handoff.source-stops/called-after-handoff"])
    assert listed(path) == {"graph", "swarm"}


def test_causes_without_a_reason_are_counted(check, path):
    assert "no reason for 1 known cause" in check(FAULTY, "--update-baseline").out
    edit(path, lambda baseline: baseline["causes"][0].update(reason="Known."))
    assert "no reason" not in check(FAULTY).out


def test_another_rule_in_a_known_case_fails(check):
    check(FAULTY, "--update-baseline")
    ran = check(command("tool-skipped-beside-transfer"))
    assert ran.status == 1
    assert "FAIL tools.run-once" in ran.out


def test_an_entry_that_passes_fails_until_it_is_removed(check, path):
    check(FAULTY, "--update-baseline")
    ran = check(SOUND)
    assert ran.status == 1
    assert "called-after-handoff in graph on openai-chat (and 1 other case) no longer fails" in ran.out
    assert check(SOUND, "--update-baseline").status == 0
    assert not listed(path)


def test_an_update_keeps_reasons_and_bytes(check, path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: baseline["causes"][0].update(reason="Routing é"))
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    check(FAULTY, "--update-baseline")
    written = path.read_bytes()
    assert read(path)["causes"][0]["reason"] == "Routing é"
    check(FAULTY, "--update-baseline")
    assert path.read_bytes() == written


@pytest.mark.parametrize("narrowing", [("--case", "graph"), ("--shard", "1/2"), ("--provider", "openai-chat")])
def test_a_filtered_update_removes_nothing(check, path, narrowing):
    check(FAULTY, "--update-baseline")
    check(SOUND, "--update-baseline", *narrowing)
    assert listed(path) == {"graph", "swarm"}


def test_a_deleted_case_is_noticed_but_the_built_in_ones_are_left_alone(check, path, tmp_path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: add_case(baseline, "handoff/chain"))
    (tmp_path / "cases" / "swarm.json").unlink()
    assert "in swarm on openai-chat is no longer run" in check(FAULTY).out
    check(FAULTY, "--update-baseline")
    assert listed(path) == {"graph", "handoff/chain"}


@pytest.mark.parametrize(("field", "name"), [("providers", "gemini"), ("features", "stream")])
def test_declaring_less_fails(check, path, field, name):
    check(SOUND, "--update-baseline")
    edit(path, lambda baseline: baseline["declared"][field].append(name))
    ran = check(SOUND)
    assert ran.status == 1
    assert f"no longer declares {name}" in ran.out


def test_a_race_is_flaky_and_never_goes_stale(cli, path):
    def check(driver, *more):
        return cli("check", "--driver", driver, "--case", "handoff/two-transfers", "--baseline", path, *more)

    check(command("racing-transfers"), "--update-baseline")
    (cause,) = Baseline(path).causes
    assert {sighting.rule for sighting in cause.sightings if sighting.races} == {
        "handoff.first-wins",
        "run.deterministic",
    }
    assert check(command("racing-transfers")).status == check(SOUND).status == 0


def test_a_broken_baseline_is_not_overwritten(check, path):
    path.write_text('{"format": 1, "entries": [],}')
    assert check(FAULTY, "--update-baseline").status == 2
    assert path.read_text() == '{"format": 1, "entries": [],}'


def test_an_update_looks_for_a_race_where_an_agent_ran_out_of_turn(check, tmp_path):
    check(FAULTY, "--update-baseline", "--json", tmp_path / "r.json")
    assert [result.get("runs") for result in read(tmp_path / "r.json")["results"]] == [9, None, 9]


def reasons(path):
    return {
        (each.case, each.rule): cause.reason
        for cause in Baseline(path).causes
        for each in cause.sightings
        if cause.reason
    }


@pytest.fixture
def explained(check, path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: [entry.update(reason="Known.") for entry in baseline["causes"]])
    return reasons(path)


@pytest.mark.parametrize(
    ("driver", "status"),
    [
        (UNIMPORTABLE, 2),
        (ONLY_LONE_AGENTS, 0),
        (build("source-runs-again", hello="kinds=['agent']"), 1),
        (build("source-runs-again", hello="providers=['gemini']"), 1),
    ],
    ids=["unimportable", "unbuildable", "fewer kinds", "other provider"],
)
def test_an_update_keeps_the_reasons_of_what_it_could_not_judge(check, path, explained, driver, status):
    assert check(driver, "--update-baseline").status == status
    assert explained.items() <= reasons(path).items()


def test_an_update_on_the_wrong_folder_removes_nothing(check, path, explained, tmp_path):
    ran = check(SOUND, "--cases", save(tmp_path / "others", other=lone()), "--update-baseline")
    assert (ran.status, "Give the right --cases" in ran.out) == (1, True)
    assert reasons(path) == explained


def test_declaring_less_is_accepted_by_editing_the_baseline(check, path, explained):
    edit(path, lambda baseline: [baseline["declared"][part].remove("swarm") for part in ("kinds", "exact")])
    fewer = build("source-runs-again", hello="kinds=['agent', 'graph', 'manager', 'flow']")
    assert "is no longer played" in check(fewer).out
    assert check(fewer, "--update-baseline").status == 0
    assert listed(path) == {"graph"}


def test_declaring_more_must_be_recorded_so_that_it_cannot_be_dropped(check, path):
    path.write_text('{"format": 1, "entries": []}')
    assert "does not record that the driver declares agent, graph" in check(SOUND).out
    assert check(SOUND, "--update-baseline").status == 0
    assert check(build(hello="kinds=['agent']")).status == 1


def test_parity_leaves_the_baseline_of_check_alone(cli, path, explained, tmp_path):
    drivers = ("--driver", FAULTY, "--driver", FAULTY)
    assert cli("parity", *drivers, "--cases", tmp_path / "cases", "--baseline", path, "--update-baseline").status == 2
    assert reasons(path) == explained


def test_an_update_keeps_what_is_written_while_it_runs(check, path, explained, tmp_path):
    edited = tmp_path / "edited.json"
    edited.write_text(path.read_text().replace("Known.", "Better known."))
    edit(edited, lambda baseline: add_case(baseline, "handoff/chain"))
    expected = reasons(edited)
    editing = shlex.join(["sh", "-c", f"{shlex.join(['cp', str(edited), str(path)])}; exec {FAULTY}"])
    check(editing, "--update-baseline")
    assert reasons(path) == expected


def test_shards_notice_an_entry_whose_case_is_gone(check, cli, explained, tmp_path):
    (tmp_path / "cases" / "swarm.json").unlink()
    files = [tmp_path / f"shard-{index}" for index in (1, 2)]
    assert [check(FAULTY, "--shard", f"{i}/2", "--json", file).status for i, file in enumerate(files, 1)] == [1, 1]
    assert "in swarm on openai-chat is no longer run" in cli("report", *files).out


def test_the_design_is_pinned(check, path):
    check(SOUND, "--update-baseline")
    edit(path, lambda baseline: baseline["declared"].update(design={"swarm": {"winner": "last"}}))
    ran = check(SOUND)
    assert (ran.status, """design is {}, not {"swarm": {"winner": "last"}}""" in ran.out) == (1, True)
