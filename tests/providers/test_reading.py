import json

import pytest

from handoff_conformance.providers.base import Issued, ModelReply
from providers.examples import EXAMPLES, anthropic, bedrock, gemini, openai_chat, openai_responses
from providers.wire import PNG_URL, REPLY, SCHEMA, answer, send, side

REASONING = {"type": "reasoning", "text": REPLY.reasoning}


def messages(name, body, **options):
    return send(name, body, **options).prompt["messages"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_one_conversation_reads_the_same_from_every_api(name):
    received = send(name, EXAMPLES[name].FULL)
    assert received.objections == []
    assert received.prompt == {
        "system": "Be brief.\n\nBe kind.",
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Hi."}, {"type": "image", "url": PNG_URL}]},
            {
                "role": "assistant",
                "content": "Checking.",
                "calls": [{"id": id, "name": "find", "args": {"id": "A7"}} for id in "ab"],
            },
            {"role": "tool", "content": "Found.", "call_id": "a"},
            {"role": "tool", "content": "Lost.", "call_id": "b"},
            {"role": "assistant", "content": "Hello."},
            {"role": "user", "content": "Hi."},
        ],
        "tools": [{"name": "find", "description": "Find.", "parameters": SCHEMA}],
        "options": {"tool_choice": "find"},
    }


@pytest.mark.parametrize(
    ("name", "fields", "options"),
    [
        ("openai-chat", {"parallel_tool_calls": False, "tool_choice": "auto"}, {"parallel_tool_calls": False}),
        ("openai-chat", {"parallel_tool_calls": None, "tool_choice": "none"}, {"tool_choice": "none"}),
        ("openai-responses", {"parallel_tool_calls": True}, {"parallel_tool_calls": True}),
        (
            "anthropic",
            {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
            {"parallel_tool_calls": False},
        ),
        ("anthropic", {"tool_choice": {"type": "any"}}, {"tool_choice": "required"}),
        ("bedrock", {"toolConfig": {"toolChoice": {"any": {}}}}, {"tool_choice": "required"}),
        ("gemini", {"tool_config": {"function_calling_config": {"mode": "NONE"}}}, {"tool_choice": "none"}),
        ("gemini", {"toolConfig": {"functionCallingConfig": {"mode": "AUTO"}}}, {}),
        *((name, {}, {}) for name in EXAMPLES),
    ],
)
def test_options(name, fields, options):
    assert send(name, EXAMPLES[name].request(**fields)).prompt["options"] == options


CLAUDES_FORMAT = {"type": "json_schema", "schema": SCHEMA}
BEDROCKS_FORMAT = {"type": "json_schema", "structure": {"jsonSchema": {"schema": json.dumps(SCHEMA)}}}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("openai-chat", {"response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}}}),
        ("openai-responses", {"text": {"format": {"type": "json_schema", "schema": SCHEMA | {"$schema": "draft"}}}}),
        ("anthropic", {"output_config": {"format": CLAUDES_FORMAT}}),
        ("anthropic", {"output_format": CLAUDES_FORMAT}),
        ("bedrock", {"outputConfig": {"textFormat": BEDROCKS_FORMAT}}),
        ("bedrock", {bedrock.PASSED_ON: {"output_config": {"format": CLAUDES_FORMAT}}}),
        ("gemini", {"generationConfig": {"responseJsonSchema": SCHEMA}}),
        ("gemini", {"generation_config": {"response_schema": SCHEMA | {"type": "OBJECT"}}}),
        ("gemini", {"generationConfig": {"responseFormat": {"text": {"schema": SCHEMA}}}}),
    ],
)
def test_an_output_schema_reads_the_same_from_every_api(name, fields):
    assert send(name, EXAMPLES[name].request(**fields)).prompt["options"] == {"output_schema": SCHEMA}


def test_a_later_system_message_stays_in_place_and_names_are_kept():
    sent = [openai_chat.USER | {"name": "ann"}, {"role": "system", "content": "Be brief."}]
    assert messages("openai-chat", openai_chat.request(*sent)) == sent


@pytest.mark.parametrize("text", ["", "{", '{"n":NaN}', '{"n":1e999}', "[" * 300 + "]" * 300, "[" * 100_000], ids=len)
def test_arguments_that_are_not_json_stay_text(text):
    call = openai_responses.call() | {"arguments": text}
    assert messages("openai-responses", openai_responses.request(call))[0]["calls"][0]["args"] == text


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("openai-responses", openai_responses.REPLAYED),
        ("openai-responses", openai_responses.CONTINUED),
        ("openai-responses", openai_responses.BY_REFERENCE),
        ("openai-responses", openai_responses.replay(openai_responses.BY_ID, *openai_responses.REST)),
        ("anthropic", anthropic.loop(anthropic.BOUND)),
        ("bedrock", bedrock.loop(bedrock.reasoning(text="", signature=anthropic.BOUND["signature"]))),
        ("gemini", gemini.loop(gemini.call(gemini.SIGNATURE))),
    ],
)
def test_reasoning_is_recovered_where_only_its_signature_or_id_comes_back(name, body):
    assert REPLY.reasoning not in str(body)
    assert messages(name, body)[1]["content"][0] == REASONING


