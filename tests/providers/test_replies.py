import json
import re

import pytest

from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, ModelReply, ReplyCall
from providers.examples import EXAMPLES, bedrock, openai_responses
from providers.wire import REPLY, STRICT, answer, send

each_provider = pytest.mark.parametrize("name", PROVIDERS)


def chunks(name, reply, *, stream, issued=None):
    issued = issued or Issued()
    received = send(name, EXAMPLES[name].request(), issued)
    received.stream = stream
    return PROVIDERS[name].answer(received, reply, issued).chunks


def test_the_registry_keeps_its_order():
    assert list(PROVIDERS) == ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"]


@each_provider
def test_a_stream_splits_text_and_arguments(name):
    call = ReplyCall("c1", "find", {"id": "QQQQQQQQQQQQ"}, '{"id":"QQQQQQQQQQQQ"}')
    sent = chunks(name, ModelReply("XXXYYYZZZ", calls=(call,)), stream=True)
    assert all(any(b'"%s"' % piece in chunk for chunk in sent) for piece in (b"XXX", b"YYY", b"ZZZ"))
    whole = [b"Q" * 12 in chunk for chunk in sent if b"QQ" in chunk]
    assert whole == [True] if name == "gemini" else whole[:2] == [False, False]  # Gemini sends calls whole


@each_provider
@pytest.mark.parametrize("stream", [False, True])
def test_a_lone_surrogate_is_escaped(name, stream):
    assert rb'"\ud83d"' in b"".join(chunks(name, ModelReply("\ud83d", reasoning="\udc00"), stream=stream))


@pytest.mark.parametrize("name", [name for name in PROVIDERS if name != "bedrock"])  # its replies have no id
def test_reply_ids_are_unique_within_a_build(name):
    issued = Issued()
    bodies = b"".join(chunks(name, ModelReply("Hi."), stream=False, issued=issued)[0] for _ in range(3))
    ids = re.findall(rb'"(?:id|responseId)":"([^"]+)"', bodies)
    assert len(set(ids)) == len(ids) >= 3


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("name", "cut", "refused"),
    [
        ("openai-chat", b'"finish_reason":"length"', b'"refusal":"'),
        ("openai-responses", b'"reason":"max_output_tokens"', b'"type":"refusal"'),
        ("anthropic", b'"stop_reason":"max_tokens"', b'"stop_reason":"refusal"'),
        ("bedrock", b'"stopReason":"max_tokens"', b'"stopReason":"content_filtered"'),
        ("gemini", b'"finishReason":"MAX_TOKENS"', b'"finishReason":"SAFETY"'),
    ],
)
def test_a_bad_ending_has_each_providers_own_form(name, cut, refused, stream):
    plain, at_limit, refusal = (
        b"".join(chunks(name, ModelReply("Q", stop=stop), stream=stream)) for stop in (None, "length", "refusal")
    )
    assert (cut in plain, refused in plain, cut in at_limit, refused in refusal) == (False, False, True, True)
    assert (b'"Q"' in at_limit, b'"Q"' in refusal) == (True, name.startswith("openai"))


def test_openai_passes_raw_arguments_on_as_they_are():
    reply = ModelReply(calls=(ReplyCall("c1", "find", {"n": 1}, '{ "n": 1.0 }'),))
    for name in ("openai-chat", "openai-responses"):
        assert json.dumps('{ "n": 1.0 }').encode() in chunks(name, reply, stream=False)[0]


@pytest.mark.parametrize(("name", "sent"), [("openai-chat", b'""'), ("openai-responses", b'"{}"')])
def test_only_chat_sends_empty_arguments(name, sent):
    assert b'"arguments":' + sent in chunks(name, ModelReply(calls=(ReplyCall("c1", "find", {}, ""),)), stream=False)[0]


@pytest.mark.parametrize(
    ("name", "empty"), [("openai-chat", b'"content":""'), ("openai-responses", b'"text":""'), ("gemini", b'"text":""')]
)
@pytest.mark.parametrize("asked", [False, True])
def test_empty_text_goes_beside_calls_only_when_asked_for(name, empty, asked):
    assert (empty in chunks(name, ModelReply(calls=REPLY.calls, empty_text=asked), stream=False)[0]) == asked


