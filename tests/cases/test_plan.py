"""What a plan says must happen, and the scripts that it rejects."""

import copy
import cProfile
import json
import pstats
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_conformance.cases.files import case_files
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.schemas import validate
from handoff_conformance.plan.visibility import required_texts
from planning import plan
from stories import agent, desk, lone, office

GONE = object()


def changed(case, path, value):
    case = copy.deepcopy(case)
    holder = reduce(getitem, path[:-1], case)
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return case


def flow():
    steps = [agent("writer", outputs=["draft"]), agent("editor", instructions="Edit {{draft}}", inputs=["draft"])]
    return lone() | {
        "team": {"kind": "flow", "name": "press", "steps": steps, "data": [["writer.draft", "editor.draft"]]},
        "script": {"writer": [{"text": "A {{draft}} poem."}], "editor": [{"text": "Edited."}]},
    }


def test_a_target_must_see_all_that_was_said():
    made = plan(desk())
    _, refunds = made.steps
    assert (refunds.agent, refunds.via) == ("refunds", "handoff")
    assert required_texts(made, refunds) == [
        "You act as refunds.",
        "My café bill is wrong.",
        "Checking.",
        "Billed twice.",
    ]


def test_a_worker_sees_only_its_task_and_the_lead_waits_for_all():
    made = plan(office("Plan it.", "Cost it."))
    _, first, second, resumed = made.steps
    assert required_texts(made, second) == ["You act as writer.", "Cost it."]
    assert {first, second} <= set(resumed.needs)


def test_when_picks_a_reply_whatever_its_place_in_the_script():
    replies = [{"when": "Cost", "text": "Ten pounds."}, {"when": "Plan", "text": "Three days."}]
    steps = plan(changed(office("Plan it.", "Cost it."), ["script", "writer"], replies)).steps
    assert [step.text for step in steps[1:3]] == ["Three days.", "Ten pounds."]


def test_inputs_are_rendered_in_one_pass():
    assert plan(flow()).steps[1].instructions == "Edit A {{draft}} poem."


def test_an_endless_cycle_may_stop_after_its_first_lap():
    case = changed(desk(), ["script"], {"triage": [{"calls": [{"tool": "find"}], "repeat": True}]})
    made = plan(case)
    assert [step.optional for step in made.steps] == [False] + [True] * 99
    assert made.turns[0].ending == "endless"


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("OK", "It is OK."),
        ('Say "café"\nnow', json.dumps({"result": 'Say "café"\nnow'})),
        ("It's\there", repr(["It's\there"])),
        ('{"paid": true}', '{"paid":true}'),
    ],
)
def test_a_text_is_found_however_it_is_wrapped(text, seen):
    assert list(plan(lone(text)).finder.search(["BOOKED", seen])) == [(text, 1)]


TWO_RESULTS = [
    {"tool": "find", "result": "TextMatch one."},
    {"tool": "find", "result": "TextMatch two."},
    {"handoff": "refunds"},
]
UNANSWERED = [{"role": "assistant", "content": "", "calls": [{"id": "c", "name": "find", "args": {}}]}]


