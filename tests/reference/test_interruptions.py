"""Pauses, failures and other ways to end a visit, in both references through their drivers."""

import itertools
import json
import threading
from collections import Counter

import pytest

from handoff_reference import wording
from reference.server import COMMANDS, FAIL, HAS_TYPESCRIPT, PATIENCE, Driver, ScriptedServer, call

SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}}}


@pytest.fixture(scope="module", params=COMMANDS)
def build_name(request):
    if request.param == "typescript" and not HAS_TYPESCRIPT:
        pytest.skip("needs Node and `npm ci`")
    return request.param


@pytest.fixture(scope="module")
def driver(build_name):
    yield (started := Driver(COMMANDS[build_name]))
    started.close()


@pytest.fixture
def server():
    with ScriptedServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.release.set()
        server.shutdown()


def transfer(target):
    return call(wording.TRANSFER_PREFIX + target)


def delegate(worker, task="Help."):
    return call(wording.DELEGATION_PREFIX + worker, **{wording.TASK_ARGUMENT: task})


def group(kind, first, second):
    edges = [[first["name"], second["name"]]]
    return {"kind": kind, "name": "desk", "entry": first["name"], "members": [first, second], "edges": edges}


def manager(name, lead, *workers):
    return {"kind": "manager", "name": name, "lead": lead, "workers": workers}


def gated(server, *names):
    return [server.tool(name, approval=True) for name in names]


def tools_of(pause):
    return sorted(paused["tool"] for paused in pause["paused"])


def test_gated_calls_wait_while_their_siblings_run_once_and_a_transfer_routes(server, driver):
    reply = [call("pay", sum=5), call("look"), transfer("closer"), call("mail")]
    clerk = server.agent("clerk", reply, tools=[*gated(server, "pay", "mail"), server.tool("look")])
    driver.build(group("swarm", clerk, server.agent("closer", "Closed.")))
    pause = driver.run()
    assert {paused["tool"]: paused["args"] for paused in pause["paused"]} == {"pay": {"sum": 5}, "mail": {}}
    assert server.counts() == {"clerk": 1, "look": 1}
    end = driver.resume(pause, pay=True, mail=False)
    assert end["output"] == "Closed."
    assert server.counts() == {"clerk": 1, "look": 1, "pay": 1, "closer": 1}
    routed = wording.SWARM.routed.format(name="closer")
    assert server.seen("closer") == ["Go.", "", "pay ran", "look ran", routed, wording.REJECTED]
    events = Counter(event["type"] for event in pause["events"] + end["events"])
    assert (events["call"], events["result"], events["handoff"]) == (4, 4, 1)


def test_workers_pause_at_once_at_any_depth_and_are_decided_one_by_one(server, driver):
    deep = server.agent("deep", [call("pay")], [call("sign")], "Paid.", tools=gated(server, "pay", "sign"))
    inner = manager("inner", server.agent("chief", [delegate("deep")], "Settled."), deep)
    mailer = server.agent("mailer", [call("mail")], "Sent.", tools=gated(server, "mail"))
    boss = server.agent("boss", [delegate("inner"), delegate("quick"), delegate("mailer")], "Done.")
    driver.build(manager("firm", boss, inner, server.agent("quick", "Quick."), mailer))
    first = driver.run()
    second = driver.resume(first, pay=True)
    third = driver.resume(second, mail=True)
    end = driver.resume(third, sign=True)
    assert [*map(tools_of, [first, second, third])] == [["mail", "pay"], ["mail", "sign"], ["sign"]]
    assert server.seen("boss") == ["Go.", "", "Settled.", "Quick.", "Sent."]
    assert server.counts() == {
        "boss": 2,
        "chief": 2,
        "deep": 3,
        "quick": 1,
        "mailer": 2,
        "pay": 1,
        "sign": 1,
        "mail": 1,
    }
    events = Counter(event["type"] for stretch in (first, second, third, end) for event in stretch["events"])
    assert (events["call"], events["result"], events["text"]) == (7, 7, 5)


def test_a_flow_goes_on_in_the_step_that_paused(server, driver):
    writer = server.agent("writer", "A draft.", outputs=["draft"])
    fields = {"tools": gated(server, "print"), "inputs": ["draft"], "instructions": "Print {{draft}}"}
    printer = server.agent("printer", [call("print")], "Printed.", **fields)
    driver.build(
        {"kind": "flow", "name": "press", "steps": [writer, printer], "data": [["writer.draft", "printer.draft"]]}
    )
    assert driver.resume(driver.run(), print=True)["output"] == "Printed."
    assert server.counts() == {"writer": 1, "printer": 2, "print": 1}
    assert server.received["printer"][-1]["messages"][0]["content"] == "Print A draft."


def test_another_process_resumes_from_text_and_keeps_the_conversation(server, driver, build_name):
    awkward = {"__proto__": {"lc": 1, "type": "constructor", "id": ["x"]}, "dict": {"send": []}, "large": 2**70}
    payer = server.agent("payer", "Hello.", [call("pay", **awkward)], "Paid.", "Bye.", tools=gated(server, "pay"))
    team = group("swarm", server.agent("triage", [transfer("payer")]), payer)
    driver.build(team)
    driver.run("Hi.")
    pause = driver.run("Pay.")
    other = Driver(COMMANDS[build_name])
    try:
        other.build(team)
        assert other.resume(pause, pay=True)["output"] == "Paid."
        assert other.run("Thanks.")["output"] == "Bye."
    finally:
        other.close()
    assert server.received["pay"] == [awkward] == [pause["paused"][0]["args"]]
    assert server.seen("payer")[3:] == ["Hello.", "Pay.", "", "pay ran", "Paid.", "Thanks."]


