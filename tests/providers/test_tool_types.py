"""Calls to the Responses API's custom tools, shell and patch tool."""

import json

import pytest
from openai.types.responses import ResponseOutputItem
from pydantic import TypeAdapter

from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, ModelReply, ReplyCall
from providers.examples.openai_responses import USER, request
from providers.wire import answer, send

API = "openai-responses"
ARGS = {"id": 'It\'s "A7"; $(rm x)\n+😀'}
EXITED = {"stdout": "Found.", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
RESULTS = {
    "custom": {"type": "custom_tool_call_output", "output": "Found."},
    "shell": {"type": "shell_call_output", "output": [EXITED]},
    "apply_patch": {"type": "apply_patch_call_output", "status": "completed", "output": "Found."},
}
each_type = pytest.mark.parametrize("kind", RESULTS)


def reply(kind):
    return ModelReply(calls=(ReplyCall("c1", "find", ARGS, json.dumps(ARGS, indent=1), kind),))


def called(kind):
    (item,) = answer(API, request(), reply(kind), issued := Issued())["output"]
    return item, issued


@each_type
def test_a_call_fits_the_official_types_and_is_read_back_as_scripted(kind):
    item, issued = called(kind)
    assert TypeAdapter(ResponseOutputItem).validate_python(item).type == RESULTS[kind]["type"].removesuffix("_output")
    received = send(API, request(USER, item, RESULTS[kind] | {"call_id": "c1"}), issued)
    assert received.objections == []
    assert received.prompt["messages"][1:] == [
        {"role": "assistant", "content": "", "calls": [{"id": "c1", "name": "find", "args": ARGS}]},
        {"role": "tool", "content": "Found.", "call_id": "c1"},
    ]


@pytest.mark.parametrize(
    ("kind", "text_in"),
    [
        ("custom", lambda item: item["input"]),
        ("shell", lambda item: "".join(item["action"]["commands"])),
        ("apply_patch", lambda item: item["operation"]["diff"]),
    ],
)
def test_a_stream_builds_the_text_from_its_pieces(kind, text_in):
    received = send(API, request(stream=True), issued := Issued())
    chunks = PROVIDERS[API].answer(received, reply(kind), issued).chunks
    events = [json.loads(chunk.partition(b"data: ")[2]) for chunk in chunks]
    opened, closed = (text_in(event["item"]) for event in events if "item" in event)
    pieces = [event["delta"] for event in events if "delta" in event]
    assert (opened, len(pieces), "".join(pieces)) == ("", 3, closed)


@pytest.mark.parametrize(
    ("kind", "noun"), [("custom", "custom tool"), ("shell", "shell"), ("apply_patch", "apply patch")]
)
def test_a_call_without_a_result_is_refused_by_the_stand_in_and_left_out_by_lint(kind, noun):
    item, issued = called(kind)
    assert send(API, request(USER, item), issued).refusal.message == f"No tool output found for {noun} call c1."
    assert PROVIDERS[API].lint(request(USER, item), None) == []


@each_type
def test_a_result_without_its_call_is_refused(kind):
    assert send(API, request(USER, RESULTS[kind] | {"call_id": "c1"}), Issued()).refusal.rule == "OR-result-orphan"


def test_a_changed_command_is_not_read_as_the_scripted_call():
    item, issued = called("shell")
    item["action"]["commands"] = ["find '{}'"]
    (call,) = send(API, request(USER, item), issued).prompt["messages"][1]["calls"]
    assert (call["name"], call["args"]) == ("shell_call", ["find '{}'"])


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("shell", {"output": [{"stdout": "", "stderr": "", "outcome": {"type": "exit", "exit_code": 1}}]}),
        ("shell", {"output": [{"stdout": "", "stderr": "", "outcome": {"type": "timeout"}}]}),
        ("apply_patch", {"status": "failed", "output": None}),
    ],
)
def test_a_failure_without_a_text_still_reads_as_one(kind, fields):
    item, issued = called(kind)
    body = request(USER, item, RESULTS[kind] | {"call_id": "c1"} | fields)
    assert "failed" in send(API, body, issued).prompt["messages"][-1]["content"]


def test_the_tools_count_as_offered_under_names_that_no_function_can_have():
    tools = [{"type": "shell"}, {"type": "apply_patch"}, {"type": "custom", "name": "shell"}, {"type": "web_search"}]
    offered = send(API, request(tools=tools), Issued()).prompt["tools"]
    assert [tool["name"] for tool in offered] == ["openai.shell", "openai.apply_patch", "shell"]
