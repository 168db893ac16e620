"""Reading stored files, and masking secrets."""

import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import locked, read_json
from handoff_conformance.documents.secrets import Secrets
from handoff_conformance.documents.text import quote, shorten
from handoff_conformance.driver.output import KEPT_LOG_WIDTH, STDERR, Output

SECRET = 'Zq7"Xw9\\Kv3Jm5Ht1Gr8Fp2Dn6Cb4'


@pytest.mark.parametrize("platform", [sys.platform, "win32"])
def test_a_lock_makes_the_next_update_wait(tmp_path, monkeypatch, platform):
    def update():
        with locked(tmp_path / "baseline.json"):
            return "updated"

    import_module("filelock")  # before the platform changes, so that it takes a lock that exists here
    monkeypatch.setattr(sys, "platform", platform)
    with ThreadPoolExecutor() as pool:
        with locked(tmp_path / "baseline.json"), pytest.raises(TimeoutError):
            (second := pool.submit(update)).result(0.2)
        assert second.result(60) == "updated"


def test_a_lock_leaves_no_file(tmp_path):
    with locked(tmp_path / "baseline.json"):
        pass
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_merge_conflict_is_named(tmp_path, newline):
    lines = ["{", "<<<<<<< HEAD", '"a": 1', "=======", '"a": 2', ">>>>>>> main", "}"]
    (path := tmp_path / "baseline.json").write_bytes(newline.join(lines).encode())
    with pytest.raises(UserError, match=r"baseline\.json: at line 2: it has a merge conflict"):
        read_json(path)


@pytest.mark.parametrize("kept", range(4, len(SECRET)))
def test_a_secret_that_was_cut_is_masked(kept):
    assert Secrets([SECRET]).masked_text(shorten(f"key {SECRET} end", kept + 5)) == "key ***…"
    assert Secrets([SECRET]).masked_text(f"…{SECRET[-kept:]} end") == "…*** end"
    assert Secrets([SECRET]).masked_text(f"…{SECRET[1 : kept + 1]}…") == "…***…"


def test_a_secret_that_was_quoted_is_masked_and_other_text_stays():
    assert Secrets([SECRET]).masked_text(quote(f"key {SECRET}")) == '"key ***"'
    assert Secrets([SECRET]).masked_text(quote(f"key {SECRET}", 25)) == '"key ***…'
    assert Secrets([SECRET]).masked_text("Zq7 waits… and goes on") == "Zq7 waits… and goes on"


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_log_line_that_is_cut_shows_no_part_of_a_secret(end):
    output, padding = Output(Secrets([SECRET])), "é" * (KEPT_LOG_WIDTH - 10)
    for text in (padding + SECRET + "." * 5000, end):
        list(output.feed(STDERR, text.encode()))
    assert output.logs == [f"{padding}***…"]
