import json
import runpy
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from reports.samples import GREEN, MIXED, PARITY, saved

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts" / "sdk_table.py"))
BLANK = f"Before.\n{SCRIPT['START']}\nold\n{SCRIPT['END']}\nAfter.\n"


def cause(reason, *cases, symptom="calls.answered/no-result"):
    return {"reason": reason, "seen": [{"first": [symptom], "cases": {case: ["a, request 1"] for case in cases}}]}


def baseline(*causes, **more):
    declared = {"kinds": ["graph", "swarm"], "providers": ["openai-chat"], "features": [], "exact": [], **more}
    return json.dumps({"format": 2, "declared": declared, "causes": causes, "judged": []})


@pytest.fixture
def root(tmp_path):
    last_wins = {"winner": "last", "parallel_calls": False}
    files = {
        "docs/sdks.md": BLANK,
        "package.json": json.dumps({"devDependencies": {"@openai/agents": "0.2.0"}}),
        "drivers/python/requirements/agent-spec.txt": "other==1\npyagentspec[langgraph]==26.3\n",
        "baselines/agent-spec.json": baseline(design={"graph": last_wins, "swarm": last_wins}),
        "baselines/openai-agents-typescript.json": baseline(cause("Rare.", "x/a"), cause("Common.", "x/b", "x/c")),
        "baselines/parity-openai-agents.json": baseline(cause("Spaces.", "x/a", symptom="parity.text/other-words")),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    return tmp_path


def rewrite(root, *arguments):
    SCRIPT["main"](list(map(str, arguments)), root)
    return (root / "docs/sdks.md").read_text(encoding="utf-8")


def test_the_page_agrees_with_the_baselines_and_the_pins():
    page = (ROOT / "docs/sdks.md").read_text(encoding="utf-8")
    assert page == SCRIPT["renewed"](ROOT), "run `python scripts/sdk_table.py`"


def test_each_build_has_its_design_and_its_faults(root):
    assert list(filter(None, rewrite(root).splitlines())) == [
        "Before.",
        SCRIPT["START"],
        "| Build | Version | Teams | Declared design | Faults |",
        "| --- | --- | --- | --- | --- |",
        "| @openai/agents (TypeScript) | 0.2.0 | graph, swarm | The spec's | "
        "[2](../baselines/openai-agents-typescript.json) |",
        "| pyagentspec (Python) | 26.3 | graph, swarm | graph, swarm: `winner=last`, `parallel_calls=false` | "
        "[0](../baselines/agent-spec.json) |",
        "Causes of difference between an SDK's two builds, as `parity` finds them: "
        "[openai-agents](../baselines/parity-openai-agents.json) (1).",
        "<details><summary>@openai/agents (TypeScript): 2 faults</summary>",
        "- Common. (`x/b` and 1 other case)",
        "- Rare. (`x/a`)",
        "</details>",
        SCRIPT["END"],
        "After.",
    ]
    assert rewrite(root) == rewrite(root)


def test_another_setting_of_a_package_lists_only_its_own_faults(root):
    (root / "drivers/python/requirements/openai-agents.txt").write_text("openai-agents==1\n")
    (root / "baselines/openai-agents-python.json").write_text(baseline(cause("Both.", "x/a")))
    (root / "baselines/openai-agents-conversation.json").write_text(baseline(cause("Both.", "x/a"), cause("Own.", "b")))
    assert (
        "openai-agents (Python, stored conversation): 2 faults</summary>\n\n- Own. (`b`)\n"
        "- 1 of those of openai-agents (Python).\n"
    ) in rewrite(root)


def test_a_long_list_keeps_the_most_widespread_faults_and_counts_the_rest(root):
    causes = [cause(f"In {size}.", *(f"x/{size}-{n}" for n in range(size))) for size in range(1, 7)]
    (root / "baselines/agent-spec.json").write_text(baseline(*causes))
    page = rewrite(root)
    assert [size for size in range(1, 7) if f"- In {size}." in page] == [3, 4, 5, 6]
    assert "- 2 more in [the baseline](../baselines/agent-spec.json)." in page


def test_a_reason_stays_text():
    reason = "as_tool makes __ of _x_ and *y*, <b>[a](b) &amp; \\ in `a_<b>`, and a lone `"
    assert MarkdownIt().renderInline(SCRIPT["text"](reason)) == (
        "as_tool makes __ of _x_ and *y*, &lt;b&gt;[a](b) &amp;amp; \\ in <code>a_&lt;b&gt;</code>, and a lone `"
    )


def test_one_command_also_writes_the_page_of_all_builds(root):
    assert "Common." in rewrite(root, "--html", root / "all.html", *saved(root, PARITY, GREEN, MIXED))
    title = "acme (python) #1, acme (python) #2, acme (python) vs @acme/sdk (typescript)</title>"
    assert title in (root / "all.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("fields", [{"complete": False}, {"filtered": True}, {"shard": [1, 2]}])
def test_partial_results_are_refused(root, fields):
    with pytest.raises(SystemExit, match=r"results-1\.json: it leaves out"):
        rewrite(root, "--html", root / "all.html", *saved(root, GREEN | fields))
    assert not (root / "all.html").exists()


def test_results_are_not_taken_for_the_page_to_write(root):
    first, second = saved(root, GREEN, GREEN)
    with pytest.raises(SystemExit):
        rewrite(root, "--html", first, second)
    assert json.loads(first.read_text()) == GREEN


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("docs/sdks.md", "Prose.\n", "lacks the lines"),
        ("baselines/new.json", baseline(), r"new\.json: add its package"),
        ("package.json", '{"devDependencies": {}}', "does not pin @openai/agents"),
    ],
    ids=["no-marks", "unknown-build", "no-pin"],
)
def test_what_cannot_be_listed_leaves_the_page_alone(root, name, content, error):
    (root / name).write_text(content)
    before = (root / "docs/sdks.md").read_text()
    with pytest.raises(SystemExit, match=error):
        rewrite(root)
    assert (root / "docs/sdks.md").read_text() == before
