"""The official clients against a loopback server that is no more than the `Provider` interface."""

import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, Objection, Received
from providers.clients import CLIENTS
from providers.examples import EXAMPLES
from providers.wire import REPLY


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, provider = self.server, self.server.provider
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = provider.route(self.command, self.path, body, server.issued)
        if isinstance(response, Received):
            received = server.received = response
            outcome = received.refusal or server.outcome
            if isinstance(outcome, Objection):
                response = provider.refuse(outcome)
            else:
                response = provider.answer(received, outcome, server.issued, server.shape)
        self.send_response(response.status)
        for header in response.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.writelines(response.chunks)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


class Api(HTTPServer):
    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name, self.provider, self.issued, self.examples = name, PROVIDERS[name], Issued(), EXAMPLES[name]
        self.url = f"http://127.0.0.1:{self.server_port}{self.provider.base_path}"
        self.client, self.outcome, self.shape = CLIENTS[name](self.url), REPLY, None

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


@pytest.fixture(scope="module")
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
def api(request, loopback_only):
    with Api(request.param) as server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()
