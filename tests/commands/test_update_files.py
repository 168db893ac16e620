"""An update is whole or changes nothing, and touches only the files that it wrote."""

import errno
import json
import os
import signal
from pathlib import Path

import pytest

from commands.builds import sending
from faults.variants import command
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.together import write_together
from stories import desk, lone, read, save

SOUND = command()
CHANGED = sending("body['messages'][0]['content'] += ' Be brief.'")


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def check(cli, tmp_path, repo):
    save(tmp_path / "cases", lone=lone(), desk=desk())

    def run(driver, *more, cases="cases"):
        return cli(
            "check", "--driver", driver, "--cases", tmp_path / cases, "--baseline", repo / "baseline.json", *more
        )

    assert run(SOUND, "--update-baseline").status == 0
    return run


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def failing_at(number, method, monkeypatch, action=None):
    real, calls = getattr(Path, method), iter(range(1, 99))

    def call(*args):
        if next(calls) == number:
            if not action:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            action()
        return real(*args)

    monkeypatch.setattr(Path, method, call)


@pytest.mark.parametrize("number", range(1, 4))
@pytest.mark.parametrize("method", ["write_bytes", "replace"])
def test_a_failure_at_any_file_changes_none(tmp_path, monkeypatch, method, number):
    save(tmp_path, old={}, gone={})
    before = tree(tmp_path)
    failing_at(number, method, monkeypatch)
    with pytest.raises(UserError, match="No space left"):
        write_together({tmp_path / "gone.json": None} | {tmp_path / name: "1" for name in ("old.json", "a/b/c", "d")})
    assert tree(tmp_path) == before


def test_ctrl_c_waits_until_every_file_is_written(tmp_path, monkeypatch):
    failing_at(2, "replace", monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        write_together({tmp_path / name: "1" for name in "abc"})
    assert tree(tmp_path) == {tmp_path / name: b"1" for name in "abc"}


def test_a_full_disk_leaves_the_baseline_and_its_snapshots_as_they_were(check, repo, monkeypatch):
    before = tree(repo)
    failing_at(4, "write_bytes", monkeypatch)
    ran = check(CHANGED, "--update-baseline")
    assert (ran.status, "No file was changed" in ran.err, tree(repo)) == (2, True, before)


def test_a_users_file_among_the_snapshots_is_left_alone(check, repo):
    save(repo / "snapshots", image={"format": 2, "digest": "sha256:1"})
    assert (check(SOUND).status, check(CHANGED, "--update-baseline").status) == (0, 0)
    assert read(repo / "snapshots" / "image.json") == {"format": 2, "digest": "sha256:1"}


def test_two_folders_of_cases_can_share_a_baseline(check, repo, tmp_path):
    save(tmp_path / "more", other=lone("Another question."))
    assert check(SOUND, "--update-baseline", cases="more").status == 0
    assert (check(SOUND).status, check(SOUND, cases="more").status) == (0, 0)
    (tmp_path / "cases" / "lone.json").unlink()
    assert (check(SOUND).status, check(SOUND, "--update-baseline").status) == (1, 0)
    assert {path.stem for path in (repo / "snapshots").iterdir()} == {"_build", "desk", "other"}


def test_snapshots_that_name_no_folder_are_not_deleted_for_another(check, repo, tmp_path):
    for path in (repo / "snapshots").glob("[dl]*.json"):
        path.write_text(json.dumps({key: value for key, value in read(path).items() if key != "from"}))
    before = tree(repo)
    save(tmp_path / "more", other=lone("Another question."))
    ran = check(SOUND, "--update-baseline", cases="more")
    assert (ran.status, "Give the right --cases" in ran.err, tree(repo)) == (2, True, before)


@pytest.mark.parametrize(
    "value", ["float('nan')", "1e999", *(f"json.loads('[' * {depth} + ']' * {depth})" for depth in (150, 199, 400))]
)
def test_a_check_can_read_whatever_an_update_writes(check, value):
    driver = sending(f"body['odd'] = {value}")
    assert (check(driver, "--update-baseline", "--record-faults").status, check(driver).status) == (0, 0)


def test_a_baseline_inside_the_folder_of_cases_is_refused(cli, tmp_path):
    cases = save(tmp_path / "cases", lone=lone())
    ran = cli("check", "--driver", SOUND, "--cases", cases, "--baseline", cases / "baseline.json", "--update-baseline")
    assert (ran.status, "would be read as cases" in ran.err, len(tree(cases))) == (2, True, 1)


@pytest.mark.parametrize("field", ["digest", "outputs", "requests", "agent", "messages", "name"])
def test_a_snapshot_with_a_missing_field_is_named_with_that_field(check, repo, field):
    document = read(path := repo / "snapshots" / "desk.json")
    for holder in (document, document["requests"][0], *document["requests"][0]["tools"]):
        holder.pop(field, None)
    path.write_text(json.dumps(document))
    ran = check(SOUND)
    assert (ran.status, str(path) in ran.err, f'"{field}"' in ran.err) == (2, True, True)
    assert (check(SOUND, "--update-baseline").status, check(SOUND).status) == (0, 0)


def test_a_snapshot_with_fractions_for_whole_numbers_opens(check, repo):
    driver = sending("body['seed'] = 1")
    check(driver, "--update-baseline")
    for path in (repo / "snapshots").iterdir():
        path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert check(driver).status == 0
