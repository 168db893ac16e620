"""The spec's W rows, written out from docs/spec.md and held against the committed snapshots.

Snapshots are generated from the reference, so they cannot vouch for themselves. Never paste from one into this file.
"""

import json
import shutil
import subprocess

import pytest

from handoff_conformance.documents.locations import fixtures
from handoff_conformance.plan.load import load_cases
from handoff_conformance.spec.requirements import REQUIREMENTS

NO_PARAMETERS = {"properties": {}, "required": []}
IGNORED = "Ignored: only the first transfer in a turn routes."


def fixture(folder, case):
    return json.loads((fixtures() / folder / f"{case}.json").read_bytes())


def requests(case, agent):
    return [request for request in fixture("snapshots", case)["requests"] if request["agent"] == agent]


def offered(request):
    return {tool["name"]: tool["parameters"] for tool in request["tools"]}


def brief(messages):
    """Each message as (role, content, *names of its calls). A result's role is the name of the call that it answers."""
    names = {call["id"]: call["name"] for message in messages for call in message.get("calls", ())}
    return [
        (
            names[message["call_id"]] if message["role"] == "tool" else message["role"],
            message["content"],
            *(call["name"] for call in message.get("calls", ())),
        )
        for message in messages
    ]


def seen(case, agent):
    """The messages of the agent's last request."""
    return brief(requests(case, agent)[-1]["messages"])


def test_every_w_row_has_a_test_here():
    rows = [rule for rule, requirement in REQUIREMENTS.items() if requirement.level == "W"]
    names = ["test_" + rule.replace(".", "_").replace("-", "_") for rule in rows]
    assert [name for name in names if name not in globals()] == []


@pytest.mark.parametrize(
    ("case", "tools"),
    [
        ("one-child", ["transfer_to_nurse"]),
        ("name-mixed-case", ["transfer_to_Tier2-Support"]),
        ("name-punctuation", ["transfer_to_Billing_Team_v2"]),
        ("name-several-spaces", ["transfer_to_Lost__and_Found_Office"]),
        ("name-non-ascii", ["transfer_to__quipe_Qualit_"]),
        ("names-differ-in-case", ["transfer_to_Billing_Team", "transfer_to_billing_team"]),
        ("name-at-length-limit", ["transfer_to_regional_escalations_for_enterprise_customers_europe"]),
    ],
)
def test_graph_tool_name(case, tools):
    assert offered(fixture("snapshots", f"handoff/{case}")["requests"][0]) == dict.fromkeys(tools, NO_PARAMETERS)


@pytest.mark.parametrize(
    ("case", "target", "answers"),
    [
        ("name-punctuation", "Billing Team.v2", ["transfer_to_Billing_Team_v2: Handed off to Billing Team.v2."]),
        (
            "two-transfers",
            "rebooking",
            ["transfer_to_rebooking: Handed off to rebooking.", f"transfer_to_baggage: {IGNORED}"],
        ),
        ("same-transfer-twice", "cards", ["transfer_to_cards: Handed off to cards.", f"transfer_to_cards: {IGNORED}"]),
    ],
)
def test_graph_answer(case, target, answers):
    assert seen(f"handoff/{case}", target)[-1] == ("user", "\n".join(f"[Tool result] {line}" for line in answers))


def test_graph_no_parallel_flag():
    graphs = [case.id for case in load_cases() if case.plan.has_snapshot and "graph" in case.plan.kinds]
    fields = {field for case in graphs for request in fixture("snapshots", case)["requests"] for field in request}
    assert fields == {"agent", "system", "messages", "tools"}


