import json
import shlex

import pytest

from commands.builds import ONLY_LONE_AGENTS, UNIMPORTABLE, build, sending
from faults.variants import command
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
    return {case for entry in read(path)["entries"] for case in entry["cases"]}


def add_case(baseline, case):
    baseline["entries"][0]["cases"].append(case)


def test_known_failures_still_run_and_keep_the_check_green(check, path, tmp_path):
    assert check(FAULTY, "--update-baseline").status == 0
    assert check(FAULTY, "--json", tmp_path / "r.json").status == 0
    assert statuses(tmp_path / "r.json") == {"graph": "known", "lone": "pass", "swarm": "known"}
    (cause,) = read(path)["entries"]
    assert (cause["reason"], cause["kinds"][0]) == ("", "handoff.source-stops/called-after-handoff")
    assert listed(path) == {"graph", "swarm"}


def test_with_no_baseline_yet_a_check_shows_its_findings_and_how_to_record_one(check):
    ran = check(FAULTY)
    assert (ran.status, "FAIL handoff.source-stops" in ran.out) == (1, True)
    ran = check(SOUND)
    assert (ran.status, "no baseline yet. To record one, run `check --update-baseline`" in ran.out) == (1, True)


def test_an_update_accepts_a_rewording_and_names_a_new_fault_beside_it(check, path):
    check(SOUND, "--update-baseline")
    terse = "body['messages'][0]['content'] += ' Be terse.'"
    ran = check(sending(terse, "source-runs-again"), "--update-baseline")
    assert (ran.status, listed(path)) == (1, set())
    assert all(part in ran.out for part in ("ACCEPTED The system text", "FAIL handoff.source-stops", "--record-faults"))
    assert [check(sending(terse), "--case", "lone").status, check(SOUND, "--case", "graph").status] == [0, 0]
    assert check(sending(terse, "source-runs-again"), "--update-baseline", "--record-faults").status == 0
    assert listed(path) == {"graph", "swarm"}


def test_a_fix_is_good_news_and_its_deletion_is_named(check):
    check(FAULTY, "--update-baseline")
    assert "FIXED " in (out := check(SOUND).out) and "FAIL" not in out
    assert "Deleted from the baseline, since it is fixed: handoff.source-stops" in check(SOUND, "--update-baseline").out


def test_merged_shards_notice_a_fixed_kind_that_no_shard_can(check, cli, path, tmp_path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: baseline["entries"][0]["kinds"].append("run.output/wrong-output"))
    files = [tmp_path / f"shard-{index}" for index in (1, 2, 3)]
    assert [check(FAULTY, "--shard", f"{i}/3", "--json", file).status for i, file in enumerate(files, 1)] == [0, 0, 0]
    assert check(FAULTY).status == 1
    path.unlink()  # the job that merges them needs no checkout
    ran = cli("report", *files)
    assert (ran.status, "run.output/wrong-output no longer fails" in ran.out) == (1, True)


def test_a_race_entry_keeps_no_other_entry_alive(check, path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: baseline["entries"].append(baseline["entries"][0] | {"race": True, "reason": "Races."}))
    assert "no longer fails" in check(SOUND).out
    check(SOUND, "--update-baseline")
    assert [entry["reason"] for entry in read(path)["entries"]] == ["Races."]


def test_causes_without_a_reason_are_counted(check, path):
    assert "no reason for 1 cause" in check(FAULTY, "--update-baseline").out
    edit(path, lambda baseline: baseline["entries"][0].update(reason="Known."))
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
    assert "called-after-handoff in graph (and 1 other case) no longer fails" in ran.out
    assert check(SOUND, "--update-baseline").status == 0
    assert not listed(path)


def test_an_update_keeps_reasons_and_bytes(check, path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: baseline["entries"][0].update(reason="Routing é"))
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    check(FAULTY, "--update-baseline")
    written = path.read_bytes()
    assert read(path)["entries"][0]["reason"] == "Routing é"
    check(FAULTY, "--update-baseline")
    assert path.read_bytes() == written


@pytest.mark.parametrize(
    ("narrowing", "left"), [(("--case", "graph"), {"swarm"}), (("--shard", "3/3"), {"graph"}), (("--quick",), set())]
)
def test_a_narrowed_update_removes_just_what_it_played_and_found_fixed(check, path, narrowing, left):
    check(FAULTY, "--update-baseline")
    check(SOUND, "--update-baseline", *narrowing)
    assert listed(path) == left


