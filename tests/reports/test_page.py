"""The HTML report, in headless Chromium."""

import json

import pytest
from playwright.sync_api import expect

from faults.wording import worded
from handoff_conformance.reports.page import render
from reports.browser import CASES, played_as, request
from reports.samples import CHANGED, MIXED, finding, hello, hostile, result, run, typed

ROUTED = worded("graph_routed", name="nurse")


def arrows(page):
    page.wait_for_selector(".diagram")
    return [label.get_attribute("title") for label in page.locator(".arrow span").all()]


def test_a_cell_leads_to_the_expected_and_actual_messages(visit, played):
    page = visit(played["sound"], played["faulty"])
    cells = page.locator("tr", has=page.get_by_role("link", name="graph.answer")).locator("td")
    expect(cells).to_have_text(["✓ 2", "✕ 2"])
    cells.last.click()
    expect(page.locator("#list span")).to_have_text(sorted(CASES[:2]))
    expect(page.locator(".sent th")).to_have_text(["− Expected", "+ Actual"])  # noqa: RUF001
    expect(page.locator("#request .minus")).to_contain_text(ROUTED)
    expect(page.locator("#request .plus")).not_to_contain_text(ROUTED)
    page.go_back()
    expect(page.locator("#matrix")).to_be_visible()


def test_the_raw_request_and_the_rerun_command(visit, played):
    page = visit(played["faulty"], at="view=cases&case=handoff/one-child")
    [shown] = [each for each in played["faulty"]["results"] if each["case"] == "handoff/one-child"]
    page.locator(".request").first.click()
    page.get_by_text("Raw request").click()
    assert json.loads(page.locator("#request pre").inner_text()) == json.loads(shown["raw"][0])
    page.locator("#body").get_by_text("Copy").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    rerun = f"{played['faulty']['command']} --case handoff/one-child --provider openai-chat"
    assert page.evaluate("navigator.clipboard.readText()") == rerun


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
        "user → stray: not in the script",
        "user → user: Done.",
        "user → desk: Again.",
        "desk → user: the turn fails",
    ]
    expect(page.locator(".lane")).to_have_text(["user", "desk", "user", "writer", "stray", "tools"])


def calling(name, **args):
    return {"role": "assistant", "content": "", "calls": [{"id": "call_1", "name": name, "args": args}]}


def test_a_closing_call_is_no_new_message_from_the_user(visit):
    transcript = played_as(
        request("desk", "start"),
        request("desk", "closing", reply="Bye."),
        request("nurse", "handoff", source="desk", reply="Done."),
    )
    page = visit(run(result("a", transcript=transcript)), at="view=cases")
    assert arrows(page) == ["user → desk: Go.", "desk → nurse: hand-off", "nurse → user: Done."]
    expect(page.get_by_label("desk, request 2")).to_contain_text("a closing call")


def test_the_diagram_shows_pauses_and_cancelled_turns(visit):
    pauses = [
        {"turn": 1, "request": 0, "tool": "refund", "args": {"sum": total}, "approved": total < 9} for total in (5, 50)
    ]
    requests = request("desk", "start"), request("desk", "resume"), request("desk", "start", "Again.", turn=2)
    transcript = played_as(*requests, outputs=["Done.", None], pauses=pauses, cancelled=[2])
    transcript["tool_runs"] = [{"tool": "refund", "args": {"sum": 5}, "request": 0}]
    assert arrows(visit(run(result("a", transcript=transcript)), at="view=cases")) == [
        "user → desk: Go.",
        'desk → user: pauses for refund {"sum":5}',
        "user → desk: approves",
        'desk → user: pauses for refund {"sum":50}',
        "user → desk: rejects",
        'desk → tools: refund {"sum":5}',
        "desk → user: Done.",
        "user → desk: Again.",
        "user → desk: cancels the turn",
    ]