REWRITES = {
    "text-and-calls": [
        ("user", "Can we meet on Thursday?"),
        (
            "assistant",
            'Let me check both diaries.\n[Tool call] free_slots {"person":"Ada"}\n'
            '[Tool call] free_slots {"person":"Max"}',
        ),
        ("user", "[Tool result] free_slots: 10:00, 14:00\n[Tool result] free_slots: 14:00"),
        ("assistant", "Two o'clock suits you both."),
    ],
    "call-without-text": [
        ("user", "What time is it?"),
        ("assistant", "[Tool call] clock {}"),
        ("user", "[Tool result] clock: 09:41"),
        ("assistant", "[Tool call] time_zone {}"),
        ("user", "[Tool result] time_zone: Europe/Dublin"),
    ],
    "text-parts-joined": [
        ("user", "Find me a plumber."),
        ("assistant", 'I will search nearby.\n\n[Tool call] find_trade {"trade":"plumber"}'),
        ("user", "[Tool result] find_trade: Okafor & Sons"),
        ("assistant", " Try Okafor & Sons. "),
    ],
    "other-parts-dropped": [
        ("user", "Sketch a logo for my bakery."),
        ("assistant", "Here is a first idea. Do you like it?"),
        ("user", "Yes, save it."),
        ("assistant", '[Tool call] save_draft {"file":"logo.png"}'),
        ("user", "[Tool result] save_draft: Saved."),
    ],
    "empty-replies-dropped": [
        ("user", "Hello?"),
        ("user", "Is anyone there?"),
        ("user", "I need a taxi."),
        ("assistant", "One is on its way."),
    ],
    "results-in-call-order": [
        ("user", "Price up the three parts."),
        (
            "assistant",
            '[Tool call] price {"part":"hinge"}\n[Tool call] price {"part":"handle"}\n'
            '[Tool call] price {"part":"lock"}',
        ),
        ("user", "[Tool result] price: hinge 3.20\n[Tool result] price: handle 7.50\n[Tool result] price: lock 18.00"),
    ],
    "result-takes-calls-name": [
        ("user", "How warm is the greenhouse?"),
        ("assistant", '[Tool call] read_sensor {"room":"greenhouse"}'),
        ("user", "[Tool result] read_sensor: 27 degrees"),
    ],
    "stray-results-last": [
        ("user", "Is the backup finished?"),
        ("assistant", "[Tool call] backup_status {}"),
        (
            "user",
            "[Tool result] backup_status: Finished at 02:10.\n[Tool result] disk_alert: Disk 91% full.\n"
            "[Tool result] : Job 44 was cancelled.",
        ),
    ],
    "results-open-the-history": [
        ("user", "[Tool result] seats: 3 seats left.\n[Tool result] : From 29 euros."),
        ("user", "Book one of those."),
    ],
    "call-without-result": [
        ("user", "Lock up the house."),
        ("assistant", '[Tool call] lock {"door":"front"}\n[Tool call] lock {"door":"back"}'),
        ("user", "[Tool result] lock: Back door locked."),
        ("assistant", 'Trying the front again.\n[Tool call] lock {"door":"front"}'),
    ],
    "late-result": [
        ("user", "Export the report."),
        ("assistant", '[Tool call] export {"format":"pdf"}'),
        ("user", "Is it done yet?"),
        ("user", "[Tool result] export: report.pdf is ready."),
    ],
    "null-text": [
        ("user", "When is high tide?"),
        ("assistant", "Looking it up.\n[Tool call] tides {}"),
        ("user", "[Tool result] tides: At 14:05."),
    ],
    "call-id-reused": [
        ("user", "Water the ferns if they are dry."),
        ("assistant", '[Tool call] soil_moisture {"bed":"ferns"}'),
        ("user", "[Tool result] soil_moisture: 12 percent"),
        ("assistant", '[Tool call] open_valve {"bed":"ferns"}'),
        ("user", "[Tool result] open_valve: Running for 5 minutes."),
    ],
    "result-parts": [
        ("user", "Check the home page."),
        ("assistant", "[Tool call] screenshot {}\n[Tool call] console_errors {}"),
        ("user", "[Tool result] screenshot: Captured 1280x720.\n[Tool result] console_errors: "),
    ],
    "result-text-verbatim": [
        ("user", "Show the config and the log."),
        ("assistant", "[Tool call] read_config {}\n[Tool call] read_log {}"),
        (
            "user",
            '[Tool result] read_config: { "retries": 1.0, "city": "Zürich" }\n'
            "[Tool result] read_log:   started\n[Tool result] ping: ok\n",
        ),
    ],
}


@pytest.mark.parametrize("name", REWRITES)
def test_history_rewrite(name):
    assert brief(fixture("snapshots", f"history/rewrite-{name}")["messages"]) == REWRITES[name]


@pytest.mark.parametrize("case", ["history/rewrite-passes-system-and-user", "history/rewrite-already-neutral"])
def test_history_rewrite_leaves_the_rest_alone(case):
    assert fixture("snapshots", case)["messages"] == fixture("cases", case)["messages"]