@pytest.mark.parametrize(
    ("case", "path", "value", "message"),
    [
        (desk(), ["team", "entry"], "triag", 'at team.entry: there is no member "triag"; did you mean "triage"?'),
        (desk(), ["team", "entry"], "tr\u2170age", "written with other Unicode characters"),
        (desk(), ["team", "edges", 1, 1], "nobody", 'at team.edges[1]: there is no member "nobody"'),
        (desk(), ["team", "edges", 1, 1], "triage", "cannot hand off to itself"),
        (desk(), ["team", "name"], "refunds", 'at team.members[1].name: the name "refunds" is used twice'),
        (desk(), ["team", "members", 2], office("x")["team"], "a graph cannot hold a manager"),
        (desk(), ["tools"], {}, 'at team.members[0].tools: there is no tool "find"'),
        (desk(), ["tools", "find", "result"], GONE, "neither this call nor the tool"),
        (desk(), ["tools", "find", "error"], "Boom.", "a result or an error, not both"),
        (desk(), ["script", "refunds"], GONE, 'no reply left for when "triage" hands off to it'),
        (desk(), ["script", "shipping"], [{"text": "Sent."}], "at script.shipping[0]: this reply is never asked for"),
        (desk(), ["script", "refund"], [], 'there is no agent "refund"'),
        (desk(), ["script", "refunds", 0, "status"], 400, "a reply with a status is a failure"),
        (desk(), ["script", "refunds", 0, "after"], "nothing", 'no other reply has the label "nothing"'),
        (desk(), ["script", "refunds", 0, "calls"], [{"tool": "find"}], "is offered no tools"),
        (desk(), ["script", "refunds", 0, "text"], "Billed", 'the text "Billed" also appears inside "Billed twice."'),
        (desk(), ["script", "refunds", 0, "text"], "shipping", "also appears inside a name"),
        (desk(), ["script", "triage", 0, "calls", 0, "args"], {"q": "Checking."}, "also appears inside the call at"),
        (desk(), ["script", "triage", 0, "calls", 0, "raw_args"], "{", "calls[0].raw_args: at line 1"),
        (desk(), ["script", "triage", 0, "calls"], TWO_RESULTS, "equal arguments but different results"),
        (desk(), ["turns"], GONE, 'there are no "turns"'),
        (desk(), ["turns", 0, "user"], " ", "at turns[0]: a turn needs a user message"),
        (desk(), ["turns", 0, "together"], True, "at turns[0].together"),
        (desk(), ["turns", 0, "inputs"], {"topic": "x"}, "only a flow takes inputs"),
        (desk(), ["turns", 0, "history"], UNANSWERED, 'the call "c" has no result'),
        (desk(), ["refused"], "invalid", "nothing in this team makes it invalid"),
        (desk(), ["messages"], [], "a case with messages has no team"),
        (office("Plan it.", "Plan it."), ["format"], 1, "cannot be told from that of script.writer[0]"),
        (office("Plan it."), ["team", "workers"], [agent("writer"), agent("Writer")], '"may_refuse": true'),
        (lone(), ["team", "instructions"], "Write on {{topic}}", 'there is no input "topic"'),
        (flow(), ["team", "data", 0, 0], "writer.poem", 'no port writer.poem, so the case must say "refused"'),
        (flow(), ["team", "data"], [], 'no data edge feeds "editor.draft"'),
        (flow(), ["team", "data", 0, 0], "editor.draft", '"editor" does not run before "editor"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_impossible_case_is_rejected(case, path, value, message):
    with pytest.raises(DocumentError) as raised:
        plan(changed(case, path, value))
    assert message in str(raised.value)


def test_a_script_past_the_limit_is_rejected():
    forever = {"calls": [{"delegate": "writer", "task": f"Task {n}."} for n in range(60)], "repeat": True}
    script = {"lead": [forever], "writer": [{"text": "Written.", "repeat": True}]}
    with pytest.raises(DocumentError, match="limit of 5,000 model calls"):
        plan(office() | {"script": script})


def test_planning_does_not_look_back_at_every_turn():
    """Work is counted in calls, since time depends on the machine."""

    def calls_to_plan(turns):
        case = lone() | {"turns": [{"user": "Hello there."}] * turns}
        profile = cProfile.Profile()
        profile.runcall(plan, changed(case, ["script", "clerk", 0, "repeat"], True))
        return pstats.Stats(profile).total_calls

    assert calls_to_plan(1000) < 11 * calls_to_plan(100)


def test_a_task_is_blank_by_unicodes_white_space_alone():
    assert [action.outcome for action in plan(office("\x1f")).actions] == ["delegates"]
    blank = changed(office("\x85\u3000"), ["script", "writer"], [])
    assert [action.outcome for action in plan(blank).actions] == ["blank"]


def places(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, key), item
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


CORPUS = [json.loads(path.read_bytes()) for path in case_files(None).values()]


@settings(max_examples=1500)
@given(st.randoms(use_true_random=False))
def test_a_mangled_case_is_planned_or_rejected_and_never_crashes(random):
    case = random.choice(CORPUS)
    for _ in range(random.randint(1, 3)):
        path, old = random.choice(list(places(case)))
        parts = [item for _, item in places(random.choice([case, random.choice(CORPUS)])) if type(item) is type(old)]
        case = changed(case, path, random.choice([GONE, "", " ", "\ud800", None, *parts, *parts]))
    with suppress(DocumentError):
        validate(case, "case")
        made = plan(case)
        assert made.steps or made.refusal or "messages" in case
