"""Replies and errors, as the official clients take them."""

import json

import pytest

from handoff_conformance.messages.model import parts_of, text_of
from handoff_conformance.providers.base import ModelReply, Objection, ReplyCall
from providers.wire import REPLY

plain_and_streamed = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
AWKWARD = 'Été 😀 "a"\\\n\ndata: [DONE]\u2028\x85'


@plain_and_streamed
def test_reasoning_text_and_calls_survive_a_round_trip(api, stream):
    message = api.round_trip(REPLY, stream=stream)
    reasoning = [] if api.name == "openai-chat" else [{"type": "reasoning", "text": REPLY.reasoning}]
    assert parts_of(message["content"]) == [*reasoning, {"type": "text", "text": REPLY.text}]
    assert message["calls"] == [{"id": call.id, "name": call.name, "args": call.args} for call in REPLY.calls]


@plain_and_streamed
def test_awkward_text_survives_a_round_trip(api, stream):
    assert api.round_trip(ModelReply(AWKWARD), stream=stream) == {"role": "assistant", "content": AWKWARD}


@plain_and_streamed
def test_a_call_without_text_survives_a_round_trip(api, stream):
    call = ReplyCall("c1", "find", {"id": AWKWARD, "n": [1, None]}, json.dumps({"id": AWKWARD, "n": [1, None]}))
    message = api.round_trip(ModelReply(calls=(call,)), stream=stream)
    assert (message["content"], message["calls"][0]["args"]) == ("", call.args)


@plain_and_streamed
def test_reasoning_is_not_spelt_out_unless_it_was_asked_for(api, stream):
    assert REPLY.reasoning not in str(api.send(stream=stream, thinking=False))
    assert text_of(api.round_trip(REPLY, stream=stream, thinking=False)["content"]) == REPLY.text


@plain_and_streamed
def test_an_empty_reply_parses(api, stream):
    (message,) = api.send(outcome=ModelReply(), stream=stream)
    if api.name == "gemini":
        assert [part.text for part in message.parts] == [""]
    elif api.name == "openai-responses":
        assert [part["text"] for part in message["content"]] == [""]
    else:
        assert message["content"] == ("" if api.name == "openai-chat" else [])


@plain_and_streamed
def test_a_refusal_is_the_clients_own_bad_request_error(api, stream):
    with pytest.raises(api.client.refused) as error:
        api.send(api.examples.USER, *api.examples.after(["c1"]), stream=stream)
    assert api.received.refusal.message[-30:-2] in str(error.value).replace("\\'", "'")


@pytest.mark.parametrize("status", [400, 401, 403, 404, 413, 422])
def test_a_scripted_failure_keeps_its_status(api, status):
    with pytest.raises(Exception, match="As scripted") as caught:
        api.send(outcome=Objection("", "As scripted.", status=status))
    if api.name == "bedrock":
        assert caught.value.response["ResponseMetadata"]["HTTPStatusCode"] == status
    else:
        assert getattr(caught.value, "code" if api.name == "gemini" else "status_code") == status