def test_a_deleted_case_is_noticed_but_the_built_in_ones_are_left_alone(check, path, tmp_path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: add_case(baseline, "handoff/chain"))
    (tmp_path / "cases" / "swarm.json").unlink()
    assert "swarm is gone" in check(FAULTY).out
    check(FAULTY, "--update-baseline")
    assert listed(path) == {"graph", "handoff/chain"}


@pytest.mark.parametrize(("field", "name"), [("providers", "gemini"), ("features", "stream")])
def test_declaring_less_fails(check, path, field, name):
    check(SOUND, "--update-baseline")
    edit(path, lambda baseline: baseline["declared"][field].append(name))
    ran = check(SOUND)
    assert ran.status == 1
    assert f"no longer declares {name}" in ran.out


def test_a_broken_baseline_is_not_overwritten(check, path):
    path.write_text('{"format": 1, "entries": [],}')
    assert check(FAULTY, "--update-baseline").status == 2
    assert path.read_text() == '{"format": 1, "entries": [],}'


def reasons(path):
    entries = [entry for entry in read(path)["entries"] if entry["reason"]]
    return {(case, kind): each["reason"] for each in entries for case in each["cases"] for kind in each["kinds"]}


@pytest.fixture
def explained(check, path):
    check(FAULTY, "--update-baseline")
    edit(path, lambda baseline: [entry.update(reason="Known.") for entry in baseline["entries"]])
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
    assert check(driver, "--update-baseline", "--record-faults").status == status
    assert explained.items() <= reasons(path).items()


def test_an_update_on_another_folder_keeps_every_entry(check, path, explained, tmp_path):
    assert check(SOUND, "--cases", save(tmp_path / "others", other=lone()), "--update-baseline").status == 0
    assert reasons(path) == explained


def test_an_update_on_the_wrong_folder_removes_nothing(check, path, explained, tmp_path):
    edit(path, lambda baseline: baseline.update(snapshots=False))  # which would name the right folder
    ran = check(SOUND, "--cases", save(tmp_path / "others", other=lone()), "--update-baseline")
    assert (ran.status, "Give the right --cases" in ran.err) == (2, True)
    assert reasons(path) == explained


def test_declaring_less_is_accepted_by_editing_the_baseline(check, path, explained):
    edit(path, lambda baseline: [baseline["declared"][part].remove("swarm") for part in ("kinds", "exact")])
    fewer = build("source-runs-again", hello="kinds=['agent', 'graph', 'manager', 'flow']")
    assert "now skipped: the driver does not declare" in check(fewer).out
    assert check(fewer, "--update-baseline").status == 0
    assert listed(path) == {"graph"}


def test_declaring_more_must_be_recorded_so_that_it_cannot_be_dropped(check, path):
    path.write_text('{"format": 1, "entries": []}')
    assert "does not record that the driver declares agent, flow" in check(SOUND).out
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


def test_saved_shards_update_the_baseline_with_no_second_run(check, cli, path, explained, tmp_path):
    (tmp_path / "cases" / "swarm.json").unlink()
    files = [tmp_path / f"shard-{index}" for index in (1, 2)]
    assert [check(SOUND, "--shard", f"{i}/2", "--json", file).status for i, file in enumerate(files, 1)] == [1, 0]
    assert "swarm is gone" in cli("report", *files, "--baseline", path).out
    assert cli("report", *files, "--baseline", path, "--update-baseline").status == 0
    assert (listed(path), check(SOUND).status, check(FAULTY).status) == (set(), 0, 1)


def test_an_entry_that_is_by_design_marks_its_findings(check, path, explained, tmp_path):
    edit(path, lambda baseline: baseline["entries"][0].update(by_design="docs/routing.md, Closing calls"))
    check(FAULTY, "--update-baseline", "--json", tmp_path / "r.json")
    assert read(path)["entries"][0]["by_design"] == "docs/routing.md, Closing calls"
    assert read(tmp_path / "r.json")["results"][0]["findings"][0]["by_design"] == "docs/routing.md, Closing calls"


def test_the_design_is_pinned(check, path):
    check(SOUND, "--update-baseline")
    edit(path, lambda baseline: baseline["declared"].update(design={"swarm": {"winner": "last"}}))
    ran = check(SOUND)
    assert (ran.status, """design is {}, not {"swarm": {"winner": "last"}}""" in ran.out) == (1, True)
