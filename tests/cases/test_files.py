"""Case files as people really save them, and as they get them wrong."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_conformance.documents import files
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.strict_json import parse_json
from handoff_conformance.plan.load import load_cases
from stories import desk, save

TEXT = json.dumps(desk(), indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        json.dumps(desk(), sort_keys=True).encode(),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16-be", "sorted-and-escaped"],
)
def test_a_case_reads_the_same_however_it_was_saved(tmp_path, saved):
    (clean,) = load_cases(save(tmp_path / "clean", story=desk()))
    folder = tmp_path / "mes cas à moi"
    folder.mkdir()
    (folder / "story.json").write_bytes(saved)
    (folder / "._story.json").write_bytes(b"\x00\x05\x16\x07")
    (case,) = load_cases(folder)
    assert (case.id, case.data, case.digest) == (clean.id, clean.data, clean.digest)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (TEXT.replace('"entry"', '"name": "x", "entry"'), 'at team: the key "name" is given twice'),
        (TEXT.replace('"edges"', '"egdes"'), 'at team: unknown field "egdes"; did you mean "edges"?'),
        (TEXT.replace('"Refunded."', '"Refunded.",'), "JSON allows no trailing comma"),
        (TEXT.replace('"Refunded."', "NaN"), "at script.refunds[0].text: JSON has no NaN"),
        (TEXT.replace('"Refunded."', "7"), "at script.refunds[0].text: expected string, found 7"),
        (TEXT.replace('"format": 1', '"format": 2'), "format 2 is newer than this release reads"),
        (TEXT[:50], "at line 3"),
        ("", "at line 1, column 1: not valid JSON"),
        ("[" * 101 + "]" * 101, "nested deeper than the limit of 100 levels"),
        ("[" * 1_000_000, "nested deeper than the limit of 100 levels"),
        ("9" * 10_000, "too many digits"),
        (TEXT.encode("cp1252"), "save it as UTF-8"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) and not value.startswith("{") else "",
)
def test_a_bad_file_is_named_with_the_place_and_the_cause(tmp_path, cli, saved, message):
    (tmp_path / "story.json").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    ran = cli("check", "--cases", tmp_path, "--driver", "never-started")
    assert ran.status == 2
    assert ran.err.startswith(f"error: {tmp_path / 'story.json'}: ")
    assert message in ran.err


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(50 * 2**30)  # sparse
    with pytest.raises(UserError, match="larger than the limit of 32 MB"):
        load_cases(tmp_path)


def test_every_bad_case_is_reported_at_once(tmp_path):
    with pytest.raises(UserError, match=r"(?s)one\.json.*two\.json"):
        load_cases(save(tmp_path, one={}, sound=desk(), two=[]))


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(path, data):
        with path.open("wb") as file:
            file.write(data[:2])
        raise OSError(28, "No space left on device")

    path = tmp_path / "baseline.json"
    files.write_file(path, "before")
    monkeypatch.setattr(type(path), "write_bytes", disk_full)
    with pytest.raises(UserError, match="No space left"):
        files.write_file(path, "after")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("baseline.json", "before")]


TEXTS = st.text(st.characters() | st.just("\ud800"))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=20,
)


@given(JSON, st.booleans())
def test_what_is_laid_out_reads_back_the_same(value, rows):
    assert parse_json(files.encode(files.layout(value, rows))) == value
