"""Anthropic Messages."""

import re
from collections.abc import Iterator

from handoff_conformance.providers.anthropic import shapes
from handoff_conformance.providers.anthropic.reader import AnthropicReader
from handoff_conformance.providers.base import Issued, ModelReply, Objection, Received, Response, Shape
from handoff_conformance.providers.claude import models
from handoff_conformance.providers.claude.blocks import signed_thinking
from handoff_conformance.providers.decoding import Object, section
from handoff_conformance.providers.encoding import (
    argument_pieces,
    event_stream,
    json_response,
    named_event,
    pieces,
    token_counts,
)
from handoff_conformance.providers.json_api import JsonProvider
from handoff_conformance.providers.routes import SideRoute
from handoff_conformance.providers.shaping import SEARCH_QUERY, SEARCH_URL, split_text

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 413: "request_too_large"}
_STOPS = {"length": "max_tokens", "refusal": "refusal"}


class Anthropic(JsonProvider):
    name = "anthropic"
    vendor = "Anthropic"
    base_path = ""
    version = "/v1"
    default_model = "claude-sonnet-4-6"
    path = re.compile(r"/v1/messages")
    side_routes = (SideRoute("POST", "/v1/messages/count_tokens", lambda request: {"input_tokens": request.tokens}),)
    real_paths = re.compile(
        r"/v1/(agents|complete|compliance|deployment_runs|deployments|dreams|environments|files|memory_stores"
        r"|messages/batches|models|oauth|organizations|sessions|skills|tunnels|user_profiles|vaults)(/|$)"
        # Claude's own clients for Bedrock and Vertex AI, and the endpoint that copies OpenAI's
        r"|/model/.+/invoke|.*/publishers/anthropic/|/v1/chat/completions$"
    )
    hosts = re.compile(r"api\.anthropic\.com")
    reader = AnthropicReader
    shapes = shapes.ALL

    def write(self, received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Response:
        sent, written = token_counts(received, reply)
        message = {
            "id": issued.new_id("msg_01"),
            "type": "message",
            "role": "assistant",
            "model": received.model,
            "content": list(_blocks(received, reply, issued, shape)),
            "stop_reason": _STOPS[reply.stop] if reply.stop else "tool_use" if reply.calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": sent, "output_tokens": written},
        }
        return event_stream(map(named_event, _events(message))) if received.stream else json_response(message)

    def refuse(self, objection: Objection) -> Response:
        error = {"type": _ERROR_TYPES.get(objection.status, "invalid_request_error"), "message": objection.message}
        return json_response({"type": "error", "error": error, "request_id": "req_standin"}, objection.status)


def _blocks(received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Iterator[Object]:
    if thinking := signed_thinking(received, section(received.body, "thinking"), reply, issued):
        yield {"type": "thinking", "thinking": thinking[0], "signature": thinking[1]}
    if shape is shapes.SEARCH_BLOCKS:
        search_id = issued.new_id("srvtoolu_")
        page = {"type": "web_search_result", "title": "Example", "url": SEARCH_URL, "encrypted_content": "ZXhhbXBsZQ=="}
        yield {"type": "server_tool_use", "id": search_id, "name": "web_search", "input": {"query": SEARCH_QUERY}}
        yield {"type": "web_search_tool_result", "tool_use_id": search_id, "content": [page]}
    if reply.text and reply.stop != "refusal":
        for text in split_text(reply.text, issued) if shape is shapes.TEXT_PARTS else (reply.text,):
            yield {"type": "text", "text": text}
    names_caller = received.model in models.NAMES_CALLER and shape is not shapes.BARE_CALLS
    caller = {"caller": {"type": "direct"}} if names_caller else {}
    for call in reply.calls:
        yield {"type": "tool_use", "id": call.id, "name": call.name, "input": call.args, **caller}


def _events(message: Object) -> Iterator[Object]:
    usage = message["usage"]
    opening = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        blank, deltas = _split(block, is_cut=message["stop_reason"] == _STOPS["length"])
        yield {"type": "content_block_start", "index": index, "content_block": block | blank}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _split(block: Object, is_cut: bool) -> tuple[Object, list[Object]]:
    """The fields of a block that start blank, and the deltas that fill them."""
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
    if block["type"] == "web_search_tool_result":
        return {}, []
    if block["type"] in ("tool_use", "server_tool_use"):
        partial = argument_pieces(block["input"], is_cut and block["type"] == "tool_use")
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in partial]
    return {"thinking": "", "signature": ""}, [
        *({"type": "thinking_delta", "thinking": piece} for piece in pieces(block["thinking"])),
        {"type": "signature_delta", "signature": block["signature"]},
    ]
