"""A long run is stored small, and opens whole."""

import json
from base64 import b64encode

import pytest
import zstandard
from msgspec import to_builtins
from msgspec.structs import replace

from faults.judging import judge
from handoff_conformance.documents.errors import UserError
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results import model
from handoff_conformance.results.model import load_results, new_results, save_results
from stories import read


@pytest.fixture(scope="module")
def results():
    long, short = judge("unbounded", ["handoff/endless-cycle", "handoff/one-child"])
    awkward = ["caf\N{LATIN SMALL LETTER E WITH ACUTE} \ud83d \N{LINE SEPARATOR}"]
    driver = Hello(protocol=1, name="x", language="x", packages={}, kinds=[], providers=["gemini"], features=[])
    return new_results(driver, "", [replace(each, raw=[*each.raw, *awkward]) for each in (long, short)])


def as_json(results):
    return json.loads(json.dumps(to_builtins(results)))


def test_a_long_run_is_packed_and_opens_as_it_was(results, tmp_path):
    save_results(path := tmp_path / "r.json", results)
    assert as_json(load_results(path)) == as_json(results)
    assert path.stat().st_size < len(json.dumps(as_json(results))) / 20
    long, short = read(path)["results"]
    assert (read(path)["format"], long["status"], "transcript" in long) == (3, "warn", False)
    assert short == as_json(results)["results"][1]


def test_a_long_run_of_format_1_opens(results, tmp_path):
    (path := tmp_path / "r.json").write_text(json.dumps(as_json(results)))
    assert as_json(load_results(path)) == as_json(results)


def packed(data):
    return b64encode(zstandard.compress(data)).decode()


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        ("not base64", "base64"),
        ("AAAAAAAA", "zstd"),
        (packed(b'{"raw": ["cut'), "not valid JSON"),
        (packed(b'{"status": "pass"}'), "other than a run"),
        (packed(b'{"raw": 7}'), "expected array"),
        (packed(b" " * 2**23), "larger than the limit of 1 MB"),
    ],
)
def test_damage_is_named(results, tmp_path, monkeypatch, damage, says):
    monkeypatch.setattr(model, "MAX_RESULTS_BYTES", 2**20)
    save_results(path := tmp_path / "r.json", results)
    document = read(path)
    document["results"][0]["packed"] = damage
    path.write_text(json.dumps(document))
    with pytest.raises(UserError, match=rf"r\.json: .*results\[0\]\.packed.*{says}"):
        load_results(path)
