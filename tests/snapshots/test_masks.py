"""A snapshot has placeholders only for what comes from outside the SDK's code, and every other text binds."""

import json
import traceback
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_conformance.results.observations import Play, Surroundings
from handoff_conformance.snapshots.comparison import Comparison

FRIDAY = datetime(2027, 1, 8, 9, 5, 7, 123456, UTC)
MONDAY = datetime(2028, 11, 20, 17, 30, 59, 0, UTC)
HERE = {"checkout": ["/home/ann/src/sdk"], "home": ["/home/ann"], "temp": ["/tmp"]}
THERE = {"checkout": ["/b/my work"], "home": ["/Users/bo"], "temp": ["/var/folders/x1/T"]}
UUID, OTHER_UUID = "3f2a9c1e-77b0-4c6e-9d1a-0b5e8f6a2c44", "aa2a9c1e-2027-4c6e-9d1a-0b5e8f6a2c00"


def around(moment=FRIDAY, folders=HERE, process="a", **more):
    now = moment.timestamp()
    return Surroundings(process=process, started=now - 5, ended=now + 1, folders=folders, **{"port": 4123} | more)


def sending(value):
    request = {"agent": "a", "system": "", "messages": [], "tools": [], "settings": {"it": value}}
    return {"requests": [request], "tool_runs": [], "outputs": []}


def comparison_of(case=None, **options):
    comparison = Comparison(**options)
    comparison.set_case("case", case or {})
    return comparison


def recorded(*values, at=FRIDAY, folders=HERE, **options):
    """What an update stores after a play with each value, each in a process of its own."""
    values = values * 2 if len(values) == 1 else values
    plays = [Play(surroundings=around(at, folders, str(index))) for index in range(len(values))]
    return comparison_of(**options).templates("case", list(map(sending, values)), plays, True)[0]["requests"][0][
        "settings"
    ]["it"]


def changes(stored, value, at=MONDAY, folders=THERE, **options):
    found = comparison_of(**options).changes("case", sending(stored), sending(value), around(at, folders, port=5000))
    return [(each.left, each.right) for each in found]


FORMATS = [
    *("%Y-%m-%d", "%Y%m%d", "%Y%m%dT%H%M%SZ", "%Y%m%d_%H%M%S", "%Y-%m", "%Y", "%A", "%a", "%B", "%B %Y", "%b %-d"),
    *("%d.%m.%Y", "%-m/%-d/%Y, %-I:%M:%S %p", "%m/%d/%y", "%A, %B %-d, %Y at %-I:%M %p", "%-d %B %Y", "%H:%M"),
    *("%a, %d %b %Y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y", "%a %b %e %H:%M:%S UTC %Y", "%Y-%m-%d (%A)", "%s"),
    *("%a %b %d %Y %H:%M:%S GMT+0000", "%Y-%m-%dT%H:%M:%S.%f+00:00", "%Y-%m-%d %H:%M:%S +0000 UTC", "%s123", "%s.5"),
]
MOMENTS = st.datetimes(datetime(2026, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC))


@pytest.mark.parametrize("form", FORMATS)
def test_the_moment_of_a_run_must_again_be_the_moment_of_the_run(form):
    stored = recorded(f"It is {FRIDAY:{form}}.")
    assert not changes(stored, f"It is {MONDAY:{form}}.")
    assert changes(stored, f"It is {MONDAY - timedelta(days=800, hours=3):{form}}.")


@given(MOMENTS, MOMENTS, st.sampled_from([form for form in FORMATS if "%s" not in form]))
def test_a_date_is_never_red_on_another_day(first, second, form):
    assert not changes(recorded(f"Now: {first:{form}}", at=first), f"Now: {second:{form}}", at=second)


@pytest.mark.parametrize(
    "fixed", ["Closed on Friday.", "gpt-5-2027-01-08", "Opens at 09:05.", "January 2027", "/tmp/a"]
)
def test_a_fixed_text_matches_whatever_the_day_and_machine(fixed):
    assert not changes(recorded(fixed), fixed)
    assert not changes(recorded(fixed, at=MONDAY, folders=THERE), fixed, at=FRIDAY, folders=HERE)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"due": "2031-03-04"}, {"due": "2031-04-03"}),
        ("2025-04-01-preview", "2024-04-01-preview"),
        (2147483647, 2000000000),
        ("Today is 2027-01-08.", "Today is 1970-01-01."),
        ("Today is 2027-01-08.", "Today is November 20, 2028."),
        ("Today is 2027-01-08.", "Today is 2028-20-11."),
        (UUID, OTHER_UUID),
        ("See /home/ann/src/sdk/a.md", "See /Users/bo/a.md"),
        ("http://127.0.0.1:8080/v1", "http://127.0.0.1:8081/v1"),
        ("Steps:\n  at 10:30 leave", "Steps:\n  at 11:30 leave"),
    ],
)
def test_a_real_change_is_red(before, after):
    assert changes(recorded(before), after)


