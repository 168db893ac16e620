import json
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts" / "sdk_table.py"))
BLANK = f"Before.\n{SCRIPT['START']}\nold\n{SCRIPT['END']}\nAfter.\n"


def driver(name="sdk", language="python"):
    declared = {"kinds": ["swarm"], "providers": ["openai-chat", "gemini"], "features": []}
    return {"protocol": 1, "name": name, "language": language, "packages": {"sdk": "1.2"}, **declared}


def result(case, *findings, checked=(), provider="openai-chat", status="pass"):
    about = {"case": case, "digest": "", "description": "", "provider": provider, "stream": False}
    return {**about, "status": status, "findings": list(findings), "checked": list(checked)}


def finding(rule, level="fail", message="", **more):
    return {"rule": rule, "level": level, "message": message, **more}


@pytest.fixture
def save(tmp_path):
    def save(*results, **fields):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        head = {"format": 1, "version": "1", "spec": "1", "complete": True, "command": "", "problems": []}
        path.write_text(json.dumps({**head, "driver": driver(), "results": results, **fields}))
        return path

    return save


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "sdks.md"
    path.write_text(BLANK)
    return path


def rewrite(page, *arguments):
    SCRIPT["main"]([*map(str, arguments), "--page", str(page)])
    return page.read_text().splitlines()


def test_verdicts_count_cases_and_keep_known_failures(page, save):
    known = finding("calls.answered", known="A reason.")
    release = save(
        result("a", known, known, checked=["calls.answered", "run.output"]),
        result("a", known, checked=["calls.answered"], provider="gemini"),
        result("b", finding("calls.answered"), finding("run.bounded", "warn"), checked=["run.bounded"]),
        result("c", status="skip"),
    )
    revision = save(result("a", checked=["calls.answered"]))
    assert rewrite(page, release, "--by-hand", revision, "abc123")[3:-3] == [
        "| Build | Versions | Kinds | Providers | Cases played |",
        "| --- | --- | --- | --- | --- |",
        "| sdk (python) | sdk 1.2 | swarm | openai-chat, gemini | 2, plain |",
        "| sdk (python, built by hand from abc123) | sdk 1.2 | swarm | openai-chat | 1, plain |",
        "",
        "| Requirement | sdk (python) | sdk (python, built by hand from abc123) |",
        "| --- | --- | --- |",
        "| `calls.answered` | **fails 2** | passes |",
        "| `run.output` | passes |  |",
        "| `run.bounded` | warns 1 |  |",
    ]


def test_differences_are_grouped_by_cause_without_warnings(page, save):
    other = driver(language="typescript")
    differing = save(
        result("a", finding("parity.race", message="it races"), finding("parity.tool-description", "warn", "mild")),
        result("b", finding("parity.result", message="worded differently: in white space")),
        result("c", finding("parity.result", message="worded differently: in case")),
        against=other,
    )
    assert rewrite(page, differing, save(result("a"), against=other))[-6:-3] == [
        "| sdk (python) | sdk (typescript) | worded differently | 2 | b |",
        "|  |  | it races | 1 | a |",
        "| sdk (python) | sdk (typescript) | none |  |  |",
    ]


def test_only_the_marked_part_changes_and_names_stay_text(page, save):
    results = save(result("a", checked=["run.output"]), driver=driver("a|<b>\n"))
    lines = rewrite(page, results)
    assert (lines[0], lines[-1], "old" in lines) == ("Before.", "After.", False)
    assert r"| Requirement | a\|\<b\>\\n (python) |" in lines
    assert rewrite(page, results) == lines


@pytest.mark.parametrize(
    "fields", [{"complete": False}, {"filtered": True}, {"shard": [1, 2]}, {"results": [result("a", status="error")]}]
)
def test_partial_results_are_refused(page, save, fields):
    results = save(**fields)
    with pytest.raises(SystemExit, match=rf"{results.name}: .*(leaves out|not be finished)"):
        rewrite(page, results)
    assert page.read_text() == BLANK


def test_a_page_without_marks_is_left_alone(page, save):
    page.write_text("Prose.\n")
    with pytest.raises(SystemExit, match="lacks the lines"):
        rewrite(page, save())
    assert page.read_text() == "Prose.\n"


@pytest.mark.parametrize("path", sorted((ROOT / "baselines").glob("*.json")), ids=lambda path: path.stem)
def test_every_baseline_entry_gives_its_reason(path):
    entries = json.loads(path.read_text(encoding="utf-8"))["entries"]
    assert [entry for entry in entries if not entry.get("reason")] == []