def test_gemini_reasoning_that_comes_with_its_signature_counts_once():
    reply = gemini.model({"text": REPLY.reasoning, "thought": True}, gemini.call(gemini.SIGNATURE))
    assert messages("gemini", gemini.request(gemini.USER, reply, gemini.RESULT))[1]["content"] == [REASONING]


def test_earlier_responses_are_inherited_without_their_instructions():
    issued, request = Issued(), openai_responses.request
    first = answer("openai-responses", request(input="1", instructions="Old."), ModelReply("2"), issued)
    second = answer("openai-responses", request(input="3", previous_response_id=first["id"]), ModelReply("4"), issued)
    received = send("openai-responses", request(input="5", previous_response_id=second["id"]), issued)
    prompt = received.prompt
    assert received.stored_messages == 4
    assert (prompt["system"], [message["content"] for message in prompt["messages"]]) == ("", list("12345"))


def test_a_responses_conversation_keeps_its_items():
    issued, request = Issued(), openai_responses.request
    used, other = (side("openai-responses", "POST", "/v1/conversations", issued=issued)["id"] for _ in range(2))
    answer("openai-responses", request(input="1", conversation=used), ModelReply("2"), issued)
    for conversation, texts in (({"id": used}, "123"), (other, "3")):
        read = messages("openai-responses", request(input="3", conversation=conversation), issued=issued)
        assert [message["content"] for message in read] == list(texts)


def test_blocks_around_a_result_keep_their_order():
    turn = anthropic.user(anthropic.text("1"), anthropic.result(content="2"), anthropic.text("3"))
    read = messages("anthropic", anthropic.request(turn))
    assert [(message["role"], message["content"]) for message in read] == [("user", "1"), ("tool", "2"), ("user", "3")]


def test_gemini_pairs_by_name_and_position_where_no_ids_are_sent():
    calls = gemini.model(*(gemini.call(name=name) for name in "aba"))
    results = gemini.user(*(gemini.result(name=name) for name in "baaa"))
    read = messages("gemini", gemini.request(gemini.USER, calls, results, calls))
    ids = [call["id"] for message in read for call in message.get("calls", ())]
    *paired, extra = [message["call_id"] for message in read if message["role"] == "tool"]
    assert len({*ids, extra}) == 7
    assert paired == [ids[1], ids[0], ids[2]]


def test_gemini_pairs_calls_in_a_row_with_one_content_of_responses():
    calls = [gemini.model(gemini.call(name=name)) for name in "ab"]
    read = messages("gemini", gemini.request(*calls, gemini.user(*(gemini.result(name=name) for name in "ab"))))
    assert [message["call_id"] for message in read[2:]] == [message["calls"][0]["id"] for message in read[:2]]


def test_gemini_pairs_by_id_where_ids_are_sent():
    calls = gemini.model(gemini.call(id="a"), gemini.call(id="b"))
    results = gemini.user(gemini.result(id="b"), gemini.result(id="c"))
    assert [message["call_id"] for message in messages("gemini", gemini.request(calls, results))[1:]] == ["b", "c"]


@pytest.mark.parametrize(
    ("response", "text"),
    [
        ({"output": 'a "b"'}, 'a "b"'),
        ({"result": ""}, ""),
        ({"output": 42}, "42"),
        ({"error": "No."}, "No."),
        ({"error": {"details": "No."}}, "No."),
        ({"name": "find", "content": "Found."}, "Found."),
        ({"city": "Orléans"}, '{"city":"Orléans"}'),
        ({"result": 1, "more": 2}, '{"result":1,"more":2}'),
    ],
)
def test_gemini_results_lose_their_wrapper(response, text):
    assert messages("gemini", gemini.request(gemini.user(gemini.result(response))))[0]["content"] == text


def test_gemini_schema_types_are_lowered_at_any_depth_and_nothing_else_is():
    def schema(case):
        option = {"type": case("string"), "enum": ["STRING"]}
        return {"type": case("object"), "properties": {"type": {"type": case("array"), "items": {"anyOf": [option]}}}}

    body = gemini.request(tools=gemini.tools("find", parameters=schema(str.upper)))
    assert send("gemini", body).prompt["tools"][0]["parameters"] == schema(str.lower)


@pytest.mark.parametrize("kind", ["additional_tools", "tool_search_output"])
def test_tools_in_a_responses_item_are_offered_once(kind):
    item = openai_responses.added(openai_responses.tool("a"), openai_responses.tool("b")) | {"type": kind}
    body = openai_responses.request(item, openai_responses.USER, item, tools=[openai_responses.tool("c")])
    assert [tool["name"] for tool in send("openai-responses", body).prompt["tools"]] == ["c", "a", "b"]


def test_a_tool_that_an_anthropic_block_defines_is_offered():
    block = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": anthropic.tool("a")}}
    body = anthropic.request(anthropic.USER, {"role": "system", "content": [block]}, model=anthropic.NEW)
    assert [tool["name"] for tool in send("anthropic", body).prompt["tools"]] == ["a"]


def test_a_schema_that_anthropic_refuses_is_shown_as_sent():
    assert send("anthropic", anthropic.strict({}, strict=False)).prompt["tools"][0]["parameters"] == {}
