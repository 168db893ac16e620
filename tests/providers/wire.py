"""Sends request bodies to the providers, without a server."""

import json
from dataclasses import dataclass
from urllib.parse import quote

from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, ModelReply, ReplyCall

PNG = "iVBORw0KGgo+/w=="
PNG_URL = f"data:image/png;base64,{PNG}"
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
STRICT = SCHEMA | {"additionalProperties": False}
# Each breaks strict mode in one place.
LOOSE = [
    SCHEMA,
    STRICT | {"required": []},
    STRICT | {"properties": {"id": {"anyOf": [{"type": "array", "items": SCHEMA}]}}},
    STRICT | {"$defs": {"order": SCHEMA | {"type": ["object", "null"]}}},
]
REPLY = ModelReply(
    text="Checking.",
    reasoning="The order comes first.",
    calls=(ReplyCall("c1", "find", {"id": "A7"}, '{"id": "A7"}'), ReplyCall("c2", "transfer", {}, "{}")),
)

# One for all the examples, so that one provider can be sent what another has issued.
ISSUED = Issued()


@dataclass
class Example:
    """A request that breaks one rule, and the nearest one that breaks none."""

    rule: str
    bad: dict
    good: dict
    warns: bool = False
    also: tuple[str, ...] = ()  # rules that `bad` cannot help breaking too
    needs_memory: bool = False


def path_for(name, model, stream=False):
    vertex = model.startswith("projects/")
    return {
        "openai-chat": "/v1/chat/completions",
        "openai-responses": "/v1/responses",
        "anthropic": "/v1/messages",
        "bedrock": f"/model/{quote(model, safe='')}/converse{'-stream' if stream else ''}",
        "gemini": f"/v1/{'' if vertex else 'models/'}{model}:"
        + ("streamGenerateContent?alt=sse" if stream else "generateContent"),
    }[name]


def send(name, body, issued=ISSUED, disputed=frozenset()):
    """Bodies name their model under `model`, also for the APIs that take it from the path."""
    path = path_for(name, body["model"])
    if name in ("bedrock", "gemini"):
        body = {key: value for key, value in body.items() if key != "model"}
    return PROVIDERS[name].route("POST", path, json.dumps(body).encode(), issued, disputed)


def answer(name, body, reply=REPLY, issued=ISSUED, shape=None):
    received = send(name, body, issued)
    assert not received.objections
    return json.loads(PROVIDERS[name].answer(received, reply, issued, shape).chunks[0])


def side(name, method, path, body=None, issued=ISSUED):
    sent = b"" if body is None else json.dumps(body).encode()
    return json.loads(PROVIDERS[name].route(method, path, sent, issued).chunks[0])


def without(holder, *keys):
    return {key: value for key, value in holder.items() if key not in keys}