def test_a_call_that_ends_a_workers_task_is_its_answer(visit):
    transcript = played_as(
        request("lead", "start"),
        request("clerk", "delegation", "One.", source="lead") | {"reply": calling("search")},
        request("clerk", "resume") | {"reply": calling("file", id=1)},
        request("clerk", "delegation", "Two.", source="lead") | {"reply": calling("file", id=2)},
        request("lead", "resume", reply='{"filed":2}', options={"output_schema": {"type": "object"}}),
        outputs=['{"filed":2}'],
    )
    page = visit(run(result("a", transcript=transcript)), at="view=cases")
    assert arrows(page)[1:] == [
        "lead → clerk: One.",
        'clerk → lead: ends with file {"id":1}',
        "lead → clerk: Two.",
        'clerk → lead: ends with file {"id":2}',
        'lead → user: {"filed":2}',
    ]
    expect(page.get_by_label("lead, request 2")).to_contain_text("for a typed answer")


def test_two_transfers_through_one_tool_show_their_arguments(visit):
    calls = [{"id": name, "name": "transfer_to_agent", "args": {"agent_name": name}} for name in ("nurse", "billing")]
    asked = request("desk", "start") | {"reply": {"role": "assistant", "content": "", "calls": calls}}
    page = visit(run(result("a", transcript=played_as(asked))), at="view=cases", width=390)
    for shown in page.locator(".request span"), page.locator(".reply .call"):
        expect(shown).to_contain_text(['{"agent_name":"nurse"}', '{"agent_name":"billing"}'])
        assert shown.evaluate_all(
            "all => all.every(e => e.scrollWidth + e.scrollHeight <= e.clientWidth + e.clientHeight)"
        )


def test_a_renumbered_call_leads_to_its_id_in_the_raw_request(visit):
    found = finding("calls.answered", "desk, request 1: the call find (other_1) has no result", request=0)
    ids = {"other_1": "call_3", "other_10": "call_4", "call_2": "made-up"}
    sent = {"raw": ['{"ids": ["call_3", "call_4"]}'], "raw_ids": [ids]}
    page = visit(
        run(result("a", "fail", found, transcript=played_as(request("desk", "start")), **sent)), at="view=cases"
    )
    expect(page.locator(".finding .ids")).to_have_text("In the raw request, other_1 is call_3.")
    expect(page.locator("#request .ids")).to_have_text("In the raw request, other_1 is call_3; other_10 is call_4.")


def test_a_finding_from_another_run_says_so(visit):
    here = finding("calls.answered", "desk, request 1: no result", request=0)
    there = finding("snapshot", "it differs", "  at desk, request 1", other_run=True)
    racy = result("a", "fail", here, there, transcript=played_as(request("desk", "start")), racy=True, runs=20)
    page = visit(run(racy), at="view=cases")
    expect(page.locator(".finding", has_text="another run")).to_contain_text("it differs")
    expect(page.locator(".finding", has_text="Show request")).to_contain_text("no result")


CHAIN = run(
    result(
        "long",
        "fail",
        finding("calls.answered", "f, request 1: no result", *["  A line."] * 30, request=5),
        transcript=played_as(
            request("a", "start"), *(request(to, "handoff", source=by) for by, to in zip("abcde", "bcdef", strict=True))
        ),
    ),
    result("short"),
)


@pytest.mark.parametrize("width", [390, 1280])
def test_choosing_a_request_shows_it_and_is_a_step_in_the_history(visit, width):
    page = visit(CHAIN, at="view=cases&case=long", width=width)
    title = page.locator("#request h3")
    page.get_by_label("b, request 1").click()
    expect(title).to_have_text("b, request 1")
    expect(title).to_be_in_viewport(ratio=1)
    expect(page.locator("#request")).to_be_focused()
    page.reload()
    expect(title).to_have_text("b, request 1")
    expect(title).to_be_in_viewport(ratio=1)
    page.go_back()
    expect(title).to_have_text("f, request 1")