def test_a_turn_that_fails_after_it_was_resumed_leaves_no_trace(server, driver):
    clerk = server.agent("clerk", "Hello.", [call("pay"), transfer("closer")], "Again.", tools=gated(server, "pay"))
    team = group("swarm", clerk, server.agent("closer", FAIL))
    driver.build(team)
    driver.run("Hi.")
    pause = driver.run("Pay.")
    driver.build(team)
    paid = {"name": "tool-caller", "value": {"path": [], "tool": "pay"}}
    assert driver.resume(pause, pay=True)["data"] == {"kind": "failed", "observations": [paid]}
    assert driver.run("Well?")["output"] == "Again."
    assert server.seen("clerk") == ["Hi.", "Hello.", "Well?"]


@pytest.mark.parametrize(("held", "reached"), [("aide", {"aide": 1}), ("look", {"aide": 1, "look": 1})])
def test_nothing_of_a_cancelled_turn_goes_on(server, driver, build_name, held, reached):
    if build_name == "sync":
        pytest.skip("the sync API cannot be cancelled")
    aide = server.agent("aide", [call("look")], "Found.", tools=[server.tool("look")])
    driver.build(manager("firm", server.agent("boss", [delegate("aide")], "Again."), aide))
    server.held = held
    running = driver.send("run", conversation="main", user="Go.")
    assert server.holding.wait(PATIENCE)
    assert driver.send("cancel", conversation="main")() == {}
    looked = {"observations": [{"name": "tool-caller", "value": {"path": ["aide"], "tool": "look"}}]}
    assert running()["data"] == {"kind": "failed", **(looked if held == "look" else {})}
    server.release.set()
    assert driver.run("Well?")["output"] == "Again."
    assert server.seen("boss") == ["Well?"]
    assert server.counts() == {"boss": 2, **reached}


def test_a_typed_answer_is_kept_as_a_plain_reply(server, driver):
    answer = call(wording.ANSWER_TOOL, total=1.0, note="é")
    adder = server.agent(
        "adder", ["So.", answer, call("look")], [answer], tools=[server.tool("look")], output_schema=SCHEMA
    )
    triage = server.agent("triage", [answer, transfer("adder")], output_schema={"type": "object", "properties": {}})
    built = driver.build(group("swarm", triage, adder))
    assert built == {"answers": {name: {"name": wording.ANSWER_TOOL} for name in ("triage", "adder")}}
    assert driver.run()["output"] == driver.run("Again.")["output"] == '{"total":1,"note":"é"}'
    assert server.seen("adder")[2] == wording.SWARM.ignored.format(name="adder")
    assert server.seen("adder")[4:] == ["So.", "look ran", '{"total":1,"note":"é"}', "Again."]
    offered = server.received["adder"][0]["tools"][-1]["function"]
    assert offered == {"name": wording.ANSWER_TOOL, "description": wording.ANSWER_DESCRIPTION, "parameters": SCHEMA}


def test_a_workers_answer_is_its_object_or_its_ending_result_or_its_last_words(server, driver):
    look, send, broken = server.tool("look"), server.tool("send", ends_run=True), server.tool("broken", ends_run=True)
    workers = [
        server.agent("typed", [call(wording.ANSWER_TOOL, total=2)], output_schema=SCHEMA),
        server.agent("ender", [call("broken")], ["Sending.", call("send"), call("look")], tools=[look, send, broken]),
        server.agent("terse", ["Early.", call("look")], ["It is 7.", call("look")], " ", tools=[look]),
    ]
    driver.build(manager("firm", server.agent("boss", [delegate(w["name"]) for w in workers], "Done."), *workers))
    assert driver.run()["output"] == "Done."
    assert server.seen("boss")[2:] == ['{"total":2}', "send ran", "It is 7."]
    assert server.counts() == {"boss": 2, "typed": 1, "ender": 2, "terse": 3, "look": 3, "send": 1, "broken": 1}


def test_calls_without_ids_keep_their_own_results(server, driver):
    server.call_ids = itertools.repeat("")
    driver.build(
        server.agent("clerk", [call("look"), call("ask")], "Done.", tools=[*map(server.tool, ["look", "ask"])])
    )
    driver.run()
    *_, reply, first, second = server.received["clerk"][-1]["messages"]
    results = {result["tool_call_id"]: result["content"] for result in (first, second)}
    assert [results[made["id"]] for made in reply["tool_calls"]] == ["look ran", "ask ran"]


def test_an_ending_tool_ends_the_turn_and_adds_no_reply(server, driver):
    clerk = server.agent("clerk", [call("send")], [call("send")], tools=[server.tool("send", ends_run=True)])
    driver.build(group("graph", clerk, server.agent("child")))
    assert driver.run()["output"] == driver.run("Again.")["output"] == "send ran"
    called, result = wording.CALL_LINE.format(name="send", args="{}"), wording.RESULT_LINE
    assert server.seen("clerk") == ["Go.", called, result.format(name="send", text="send ran"), "Again."]


def test_one_worker_pauses_under_two_managers_and_sees_each_task_alone(server, driver):
    aide = server.agent("aide", [call("pay")], [call("pay")], "Paid.", "Paid.", tools=gated(server, "pay"))
    sides = [manager(n, server.agent(f"{n}_lead", [delegate("aide", n)], "Fine."), aide) for n in ("east", "west")]
    driver.build(manager("firm", server.agent("boss", [delegate("east"), delegate("west")], "Done."), *sides))
    pause = driver.run()
    assert (tools_of(pause), driver.resume(pause, pay=True)["output"]) == (["pay", "pay"], "Done.")
    last_requests = [json.dumps(request["messages"]) for request in server.received["aide"][2:]]
    assert sorted(("east" in text, "west" in text) for text in last_requests) == [(False, True), (True, False)]