def test_a_time_in_another_zone_counts_if_the_text_or_the_driver_names_that_zone():
    assert recorded("2027-01-08T01:05:07-08:00") == "<now: #-#-#T#:#:#-#:#>"
    assert (recorded("1:05 AM PST"), recorded("1:05 AM")) == ("<now: 1:05 AM PST>", "1:05 AM")
    in_samoa = around(utc_offset=-11 * 3600)
    assert not comparison_of().changes("case", sending("<now: Monday>"), sending("Thursday"), in_samoa)


def test_a_number_may_be_the_moment():
    stored = recorded(int(FRIDAY.timestamp() * 1000))
    assert (stored, changes(stored, MONDAY.timestamp()), bool(changes(stored, 0))) == ("<epoch>", [], True)


@pytest.mark.parametrize(
    ("here", "stored", "there"),
    [
        ("In /home/ann/src/sdk/docs.", "In <checkout>/docs.", "In /b/my work/docs."),
        ("file:///home/ann/.cache", "file://<home>/.cache", "file:///Users/bo/.cache"),
        (
            "/tmp/out, not /tmpfs or a/tmp",
            "<temp: /tmp>/out, not /tmpfs or a/tmp",
            "/var/folders/x1/T/out, not /tmpfs or a/tmp",
        ),
        ("/opt/py/lib/python3.12/site-packages/a.py", "<packages>/a.py", "/b/my work/.venv/lib/site-packages/a.py"),
        ("http://127.0.0.1:4123/build-17/tools/a", "http://<address>/tools/a", "http://127.0.0.1:5000/build-2/tools/a"),
    ],
)
def test_a_path_or_address_of_the_machine(here, stored, there):
    assert (recorded(here), changes(stored, there)) == (stored, [])


def python_trace(depth, group=False):
    def fail(left):
        return fail(left - 1) if left else int("\n".join("x"))

    try:
        try:
            fail(depth)
        except ValueError as error:
            raise ExceptionGroup("Two", [error]) if group else error from None
    except Exception:
        return traceback.format_exc()


def js_trace(depth):
    frames = [f"    at async Tool.call (file:///a{depth}/x.js:{depth}:7)", "    at Array.map (<anonymous>)"] * depth
    return "\n".join(["Error: x", *frames, f"    at node:internal/task:{depth}:5"])


def go_trace(depth):
    frames = f"main.(*Run).call(0xc00{depth})\n\t/a/run.go:{depth} +0x1d\n" * depth
    return f"panic: x\n\ngoroutine {depth} [running]:\n{frames}"


def java_trace(depth):
    frames = f"\n\tat a.Run.call(Run.java:{depth})" * depth
    return f"a.Failure: x{frames}\nCaused by: b.Failure{frames}\n\t... {depth} more"


@pytest.mark.parametrize("quotings", range(3))
@pytest.mark.parametrize(
    "trace", [python_trace, lambda depth: python_trace(depth, True), js_trace, go_trace, java_trace]
)
def test_the_frames_of_a_stack_trace_are_left_out_and_its_message_binds(trace, quotings):
    def quoted(text):
        for _ in range(quotings):
            text = json.dumps({"error": text, "more": 1})
        return text

    stored = recorded(quoted(trace(1)))
    assert not changes(stored, quoted(trace(9))), stored
    assert not changes(quoted(trace(2)), quoted(trace(9)))  # as an earlier release stored it
    assert changes(stored, quoted(trace(1).replace(" x", " y").replace("'x'", "'y'")))
    assert not quotings or changes(stored, quoted(trace(1)).replace('more\\": 1', "").replace('"more": 1', ""))