def test_a_narrow_diagram_opens_on_the_offending_request(visit):
    page = visit(CHAIN, at="view=cases&case=long", width=390)
    box = page.get_by_label("f, request 1").bounding_box()
    assert 0 < box["x"] < box["x"] + box["width"] < 390


@pytest.mark.parametrize(
    ("link", "note", "opened"),
    [
        ("case=gone", "This report has no case “gone”.", []),
        ("case=long&run=7", "The link names a run that this case does not have. This is another.", ["long"]),
        ("case=long&request=z", "This run has no “z”.", ["long"]),
        ("case=short&status=fail", "This case does not pass the filters.", ["short"]),
    ],
)
def test_a_link_to_what_is_not_there_says_so(visit, link, note, opened):
    page = visit(CHAIN, at=f"view=cases&{link}")
    expect(page.locator("#heading .note")).to_have_text(note)
    expect(page.locator("#heading h2")).to_have_text(opened)


def test_filters_keep_the_open_case_and_back_undoes_them(visit):
    page = visit(CHAIN, at="view=cases&case=long&request=b, request 1")
    listed, search = page.locator("#list span"), page.get_by_label("Search")
    page.get_by_label("Status").select_option("pass")
    expect(listed).to_have_text(["short"])
    search.press_sequentially("nothing", delay=30)
    expect(listed).to_have_count(0)
    expect(search).to_be_focused()
    expect(search).to_have_value("nothing")
    expect(page.locator("#request h3")).to_have_text("b, request 1")
    page.go_back()
    expect(search).to_have_value("")
    expect(listed).to_have_text(["short"])
    page.go_back()
    expect(listed).to_have_text(["long", "short"])


def test_a_filter_moves_on_to_the_run_that_it_asks_for(visit):
    page = visit(MIXED, at="view=cases&case=handoff/tool-then-transfer&run=0")
    expect(page.locator(".runs [aria-current]")).to_have_text("✕ openai-chat")
    page.get_by_label("Provider").select_option("bedrock")
    expect(page.locator(".runs [aria-current]")).to_have_text("✕ bedrock")


def test_under_a_requirement_the_pills_are_about_it_alone(visit):
    broken = result("a", "fail", finding("calls.answered", "no result"))
    otherwise = result("a", "fail", finding("run.output", "wrong"), checked=["calls.answered"])
    untested = result("a", "fail", finding("run.output", "wrong"))
    page = visit(run(broken), run(otherwise), run(untested), at="view=cases&rule=calls.answered")
    expect(page.locator(".runs .pill")).to_have_text(["✕ openai-chat", "✓ openai-chat", "· openai-chat"])


def test_a_shaped_run_names_its_shape(visit):
    page = visit(run(result("a"), result("a", "fail", finding("run.output", "x"), shape="no-ids")), at="view=cases")
    expect(page.locator(".runs .pill")).to_have_text(["✓ openai-chat", "✕ no-ids"])
    expect(page.locator("#body .note")).to_contain_text("the shape no-ids")


def test_the_page_opens_on_the_causes(visit):
    unanswered = finding("calls.answered", "b, request 1: no result", "+ call", kind="no-result", request=0)
    refused = finding("request.accepted", "b, request 1: OpenAI answers 400", kind="OC-call-unanswered", request=0)
    short, long = played_as(request("b", "start")), played_as(request("b", "start"), request("b", "resume"))
    results = run(
        result("long", "fail", unanswered, refused, transcript=long),
        result("short", checked=["calls.answered"], transcript=short),
        result("short", "fail", unanswered, refused, transcript=short, provider="bedrock"),
        result("listed", "known", finding("names.legal", "one is lost", known="Names are not checked.")),
        result("dead", "error", reason="the driver died"),
    )
    page = visit(results)
    expect(page.locator(".cause h4")).to_have_text(["the driver died", unanswered["message"], "Names are not checked."])
    cause = page.locator(".cause.fail")
    expect(cause).to_be_in_viewport()
    expect(cause).to_contain_text("every call has exactly one result")
    expect(cause).to_contain_text("This case also breaks request.accepted.")
    cause.get_by_role("link", name="short").click()
    expect(page.locator("#heading h2")).to_have_text("short")
    expect(page.locator(".runs [aria-current]")).to_have_text("✕ bedrock")
    page.go_back()
    cause.get_by_role("link", name="All 2 cases").click()
    expect(page.locator("#list span")).to_have_text(["long", "short"])
    for level, case in ("known", "listed"), ("error", "dead"):
        page.go_back()
        page.locator(f".cause.{level} a").click()
        expect(page.locator("#list span")).to_have_text([case])


