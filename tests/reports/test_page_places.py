"""The page leads from each finding to its place, and hides nothing that the terminal shows."""

from playwright.sync_api import expect

from reports.browser import CASES, played_as, request
from reports.samples import CHANGED, change, finding, result, run


def test_show_request_scrolls_to_a_difference_that_only_the_bodies_show(visit, played):
    page = visit(played["flags"], at=f"view=cases&case={CASES[1]}")
    page.set_viewport_size({"width": 1280, "height": 400})
    page.locator(".finding", has_text="cache_control").get_by_text("Show request").first.click()
    expect(page.locator("#request .plus", has_text="cache_control").first).to_be_in_viewport()


def test_marks_cover_whole_words_that_differ(visit):
    page = visit(run(result("a", "fail", change("system", "Be terse and answer.", "Be tense and answer."))))
    expect(page.locator(".cause mark")).to_have_text(["terse", "tense"])
    page.locator(".cause .where a").first.click()
    expect(page.locator(".finding mark")).to_have_text(["terse", "tense"])


def test_a_matrix_cell_opens_its_case_at_that_requirements_finding(visit):
    many = [finding("calls.answered", f"call {number} has no result") for number in range(42)]
    page = visit(run(result("a", "fail", *many, finding("run.output", "the output is wrong"))))
    page.locator("tr", has=page.get_by_role("link", name="run.output")).locator("td a").first.click()
    expect(page.locator(".finding").first).to_contain_text("the output is wrong")


def test_a_failed_turn_has_its_error_and_a_link_to_its_request(visit):
    transcript = played_as(request("desk", "start"), request("nurse", "handoff", source="desk"), outputs=[None])
    failed = finding("run.output", "turn 1 fails", kind="turn-fails")
    page = visit(run(result("a", "fail", failed, transcript=transcript, errors=["KeyError: 'ward'"])), at="view=cases")
    expect(page.locator(".finding pre.error")).to_have_text("KeyError: 'ward'")
    page.locator(".finding").get_by_text("Show request").click()
    expect(page.locator("#request h3")).to_have_text("nurse, request 1")


def test_a_case_that_also_changed_is_found_as_known_and_by_its_diff(visit):
    known = finding("names.legal", "one is lost", known="Names are unchecked.")
    both = result("both", "fail", known, change("system", "Be brief.", "Be laconic."))
    for wanted in ("status=known", "q=laconic", "q=unchecked"):
        page = visit(run(both, result("sound")), at=f"view=cases&{wanted}")
        expect(page.locator("#list span")).to_have_text(["both"])


def test_a_phone_shows_the_cells_that_were_not_tested(visit):
    tested = result("a", checked=["run.output"])
    page = visit(run(tested, result("a", provider="bedrock")), width=375)
    cells = page.locator("tr", has=page.get_by_role("link", name="run.output")).locator("td")
    expect(cells.locator("span[title^='not tested']")).to_be_visible()


def test_the_command_that_accepts_changes_can_be_copied(visit):
    page = visit(CHANGED)
    page.locator(".accept").get_by_text("Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"{CHANGED['command']} --update-baseline"
