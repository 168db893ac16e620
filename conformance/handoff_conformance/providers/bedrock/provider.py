"""Amazon Bedrock Converse. Its stream is a run of binary frames, not server-sent events."""

import re
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from handoff_conformance.providers.base import Issued, ModelReply, Objection, Received, Response, Shape
from handoff_conformance.providers.bedrock import models, shapes
from handoff_conformance.providers.bedrock.reader import BedrockReader, thinking_settings
from handoff_conformance.providers.claude.blocks import signed_thinking
from handoff_conformance.providers.claude.models import CLAUDE, TYPES_CALLS_ON_BEDROCK
from handoff_conformance.providers.decoding import Object
from handoff_conformance.providers.encoding import argument_pieces, json_response, pieces, to_json, token_counts
from handoff_conformance.providers.json_api import JsonProvider
from handoff_conformance.providers.routes import SideRoute

_ERROR_TYPES = {401: "UnrecognizedClientException", 403: "AccessDeniedException", 404: "ResourceNotFoundException"}
_STOPS = {"length": "max_tokens", "refusal": "content_filtered"}
_STRING_HEADER = 7


class Bedrock(JsonProvider):
    name = "bedrock"
    vendor = "Bedrock"
    base_path = ""
    default_model = "us.anthropic.claude-sonnet-4-6"
    path = re.compile(r"/model/(?P<model>.+)/converse(?P<stream>-stream)?")
    side_routes = (SideRoute("POST", "/model/.+/count-tokens", lambda request: {"inputTokens": request.tokens}),)
    real_paths = re.compile(
        r"/model/.+/invoke|/(async-invoke|guardrail|guardrail-checks|foundation-models|inference-profiles|openai)(/|$)"
    )
    hosts = re.compile(r"(.+\.)?bedrock-runtime(-fips)?\..+\.(amazonaws\.com(\.cn)?|api\.aws)")
    reader = BedrockReader
    shapes = shapes.ALL
    model_field = "modelId"
    takes_image_urls = False
    needs_tools_for_tool_history = True
    honours_parallel_flag = False

    def write(self, received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Response:
        content = _blocks(received, reply, issued, shape)
        sent, written = token_counts(received, reply)
        stop = {"stopReason": _STOPS[reply.stop] if reply.stop else "tool_use" if reply.calls else "end_turn"}
        metadata = {
            "usage": {"inputTokens": sent, "outputTokens": written, "totalTokens": sent + written},
            "metrics": {"latencyMs": 1},
        }
        headers = {"x-amzn-RequestId": issued.new_id("request-")}
        if not received.stream:
            output = {"message": {"role": "assistant", "content": content}}
            return json_response({"output": output, **stop, **metadata}, headers=headers)
        frames = [
            _frame("messageStart", {"role": "assistant"}),
            *(
                _frame(event, {"contentBlockIndex": index, **fields})
                for index, block in enumerate(content)
                for event, fields in _block_events(block, is_cut=reply.stop == "length")
            ),
            _frame("messageStop", stop),
            _frame("metadata", metadata),
        ]
        return Response(200, {"Content-Type": "application/vnd.amazon.eventstream", **headers}, frames)

    def refuse(self, objection: Objection) -> Response:
        headers = {"x-amzn-ErrorType": _ERROR_TYPES.get(objection.status, "ValidationException")}
        return json_response({"message": objection.message}, objection.status, headers)


def _blocks(received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> list[Object]:
    blocks: list[Object] = [{"text": reply.text}] if reply.text and reply.stop != "refusal" else []
    if reasoning := _reasoning(received, reply, issued):
        comes_last = received.model in models.REASONS_LAST and not received.stream
        blocks.insert(len(blocks) if comes_last else 0, {"reasoningContent": {"reasoningText": reasoning}})
    typed = {"type": "tool_use"} if received.model in TYPES_CALLS_ON_BEDROCK and shape is not shapes.BARE_CALLS else {}
    calls = [{"toolUseId": call.id, "name": call.name, "input": call.args, **typed} for call in reply.calls]
    return blocks + [{"toolUse": call} for call in calls]


def _reasoning(received: Received, reply: ModelReply, issued: Issued) -> Object | None:
    if received.model not in CLAUDE:
        return {"text": reply.reasoning} if reply.reasoning and received.model in models.REASONS else None
    thinking = signed_thinking(received, thinking_settings(received.body), reply, issued)
    return {"text": thinking[0], "signature": thinking[1]} if thinking else None


def _block_events(block: Object, is_cut: bool) -> Iterator[tuple[str, Object]]:
    deltas: list[Object]
    if call := block.get("toolUse"):
        yield "contentBlockStart", {"start": {"toolUse": {key: call[key] for key in call if key != "input"}}}
        deltas = [{"toolUse": {"input": piece}} for piece in argument_pieces(call["input"], is_cut)]
    elif "text" in block:
        deltas = [{"text": piece} for piece in pieces(block["text"])]
    else:
        reasoning = block["reasoningContent"]["reasoningText"]
        deltas = [{"reasoningContent": {"text": piece}} for piece in pieces(reasoning["text"])]
        if "signature" in reasoning:
            deltas.append({"reasoningContent": {"signature": reasoning["signature"]}})
    for delta in deltas:
        yield "contentBlockDelta", {"delta": delta}
    yield "contentBlockStop", {}


def _frame(event: str, fields: Any) -> bytes:
    """Two lengths and their checksum, headers, the payload, and a checksum of it all."""
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", _STRING_HEADER, len(value)) + value
        for name, value in (
            (b":event-type", event.encode()),
            (b":content-type", b"application/json"),
            (b":message-type", b"event"),
        )
    )
    payload = to_json(fields).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    return _checksummed(_checksummed(lengths) + headers + payload)


def _checksummed(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