def test_a_hint_at_an_undeclared_trait_comes_after_the_failure(visit):
    hint = {"kind": "graph", "trait": "after_transfer", "value": "closing-call"}
    page = visit(run(result("a", "fail", finding("handoff.source-stops", "it is called again"), hints=[hint])))
    hint = page.locator(".cause + .hints")
    expect(hint).to_contain_text("If a closing call is by design")
    expect(hint).to_contain_text('design={"graph": {"after_transfer": "closing-call"}}')


def test_back_returns_to_the_same_place_in_the_overview(visit):
    page = visit(MIXED)
    link = page.locator("#matrix").get_by_role("link", name="flow.output")
    link.click()
    expect(page.locator("#list")).to_be_in_viewport()
    page.go_back()
    expect(link).to_be_in_viewport()


def test_the_page_explains_itself(visit):
    declared = hello(design={"graph": {"winner": "last", "carries": "all"}, "swarm": {"winner": "last"}})
    page = visit(MIXED | {"driver": declared})
    row = page.locator("tr", has=page.get_by_role("link", name="request.accepted"))
    expect(row.locator("th")).to_contain_text("request.accepted must The provider accepts every request.")
    expect(page.locator(".unit")).to_contain_text("Of 8 cases (8 runs).")
    expect(page.locator(".build").get_by_text("Declared design")).to_have_count(1)
    expect(page.locator(".declared li")).to_contain_text(["winner: last (graph, swarm). By design: the last"])
    page.goto(f"{page.url}view=cases&case=handoff/names")
    expect(page.locator(".sentence")).to_contain_text("Requirement (must): Whatever the agents are called")


CLIPPED = """() => [document.documentElement, ...document.querySelectorAll("#overview :is(.card, td, td a, th)")]
  .filter((each) => each.checkVisibility())
  .filter((each) => each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > innerWidth
    || (each.matches(".card") && each.scrollHeight > each.clientHeight))
  .map((each) => each.outerHTML.slice(0, 200))"""


@pytest.mark.parametrize(("builds", "width"), [(1, 390), (2, 390), (2, 760), (14, 390), (14, 1280)])
def test_the_whole_matrix_is_on_the_page(visit, builds, width):
    lost = finding("context.no-foreign-reasoning", "shared")
    many = [
        result(f"case-{number}", "fail", lost, provider=provider)
        if number < 100
        else result(f"case-{number}", checked=[lost["rule"]], provider=provider)
        for number in range(178)
        for provider in ("openai-responses", "bedrock")
    ]
    page = visit(*[run(*many, driver=hello("@langchain/langgraph-swarm", "typescript"))] * builds, width=width)
    assert page.evaluate(CLIPPED) == []
    row = page.locator("tr", has=page.get_by_role("link", name=lost["rule"]))
    row.locator("td a").last.scroll_into_view_if_needed()
    expect(row.locator("td a").last).to_have_text("✕ 100/178")
    expect(row.locator("td a").last).to_be_in_viewport(ratio=0.99)
    assert row.locator("th").bounding_box()["x"] >= 0