@pytest.mark.parametrize(
    ("values", "stored"),
    [
        ((f"Run {UUID}.", f"Run {OTHER_UUID}."), "Run <uuid>."),
        (("run_k3Fa-x9 ends", "run_Zq_71bb ends"), "run_<varies> ends"),
        (("/tmp/job-a1b2/out.txt", "/tmp/job-c3d4/out.txt"), "<temp: /tmp>/job-<varies>/out.txt"),
        (("<Tool at 0x7f31a2>", "<Tool at 0x7f99c0>"), "<Tool at <varies>>"),
        ((0.123456, 0.987654), "<varies>"),
        (("2027", "8812"), "<varies>"),
        (("id qzkw", "id mmxa", "id plwo"), "id <varies>"),
        # These may be two branches of a fault, so the plays still differ and the update refuses them.
        (("Be brief.", "Be polite."), "Be brief."),
        ((1, 2), 1),
        ((4096, 8192, 4096), 4096),
        (("ann, bob, cyd", "bob, cyd, ann", "cyd, ann, bob"), "ann, bob, cyd"),
    ],
)
def test_a_word_that_differs_between_processes(values, stored):
    assert recorded(*values) == stored
    assert "<" not in str(stored) or not any(changes(stored, value, FRIDAY, HERE) for value in values)


def test_a_change_beside_a_placeholder_shows_only_that_change():
    stored = "Run <varies> on <now: Friday>. Be brief. Key <uuid>"
    found = changes(stored, f"The run r2d2 on Monday. Be polite. Key {UUID}")
    assert found == [(["Run"], ["The run"]), (["brief"], ["polite"])]


def test_a_cases_own_texts_are_never_masked():
    case = {"turns": [f"Book 2027-01-08 for order-17, as {UUID}."], "args": {"day": "Friday"}}
    text = f"Task: {case['turns'][0]} Today is 2027-01-08, in order-99."
    stored = recorded(text, case=case, masks=[r"order-\d+"])
    assert stored == f"Task: {case['turns'][0]} Today is <now: 2027-01-08>, in <masked>."
    assert recorded(text, case=case, masks=["Task.*"]) == f"<masked>{case['turns'][0]}<masked>"


@given(st.text("ab1 <>", max_size=12), st.lists(st.sampled_from(["^.", ".$", r"\w+", "a.", "mask", "1*", ">"])))
def test_a_mask_applies_once(text, patterns):
    masks = comparison_of(masks=patterns).masks("case")
    assert masks.cleaned(once := masks.cleaned(sending(text))) == once


def test_a_mask_touches_no_role_and_no_key():
    message = {"role": "user", "content": [{"type": "text", "text": "user"}]}
    request = {"agent": "a", "messages": [message], "message_fields": [["messages[0].role", "developer"]]}
    (cleaned,) = comparison_of(masks=[".+"]).masks("case").cleaned({"requests": [request]})["requests"]
    assert cleaned == request | {"messages": [{"role": "user", "content": [{"type": "text", "text": "<masked>"}]}]}


@pytest.mark.parametrize(
    ("stored", "value"),
    [
        ("Run <uuid>.", f"Run {UUID}."),
        ("id_<uuid>", "id_" + UUID.replace("-", "")),
        ("At <date>.", "At 2031-03-04T05:06:07.123+01:00."),
        ("<date>", "Tuesday, March 4, 2031 at 5:06 PM"),
        ("<date>", "Tue, 04 Mar 2031 05:06:07 GMT"),
        ("<date>", "Tue Mar  4 05:06:07 2031"),
        ("<date>", "Tue Mar 04 2031 05:06:07 GMT+0100"),
        ("<date>.", "2031-03-04 (Tuesday)."),
        ("<date> Be brief.", "3/4/2031, 5:06:07 AM Be brief."),
        ("Now <time>, or <time>.", "Now 05:06, or 1930367167123."),
        ("<time>", 2147483647),
        ("path: <address>/agent-1 <Tool at <address>>", "path: /build-453/agent-1 <Tool at 0x7f31a2bb00>"),
        ("<id> msg_<id>", "call_Zk3mPq8RtYvWxAbCdEfGhJkL msg_" + "0" * 24),
    ],
)
def test_the_placeholders_of_earlier_releases_keep_matching(stored, value):
    assert (changes(stored, value), bool(changes(stored, "Something else."))) == ([], True)


@pytest.mark.parametrize(
    ("left", "right", "differ"),
    [
        ("On <now: Friday> in <temp: /tmp>", "On <now: Monday> in <temp>", False),
        ("Closed on <now: Friday>", "Closed on Friday", False),
        ("On <date>, <id>", "On <now: 2027-01-08>, call_<varies>", False),
        ("On <now: 2027-01-08>", "On <now: January 8, 2027>", True),
        ("On <now: 2027-01-08>", "On 1970-01-01", True),
    ],
)
def test_two_recordings_are_compared_whatever_their_day(left, right, differ):
    for pair in ((left, right), (right, left)):
        assert bool(comparison_of().differences("case", *map(sending, pair))) == differ
