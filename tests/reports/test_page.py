"""The HTML report, in headless Chromium."""

import json
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from faults.variants import command
from handoff_conformance.documents.files import write_file
from handoff_conformance.reports.page import render
from reports.samples import MIXED, hostile, result, run, typed

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
CASES = "handoff/one-child", "handoff/tool-then-transfer", "delegation/one-worker", "history/rewrite-text-and-calls"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")
expect.set_options(timeout=30_000)  # for a busy machine


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Real results: of a sound build, of one that words an answer otherwise, and of their parity."""
    folder = tmp_path_factory.mktemp("played")
    tool = [sys.executable, "-m", "handoff_conformance"]  # Playwright holds this process's event loop
    for name, variant in {"sound": "miniature", "faulty": "other-routing-answer"}.items():
        cases = [f"--case={case}" for case in CASES]
        subprocess.run([*tool, "check", "--driver", command(variant), *cases, "--json", folder / name])
    subprocess.run([*tool, "parity", folder / "sound", folder / "faulty", "--json", folder / "parity"])
    return {path.name: json.loads(path.read_text()) for path in folder.iterdir()}


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. At the end, the page must have logged no error and asked for nothing but itself."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, path, mishaps = context.new_page(), tmp_path / "report.html", []
    page.on("pageerror", lambda error: mishaps.append(error))
    page.on("console", lambda message: mishaps.append(message.text))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or mishaps.append(request.url))

    def go(*runs, at=""):
        write_file(path, render(typed(*runs)))
        page.goto(f"{path.as_uri()}#{at}")
        page.wait_for_selector("#matrix a[tabindex='0']", state="attached")
        return page

    yield go
    context.close()
    assert not mishaps


def arrows(page):
    page.wait_for_selector(".diagram")
    return [label.get_attribute("title") for label in page.locator(".arrow span").all()]


def test_a_cell_leads_to_the_expected_and_actual_messages(visit, played):
    page = visit(played["sound"], played["faulty"])
    cells = page.locator("tr", has_text="graph.answer").locator("td")
    expect(cells).to_have_text(["✓ 2", "✕ 2"])
    cells.last.click()
    expect(page.locator("#list span")).to_have_text(sorted(CASES[:2]))
    expect(page.locator("#request th")).to_have_text(["− Expected", "+ Actual"])  # noqa: RUF001
    expect(page.locator("#request .minus")).to_contain_text("Handed off to")
    expect(page.locator("#request .plus")).not_to_contain_text("Handed off to")
    page.go_back()
    expect(page.locator("#matrix")).to_be_visible()


def test_the_raw_request_and_the_rerun_command(visit, played):
    page = visit(played["faulty"], at="view=cases&case=handoff/one-child")
    [shown] = [each for each in played["faulty"]["results"] if each["case"] == "handoff/one-child"]
    page.locator(".request").first.click()
    page.get_by_text("Raw request").click()
    assert json.loads(page.locator("#request pre").inner_text()) == json.loads(shown["raw"][0])
    page.get_by_text("Copy").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    rerun = f"{played['faulty']['command']} --case handoff/one-child --provider openai-chat"
    assert page.evaluate("navigator.clipboard.readText()") == rerun


def request(agent, via, user="Go.", reply=None, turn=1, **more):
    asked = {"agent": agent, "turn": turn, "provider": "openai-chat", "via": via, "system": "", "tools": []}
    replied = {"reply": {"role": "assistant", "content": reply}} if reply else {}
    return asked | {"messages": [{"role": "user", "content": user}], "options": {}, **replied, **more}


def test_the_diagram_says_who_called_whom(visit):
    requests = [
        request("desk", "start"),
        request("user", "handoff", source="desk"),
        request("writer", "delegation", "Draft it.", "A draft.", source="user"),
        request("user", "resume", reply="Done."),
        request("stray", "unscripted"),
        request("desk", "start", "Again.", turn=2),
    ]
    tool_runs = [{"tool": "find", "args": {"id": 7}, "request": 0}]
    transcript = {"requests": requests, "tool_runs": tool_runs, "outputs": ["Done.", None]}
    page = visit(run(result("a", transcript=transcript)), at="view=cases")
    assert arrows(page) == [
        "user → desk: Go.",
        'desk → tools: find {"id":7}',
        "desk → user: hand-off",
        "user → writer: Draft it.",
        "writer → user: A draft.",
        "user → user: Done.",
        "user → desk: Again.",
        "desk → user: the turn fails",
    ]
    expect(page.locator(".lane")).to_have_text(["user", "desk", "user", "writer", "stray", "tools"])


def test_the_raw_request_keeps_its_numbers_and_key_order(visit):
    transcript = {"requests": [request("desk", "start")], "tool_runs": [], "outputs": []}
    raw = '{"2":1.0,"1":[9007199254740993,"a\\", {b"],"e":{}}'
    page = visit(run(result("a", transcript=transcript, raw=[raw])), at="view=cases")
    indented = '{\n  "2": 1.0,\n  "1": [\n    9007199254740993,\n    "a\\", {b"\n  ],\n  "e": {}\n}'
    assert page.locator("#request pre").text_content() == indented


def test_a_request_that_was_never_sent_can_be_read(visit):
    transcript = {"requests": [], "tool_runs": [], "outputs": [None]}
    expected = {"requests": [{"agent": "desk", "system": "Be brief.", "messages": [], "tools": {}}]}
    page = visit(run(result("a", "fail", transcript=transcript, expected=expected)), at="view=cases")
    expect(page.locator(".unsent")).to_have_text("Expected, and never sent: desk, request 1")
    expect(page.locator("#request .minus")).to_contain_text("Be brief.")


def test_parity_shows_the_two_builds_side_by_side(visit, played):
    page = visit(played["parity"], at="view=cases")
    expect(page.locator("h1")).to_have_text("Hand-off parity")
    expect(page.locator("#request th")).to_contain_text(["miniature", "other-routing-answer"])
    expect(page.locator("#request .minus")).to_contain_text("Handed off to")
    expect(page.locator(".diagram")).to_have_count(1)  # they call alike
    expect(page.locator(".rerun code")).to_have_text(f"{played['parity']['command']} --case handoff/one-child")


def test_a_rewrite_case_shows_its_messages(visit, played):
    page = visit(played["sound"], at=f"view=cases&case={CASES[-1]}")
    rewritten = played["sound"]["results"][-1]["transcript"]["messages"]
    expect(page.locator(".role")).to_have_text([message["role"] for message in rewritten])


def test_evidence_stands_in_where_there_is_no_snapshot(visit):
    page = visit(MIXED, at="view=cases&case=handoff/one-child")
    expect(page.locator(".finding .minus mark")).to_have_text(".")
    expect(page.locator(".finding .plus mark")).to_have_text("!")


def test_filters(visit):
    page = visit(MIXED)
    page.get_by_label("Only those with findings").check()
    expect(page.locator("#matrix tbody tr:visible")).to_have_count(7)
    page.get_by_role("link", name="Cases", exact=True).click()
    listed = page.locator("#list span")
    expect(listed.first).to_have_text("handoff/crash")  # the worst
    page.get_by_label("Provider").select_option("bedrock")
    expect(listed).to_have_text(["handoff/tool-then-transfer", "handoff/chain"])
    page.get_by_label("Status").select_option("pass")
    expect(listed).to_have_text(["handoff/chain"])
    page.get_by_label("Search").fill("no such thing")
    expect(page.locator("#detail")).to_have_text("No case passes these filters.")
    page.get_by_text("Clear filters").click()
    expect(listed).to_have_count(8)


def test_the_keyboard_reaches_a_request(visit, played):
    page = visit(played["faulty"])
    focused = page.locator(":focus")
    page.get_by_label("Only those with findings").focus()
    for key in ("Space", "Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(focused).to_contain_text("handoff/one-child")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail h2")).to_have_text("handoff/tool-then-transfer")
    for key in ("Tab", "Tab", "Enter"):  # past the runs, to the first finding's request
        page.keyboard.press(key)
    expect(focused).to_contain_text("refunds, request 1")
    page.keyboard.press("/")
    expect(page.get_by_label("Search")).to_be_focused()


def test_text_stays_text(visit):
    page = visit(hostile(), at="view=cases&status=fail")
    expect(page.locator("#request")).to_contain_text('</script><img src=x onerror="document.title=1">')
    expect(page.locator("#request")).to_contain_text(r"\u001b[2J\u0000\ud800")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)


CONTRASTS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ground = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? ground(element.parentElement) : colour;
  };
  const written = (element) => [...element.childNodes].some((node) => node.data?.trim());
  return [...document.querySelectorAll("body *:not(script, option)")].filter(written).map((element) => {
    const [ink, paper] = [getComputedStyle(element).color, ground(element)].map(light);
    return [Math.max(ink / paper, paper / ink), element.outerHTML];
  });
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks(scheme, visit, played):
    page = visit(played["faulty"], MIXED, at="view=cases&case=handoff/one-child")
    page.emulate_media(color_scheme=scheme)
    page.wait_for_selector("#request")
    ink = page.evaluate("getComputedStyle(document.body).color")
    assert (int(ink[4:].split(",")[0]) > 128) == (scheme == "dark")
    assert min(page.evaluate(CONTRASTS))[0] >= 4.5


def test_a_long_repetitive_run_makes_a_small_page():
    history = [{"role": "user", "content": f"Message {number} of an endless cycle."} for number in range(100)]
    requests = [request("desk", "resume", messages=history[:number]) for number in range(100)]
    results = run(result("a", transcript={"requests": requests, "tool_runs": [], "outputs": []}))
    assert len(render(typed(results))) - len(render(typed(run()))) < len(json.dumps(results)) / 20