def test_the_raw_request_keeps_its_numbers_and_key_order(visit):
    transcript = {"requests": [request("desk", "start")], "tool_runs": [], "outputs": []}
    raw = '{"2":1.0,"1":[9007199254740993,"a\\", {b"],"e":{}}'
    page = visit(run(result("a", transcript=transcript, raw=[raw])), at="view=cases")
    indented = '{\n  "2": 1.0,\n  "1": [\n    9007199254740993,\n    "a\\", {b"\n  ],\n  "e": {}\n}'
    assert page.locator("#request pre").text_content() == indented


def test_a_snapshot_in_results_of_an_earlier_format_is_shown_beside_the_run(visit):
    tool = {"name": "find", "description": "Finds.", "parameters": {"properties": {"id": {"type": "string"}}}}
    asked = request("desk", "start", tools=[tool])
    tools = {"find": {"types": {"id": "string"}, "required": []}}
    stored = {"agent": "desk", "system": "Be brief.", "messages": asked["messages"], "tools": tools}
    differing = result("a", "fail", transcript=played_as(asked), expected={"requests": [stored]})
    page = visit(run(differing, format=2), at="view=cases")
    expect(page.locator("#request .minus .role")).to_have_text("system")
    expect(page.locator("#request td", has_text="find")).to_have_count(2)


def test_a_request_that_was_never_sent_can_be_read(visit):
    transcript = {"requests": [], "tool_runs": [], "outputs": [None]}
    expected = {"requests": [{"agent": "desk", "system": "Be brief.", "messages": [], "tools": {}}]}
    page = visit(run(result("a", "fail", transcript=transcript, expected=expected)), at="view=cases")
    expect(page.locator(".unsent")).to_have_text("Expected, and never sent: desk, request 1")
    expect(page.locator("#request .minus")).to_contain_text("Be brief.")


def test_parity_shows_the_two_builds_side_by_side(visit, played):
    page = visit(played["parity"], at="view=cases")
    expect(page.locator("h1")).to_have_text("Hand-off parity")
    expect(page.locator(".sent th")).to_contain_text(["miniature", "other-routing-answer"])
    expect(page.locator("#request .minus")).to_contain_text(ROUTED)
    expect(page.locator(".diagram")).to_have_count(1)  # they call alike
    expect(page.locator("#body .rerun code")).to_contain_text(f"{played['parity']['command']} --case handoff/one-child")


def test_a_difference_leads_to_its_request_and_both_raw_bodies(visit, played):
    page = visit(played["parity"], at="view=cases&case=handoff/one-child")
    page.get_by_text("Show request").first.click()
    expect(page.locator("#request")).to_be_focused()
    sides = [each for name in ("sound", "faulty") for each in played[name]["results"] if each["case"] == CASES[0]]
    shown = page.locator("#request pre").all_text_contents()
    assert list(map(json.loads, shown)) == [json.loads(side["raw"][1]) for side in sides]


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
    expect(page.locator("#list")).to_have_text("No case passes these filters.")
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
    page = visit(played["faulty"], MIXED, CHANGED, at="view=cases&case=handoff/one-child")
    page.emulate_media(color_scheme=scheme)
    page.wait_for_selector("#request")
    page.evaluate("document.querySelector('#request mark').parentElement.classList.add('note')")  # the faintest text
    ink = page.evaluate("getComputedStyle(document.body).color")
    assert (int(ink[4:].split(",")[0]) > 128) == (scheme == "dark")
    assert min(page.evaluate(CONTRASTS))[0] >= 4.5


def test_a_long_repetitive_run_makes_a_small_page():
    history = [{"role": "user", "content": f"Message {number} of an endless cycle."} for number in range(100)]
    requests = [request("desk", "resume", messages=history[:number]) for number in range(100)]
    results = run(result("a", transcript={"requests": requests, "tool_runs": [], "outputs": []}))
    assert len(render(typed(results))) - len(render(typed(run(result("a"))))) < len(json.dumps(results)) / 20
