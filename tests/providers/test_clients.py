"""The official clients against a loopback server that is no more than the `Provider` interface."""

import json
import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from handoff_conformance.messages.model import parts_of, text_of
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, Objection, Reply, ReplyCall
from providers.clients import CLIENTS
from providers.examples import EXAMPLES
from providers.wire import REPLY

plain_and_streamed = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
AWKWARD = 'Été 😀 "a"\\\n\ndata: [DONE]\u2028\x85'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, provider = self.server, self.server.provider
        body = self.rfile.read(int(self.headers["Content-Length"]))
        received = server.received = provider.receive(self.path, body, server.issued)
        outcome = received.refusal or server.outcome
        if isinstance(outcome, Objection):
            response = provider.refuse(outcome)
        else:
            response = provider.answer(received, outcome, server.issued)
        self.send_response(response.status)
        for header in response.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.writelines(response.chunks)

    def log_message(self, *_):
        pass


class Api(HTTPServer):
    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name, self.provider, self.issued, self.examples = name, PROVIDERS[name], Issued(), EXAMPLES[name]
        self.client = CLIENTS[name](f"http://127.0.0.1:{self.server_port}{self.provider.base_path}")

    def send(self, *messages, outcome=REPLY, stream=False, thinking=True):
        self.outcome = outcome
        body = self.examples.request(*messages, **dict(self.client.thinking if thinking else ()))
        return self.client.send(body, stream)

    def round_trip(self, reply, **options):
        """The reply as the client parsed it, read back from the client's next request."""
        sent_back = self.send(outcome=reply, **options)
        assert self.received.stream == options.get("stream", False)
        self.send(self.examples.USER, *sent_back, *self.examples.after([call.id for call in reply.calls]))
        assert self.received.objections == []
        return self.received.prompt["messages"][1]


@pytest.fixture(scope="module", autouse=True)
def loopback_only():
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host == "127.0.0.1"
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", guarded)
        for name in list(os.environ):
            if name.upper().endswith("_PROXY") or name.startswith(
                ("AWS_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_")
            ):
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(scope="module", params=PROVIDERS)
def api(request):
    with Api(request.param) as server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@plain_and_streamed
def test_reasoning_text_and_calls_survive_a_round_trip(api, stream):
    message = api.round_trip(REPLY, stream=stream)
    reasoning = [] if api.name == "openai-chat" else [{"type": "reasoning", "text": REPLY.reasoning}]
    assert parts_of(message["content"]) == [*reasoning, {"type": "text", "text": REPLY.text}]
    assert message["calls"] == [{"id": call.id, "name": call.name, "args": call.args} for call in REPLY.calls]


@plain_and_streamed
def test_awkward_text_survives_a_round_trip(api, stream):
    assert api.round_trip(Reply(AWKWARD), stream=stream) == {"role": "assistant", "content": AWKWARD}


@plain_and_streamed
def test_a_call_without_text_survives_a_round_trip(api, stream):
    call = ReplyCall("c1", "find", {"id": AWKWARD, "n": [1, None]}, json.dumps({"id": AWKWARD, "n": [1, None]}))
    message = api.round_trip(Reply(calls=(call,)), stream=stream)
    assert (message["content"], message["calls"][0]["args"]) == ("", call.args)


@plain_and_streamed
def test_reasoning_is_not_spelt_out_unless_it_was_asked_for(api, stream):
    assert REPLY.reasoning not in str(api.send(stream=stream, thinking=False))
    assert text_of(api.round_trip(REPLY, stream=stream, thinking=False)["content"]) == REPLY.text


@plain_and_streamed
def test_an_empty_reply_parses(api, stream):
    (message,) = api.send(outcome=Reply(), stream=stream)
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