ARGUMENTS = {
    "nested": [
        'place_order {"items":[{"sku":"T-1","qty":2},[]],"gift":false,"express":true,"note":null,"meta":{},'
        '"to":"Hill Rd, no: 4"}'
    ],
    "whole-floats": ['move_arm {"x":1,"y":0,"z":-250,"speed":100,"path":[0,2.5]}'],
    "exponents": [
        'set_tolerances {"coarse":0.00001,"fine":0.000001,"finest":1e-7,"drift":-1.5e-9}',
        'set_range {"low":10000000000000000,"high":1e+21,"ceiling":1.25e+100}',
    ],
    "precision": [
        'record {"sum":0.30000000000000004,"tenth":0.1,"count":9007199254740991}',
        'record {"least":5e-324,"most":1.7976931348623157e+308}',
    ],
    "key-order": ['assign_rooms {"2":"Roy","10":"Ito","wing":"east","annex":{"0":"Fox","1":"Day","spare":"none"}}'],
    "keys-like-indexes": ['tally {"4294967294":1,"total":8,"007":1,"-1":1,"1.5":1,"4294967295":1,"٣":1,"²":1,"":1}'],
    "special-keys": [
        'define_words {"__proto__":{"lang":"js"},"constructor":"one who builds","toJSON":"a method","length":3}'
    ],
    "non-ascii": ['print_label {"straße":"Größe 東京 🎁","combining":"Cafe\u0301","lines":"one\u2028two\u2029three"}'],
    "escapes": [
        r"""write_file {"path":"C:\\temp/a.html","body":"<a href=\"x\">&'</a>\r\n\t\b\f","codes":"\u0000\u001b"""
        + '\x7f"}'
    ],
    "lone-surrogate": [r'post_preview {"whole":"Party 🎉","head":"Party \ud83c","tail":"\udf89 time"}'],
}
STRINGIFY = """
const calls = JSON.parse(require("fs").readFileSync(0, "utf8")).flatMap((file) => file.messages[0].calls);
console.log(JSON.stringify(calls.map((call) => `${call.name} ${JSON.stringify(call.args)}`)));
"""


@pytest.mark.parametrize("name", ARGUMENTS)
def test_history_rewrite_of_arguments(name):
    text = "\n".join(f"[Tool call] {line}" for line in ARGUMENTS[name])
    assert fixture("snapshots", f"history/rewrite-args-{name}")["messages"] == [{"role": "assistant", "content": text}]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_those_arguments_are_what_javascript_prints():
    files = [(fixtures() / f"cases/history/rewrite-args-{name}.json").read_bytes() for name in ARGUMENTS]
    printed = subprocess.check_output(["node", "-e", STRINGIFY], input=b"[%s]" % b",".join(files))
    assert json.loads(printed) == [line for lines in ARGUMENTS.values() for line in lines]


def test_history_rewrite_reaches_a_graph_target():
    assert seen("handoff/tool-then-transfer", "refunds") == [
        ("user", "I was charged twice."),
        ("assistant", 'Checking.\n[Tool call] find_order {"id":"A7"}\n[Tool call] transfer_to_refunds {}'),
        (
            "user",
            "[Tool result] find_order: Order A7 was billed on two dates.\n"
            "[Tool result] transfer_to_refunds: Handed off to refunds.",
        ),
    ]


@pytest.mark.parametrize(
    ("case", "target", "call"),
    [
        (
            "raw-numbers-and-keys",
            "chemist",
            'calibrate {"gain":1,"floor":1e-7,"cap":1e+21,"bias":0,"wells":{"3":2,"12":0.00001,"blank":0.5}}',
        ),
        ("raw-escaped-text", "courier", 'write_card {"to":"Zoë","words":"おめでとう\u2028🌹 24/7"}'),
        ("raw-lone-surrogate", "scheduler", r'save_post {"words":"Ten years! \ud83c"}'),
        ("raw-empty-arguments", "engineer", "lift_status {}"),
    ],
)
def test_history_rewrite_of_a_models_own_spelling(case, target, call):
    assert seen(f"history/{case}", target)[1] == (
        "assistant",
        f"[Tool call] {call}\n[Tool call] transfer_to_{target} {{}}",
    )


def test_swarm_history():
    assert seen("swarm/transfer-then-tool", "cabins") == [
        ("user", "Can I get a cabin with a window?"),
        ("assistant", "", "transfer_to_cabins", "find_booking"),
        ("transfer_to_cabins", "Successfully transferred to cabins"),
        ("find_booking", "Inside cabin 588, two adults."),
    ]


def test_swarm_answer():
    tools = ["transfer_to_ski_school_2", "transfer_to_kidsclub"]
    assert offered(requests("swarm/name-mixed-case", "Front Desk")[0]) == dict.fromkeys(tools, NO_PARAMETERS)
    assert seen("swarm/name-mixed-case", "Ski School 2")[2:] == [
        ("transfer_to_ski_school_2", "Successfully transferred to Ski School 2"),
    ]
    assert seen("swarm/tool-between-transfers", "Fraud")[2:] == [
        ("transfer_to_fraud", "Successfully transferred to Fraud"),
        ("freeze_card", "Card 4402 is frozen."),
        ("transfer_to_disputes", "Not executed: the conversation was handed off to Fraud."),
    ]


def test_swarm_answer_names_a_manager_and_not_its_lead():
    assert seen("swarm/manager-two-transfers", "steward")[2:4] == [
        ("transfer_to_venue", "Successfully transferred to venue"),
        ("transfer_to_catering", "Not executed: the conversation was handed off to venue."),
    ]


def test_swarm_manager_private():
    assert seen("swarm/manager-work-stays-private", "offers") == [
        ("user", "Will you lend on 8 Mill Lane?"),
        ("assistant", "Approved up to 200,000.", "transfer_to_offers"),
        ("transfer_to_offers", "Successfully transferred to offers"),
    ]