def test_a_response_repeats_the_requests_settings():
    def settings(body):
        response = answer("openai-responses", body, issued=Issued())
        return [response["instructions"], response["metadata"], response["reasoning"], response["text"]["format"]]

    assert settings(openai_responses.request()) == [None, {}, {"effort": "medium", "summary": None}, {"type": "text"}]
    reasoning = {"effort": "low", "summary": "detailed"}
    body = openai_responses.typed(STRICT) | {"instructions": "Hi.", "metadata": {"a": "b"}, "reasoning": reasoning}
    assert settings(body) == ["Hi.", {"a": "b"}, reasoning, body["text"]["format"]]


def test_a_call_names_its_functions_namespace():
    tools = [{"type": "namespace", "name": "orders", "tools": [openai_responses.tool("find")]}]
    output = answer("openai-responses", openai_responses.request(tools=tools), issued=Issued())["output"]
    assert [call.get("namespace") for call in output[-2:]] == ["orders", None]


DEFERRED = openai_responses.tool("find") | {"defer_loading": True}
ORDERS = {"type": "namespace", "name": "orders", "tools": [DEFERRED]}


@pytest.mark.parametrize(("tool", "namespace"), [(DEFERRED, "find"), (ORDERS, "orders")])
def test_a_deferred_tool_is_loaded_by_a_search_before_its_first_call(tool, namespace):
    def output(*earlier):
        body = openai_responses.request(tools=[tool, {"type": "tool_search"}])
        body["input"] = [*body["input"], *earlier]
        return answer("openai-responses", body, issued=Issued())["output"]

    _, search, found, *_, call, _ = output()
    assert (search["type"], search["arguments"]) == ("tool_search_call", {"paths": [namespace]})
    assert (found["type"], found["tools"], call["namespace"]) == ("tool_search_output", [tool], namespace)
    later = output(search, found)
    assert [item["type"] for item in later] == ["reasoning", "message", "function_call", "function_call"]
    assert later[2]["namespace"] == namespace


@pytest.mark.parametrize("search", [[], [{"type": "tool_search", "execution": "client"}]])
def test_openai_searches_only_if_it_is_asked_to(search):
    output = answer("openai-responses", openai_responses.request(tools=[DEFERRED, *search]), issued=Issued())["output"]
    assert not [item for item in output if item["type"].startswith("tool_search")]


def thinking_config(**settings):
    return {"generationConfig": {"thinkingConfig": settings}}


@pytest.mark.parametrize(
    ("name", "fields", "held", "shown"),
    [
        ("openai-chat", {"model": "gpt-5.5", "reasoning_effort": "high"}, False, False),
        ("openai-responses", {}, True, False),
        ("openai-responses", {"reasoning": {"summary": "auto"}}, True, True),
        ("openai-responses", {"reasoning": {"effort": "none", "summary": "auto"}}, False, False),
        ("openai-responses", {"model": "gpt-4.1"}, False, False),
        ("openai-responses", {"model": "gpt-5.2", "reasoning": {"effort": "low"}}, True, False),
        ("anthropic", {}, False, False),
        ("anthropic", {"thinking": {"type": "enabled", "budget_tokens": 1024}}, True, True),
        ("anthropic", {"model": "claude-opus-5"}, True, False),
        (
            "anthropic",
            {"model": "claude-opus-5", "thinking": {"type": "adaptive", "display": "summarized"}},
            True,
            True,
        ),
        ("anthropic", {"model": "claude-opus-5", "thinking": {"type": "disabled"}}, False, False),
        ("bedrock", {}, False, False),
        ("bedrock", {bedrock.PASSED_ON: {"reasoning_config": bedrock.MANUAL}}, True, True),
        ("bedrock", {"model": "us.deepseek.r1-v1:0"}, False, True),
        ("bedrock", {"model": bedrock.NOVA}, False, False),
        ("gemini", {}, True, False),
        ("gemini", thinking_config(includeThoughts=True), True, True),
        ("gemini", {"model": "gemini-2.5-flash", **thinking_config(thinkingBudget=0)}, False, False),
        ("gemini", {"model": "gemini-2.0-flash"}, False, False),
    ],
)
def test_reasoning_is_given_only_where_the_provider_gives_it(name, fields, held, shown):
    """`held` is behind a signature, `shown` in plain text."""
    issued = Issued()
    body = json.dumps(answer(name, EXAMPLES[name].request(**fields), issued=issued))
    signed = [thought.text for signature, thought in issued.thoughts.items() if signature in body]
    assert (signed, REPLY.reasoning in body) == ([REPLY.reasoning] * held, shown)
