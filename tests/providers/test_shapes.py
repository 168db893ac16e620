import json
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from handoff_conformance.messages.model import calls_in, text_of
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, ModelReply
from providers.examples import EXAMPLES, anthropic, bedrock, gemini, openai_chat
from providers.wire import REPLY, answer, send

SHAPES = [(name, shape) for name, provider in PROVIDERS.items() for shape in provider.shapes]
IDS = [f"{name}:{shape.name}" for name, shape in SHAPES]
ANSWER, CALLS = ModelReply("It has shipped.", "It is on the list."), ModelReply(calls=REPLY.calls)
REPLIES = [REPLY, ANSWER, CALLS, ModelReply(), ModelReply("a b"), replace(CALLS, empty_text=True)]


def chunks(name, reply, shape=None, *, stream=True, **fields):
    issued = Issued()
    received = send(name, EXAMPLES[name].request(**fields), issued)
    received.stream = stream
    return PROVIDERS[name].answer(received, reply, issued, shape).chunks


def events(*arguments, **fields):
    return [json.loads(chunk[6:]) for chunk in chunks(*arguments, **fields) if chunk.startswith(b"data: {")]


@pytest.mark.parametrize(("name", "shape"), SHAPES, ids=IDS)
def test_a_shape_changes_just_the_replies_that_it_says(name, shape):
    trials = list(product(REPLIES, (False, True)))
    changed = [chunks(name, reply, shape.name, stream=s) != chunks(name, reply, stream=s) for reply, s in trials]
    assert changed == [shape.matters(reply, PROVIDERS[name].default_model, stream=s) for reply, s in trials]
    assert any(changed)


@pytest.mark.parametrize(("api", "shape"), SHAPES, ids=IDS, indirect=["api"])
def test_the_official_client_takes_a_shape_and_it_reads_back_as_scripted(api, shape, monkeypatch):
    # Azure's chunk does not fit the client's types, which it does not check by default.
    if shape.name == "filter-chunk":
        monkeypatch.setattr(api.client.client, "_strict_response_validation", False)
    for reply, stream in product((REPLY, ANSWER, CALLS), (False, True)):
        read = []
        for name in (None, shape.name):
            monkeypatch.setattr(api, "shape", name)
            monkeypatch.setattr(api, "issued", Issued())
            sent_back = api.send(outcome=reply, stream=stream)
            ids = ["" if name == "no-call-ids" else call.id for call in reply.calls]
            results = api.examples.after(ids)
            if api.name == "gemini" and reply.calls:
                results = [
                    gemini.user(*(gemini.result(name=c.name, id=id) for c, id in zip(reply.calls, ids, strict=True)))
                ]
            api.send(api.examples.USER, *sent_back, *results)
            assert api.received.objections == []
            read.append(api.received.prompt["messages"])
        if shape.name == "no-call-ids":
            ids = dict(zip((call["id"] for call in calls_in(read[1])), (call.id for call in reply.calls), strict=True))
            read[1] = json.loads(re.sub(r"call@[\d.]+", lambda match, ids=ids: ids[match[0]], json.dumps(read[1])))
        assert read[0] == read[1]
        assert text_of(read[1][1]["content"]) == reply.text
        assert [call["id"] for call in calls_in(read[1])] == [call.id for call in reply.calls]


def test_a_shape_of_another_api_changes_nothing():
    assert chunks("gemini", REPLY, "text-parts") == chunks("gemini", REPLY)


@pytest.mark.parametrize(
    ("name", "field", "has", "lacks"),
    [
        ("openai-responses", b'"phase":"commentary"', "gpt-5.4", "gpt-5.2"),
        ("anthropic", b'"caller":{"type":"direct"}', anthropic.OLD, "claude-3-7-sonnet-20250219"),
        ("bedrock", b'"type":"tool_use"', bedrock.OLD, bedrock.NOVA),
        (
            "gemini",
            b'"id":"c1"',
            "gemini-3-flash-preview",
            "projects/p/publishers/google/models/gemini-3-flash-preview",
        ),
        ("gemini", b'"id":"c1"', "gemini-3.6-flash", gemini.OLD),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_the_usual_reply_depends_on_the_model(name, field, has, lacks, stream):
    assert [field in b"".join(chunks(name, REPLY, stream=stream, model=model)) for model in (has, lacks)] == [
        True,
        False,
    ]


def test_deepseek_puts_its_reasoning_after_its_answer():
    body = answer("bedrock", bedrock.request(model="us.deepseek.r1-v1:0"), ANSWER, Issued())
    assert [list(block) for block in body["output"]["message"]["content"]] == [["text"], ["reasoningContent"]]


@pytest.mark.parametrize(("shape", "calls"), [(None, 1), ("role-alone", 0), ("whole-calls", 2)])
def test_chats_first_chunk(shape, calls):
    delta = events("openai-chat", CALLS, shape)[0]["choices"][0]["delta"]
    assert (delta["role"], len(delta.get("tool_calls", ()))) == ("assistant", calls)


def test_gemini_ends_on_empty_text_and_has_usage_on_every_chunk():
    sent = events("gemini", REPLY)
    assert all("usageMetadata" in chunk for chunk in sent)
    assert [chunk["candidates"][0].get("finishReason") for chunk in sent[-2:]] == [None, "STOP"]
    assert sent[-1]["candidates"][0]["content"]["parts"] == [{"text": ""}]


@pytest.mark.parametrize("text", ["ab", "one two", " a  bc ", "ab c d e f"])
def test_text_parts_survive_trimming_and_one_alone_is_not_the_text(text):
    issued = Issued()
    first, second = answer("anthropic", anthropic.request(), ModelReply(text), issued, "text-parts")["content"]
    assert first["text"].strip() + second["text"].strip() == text.strip()
    for blocks, read in (([first, second], text), ([second], second["text"]), ([second, first], [second, first])):
        assert (
            send("anthropic", anthropic.request(anthropic.user(*blocks)), issued).prompt["messages"][0]["content"]
            == read
        )


@pytest.mark.parametrize("sent_id", ["", "call_0"])
def test_calls_that_had_no_id_may_share_one_and_keep_their_results(sent_id):
    issued = Issued()
    answer("openai-chat", openai_chat.request(), CALLS, issued, "no-call-ids")
    rounds = [openai_chat.calls(sent_id), openai_chat.result(sent_id)] * 2
    messages = send("openai-chat", openai_chat.request(openai_chat.USER, *rounds), issued).prompt["messages"]
    first, second = (call["id"] for call in calls_in(messages))
    assert first != second
    assert [message["call_id"] for message in messages if message["role"] == "tool"] == [first, second]


def test_geminis_usage_chunk_follows_the_finish_reason():
    finish, last = events("gemini", REPLY, "usage-chunk")[-2:]
    assert finish["candidates"][0]["finishReason"] == "STOP"
    assert ("candidates" in last, "usageMetadata" in last) == (False, True)


def test_the_manual_lists_every_shape():
    manual = (Path(__file__).parents[2] / "docs/shapes.md").read_text(encoding="utf-8")
    for name, shape in SHAPES:
        shows = {(True, True): "", (False, True): " (streamed)", (True, False): " (plain)"}[shape.plain, shape.streamed]
        mark = "‡" * shape.look_alike
        assert f"| `{name}` | `{shape.name}`{mark} | {shape.summary}{shows} |" in manual