def test_swarm_manager_private_for_the_manager_too():
    assert brief(requests("swarm/manager-handed-back", "foreman")[2]["messages"]) == [
        ("user", "My engine light is on."),
        ("assistant", "We need an oxygen sensor.", "transfer_to_parts"),
        ("transfer_to_parts", "Successfully transferred to parts"),
        ("assistant", "One is on the shelf.", "transfer_to_workshop"),
        ("transfer_to_workshop", "Successfully transferred to workshop"),
    ]


def test_swarm_manager_private_shares_a_visit_that_ends_in_an_answer():
    assert seen("swarm/manager-answer-is-shared", "bookings")[3:6] == [
        ("assistant", "", "delegate_to_local"),
        ("delegate_to_local", "The town walls, then marzipan."),
        ("assistant", "I suggest a walk on the old walls."),
    ]


def test_swarm_handoff_beats_delegation():
    case = "swarm/tool-beside-hand-off-and-delegation"
    assert requests(case, "investigator") == []
    assert seen(case, "security")[2:] == [
        ("delegate_to_investigator", "Not executed: the conversation was handed off to security."),
        ("revoke_key", "Key 77 revoked at 09:14."),
        ("transfer_to_security", "Successfully transferred to security"),
    ]
    assert seen("swarm/hand-off-then-delegation", "export")[2:] == [
        ("transfer_to_export", "Successfully transferred to export"),
        ("delegate_to_bottler", "Not executed: the conversation was handed off to export."),
    ]


@pytest.mark.parametrize("kind", ["flow", "swarm"])
def test_swarm_member_kinds(kind):
    """A refusal has no messages to take a snapshot of, so the case itself holds the expectation."""
    case = fixture("cases", f"swarm/{kind}-as-member")
    assert [member["kind"] for member in case["team"]["members"]] == ["agent", kind]
    assert case["refused"] == "unsupported"


def test_delegation_tool():
    task = {"properties": {"task": {"type": "string"}}, "required": ["task"]}
    assert offered(requests("delegation/names-awkward", "Managing Partner")[0]) == {
        "delegate_to_billing_team_v2": task,
        "delegate_to_r_d_caf_lab": task,
    }


@pytest.mark.parametrize(
    ("case", "lead", "system"),
    [
        (
            "delegation/roster-descriptions",
            "editor",
            "You assign stories.\nKeep the briefs short.\n\nAvailable workers:\n"
            "- sport: Covers football, rugby and cricket.\n- intern: \n- arts: Reviews plays and {films}.",
        ),
        (
            "delegation/roster-white-space",
            "registrar",
            "You look after old records.\n\nAvailable workers:\n- importer: Reads exports: name, date, place.",
        ),
        (
            "delegation/names-awkward",
            "Managing Partner",
            "You answer the board.\n\nAvailable workers:\n- billing_team_v2: Money coming in.\n"
            "- r_d_caf_lab: New products.",
        ),
        (
            "delegation/nested",
            "contractor",
            "You run a house renovation.\n\nAvailable workers:\n- electrics: All electrical work.",
        ),
        ("delegation/nested", "foreman", "You lead the electricians.\n\nAvailable workers:\n- tester: Finds faults."),
        (
            "flow/roster-not-rendered",
            "lead",
            "You run the mailing for solar lanterns.\n\nAvailable workers:\n"
            "- templater: Writes text with {{product}} and {{name}} slots.",
        ),
    ],
)
def test_delegation_roster(case, lead, system):
    assert {request["system"] for request in requests(case, lead)} == {system}


def test_a_task_is_the_workers_one_message():
    assert [request["messages"] for request in requests("delegation/worker-called-again", "designer")] == [
        [{"role": "user", "content": "Suggest a cover for a thriller."}],
        [{"role": "user", "content": "Suggest a quiet cover for a village mystery."}],
    ]


def test_workers_answers_are_unwrapped_and_in_call_order():
    assert seen("delegation/workers-finish-in-reverse", "partner")[2:] == [
        ("delegate_to_lawyer", "One patent case is open."),
        ("delegate_to_engineer", "It is tidy and well tested."),
        ("delegate_to_accountant", "Cash lasts nineteen months."),
    ]


def test_flow_fresh_start():
    starts = fixture("snapshots", "flow/swarm-step-restarts-at-entry")["requests"][::2]
    assert [(request["system"], brief(request["messages"])) for request in starts] == [
        ("You take visa questions about New Zealand.", [("user", "May I work there for a year?")]),
        ("You take visa questions about South Korea.", [("user", "May I visit for a week?")]),
    ]
    assert seen("flow/output-feeds-next-step", "mailer") == [("user", "Tell the team what was decided.")]
