"""OpenAI Chat Completions. It never returns reasoning."""

import re
from collections.abc import Iterator
from dataclasses import replace

from handoff_conformance.providers.base import Issued, ModelReply, Received, ReplyCall, Response, Shape
from handoff_conformance.providers.decoding import Object
from handoff_conformance.providers.encoding import (
    CREATED,
    data_event,
    event_stream,
    json_response,
    pieces,
    token_counts,
)
from handoff_conformance.providers.openai_chat import shapes
from handoff_conformance.providers.openai_chat.reader import ChatReader
from handoff_conformance.providers.openai_common import ROOT, OpenAIProvider

_FILTER_CHUNK: Object = {
    "id": "",
    "object": "",
    "created": 0,
    "model": "",
    "choices": [],
    "prompt_filter_results": [{"prompt_index": 0, "content_filter_results": {}}],
}


class OpenAIChat(OpenAIProvider):
    name = "openai-chat"
    default_model = "gpt-4.1"
    path = re.compile(f"{ROOT}/chat/completions")
    reader = ChatReader
    shapes = shapes.ALL
    takes_reasoning_back = False
    keeps_white_space = True

    def write(self, received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Response:
        head = {"id": issued.new_id("chatcmpl-"), "created": CREATED, "model": received.model}
        sent, written = token_counts(received, reply)
        usage = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
        if shape is shapes.EMPTY_CONTENT:
            reply = replace(reply, empty_text=True)
        elif shape is shapes.NO_CALL_IDS:
            issued.omitted_call_ids = True
            reply = replace(reply, calls=tuple(replace(call, id="") for call in reply.calls))
        finish = "length" if reply.stop == "length" else "tool_calls" if reply.calls else "stop"
        if not received.stream:
            choice = _choice(finish, message=_message(reply))
            return json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})

        chunks: list[Object] = [{"choices": [_choice(None, delta=delta)]} for delta in _deltas(reply, shape)]
        chunks.append({"choices": [_choice(finish, delta={})]})
        options = received.body.get("stream_options")
        if shape is shapes.USAGE_CHUNK or (isinstance(options, dict) and options.get("include_usage")):
            chunks.append({"choices": [], "usage": usage})
        if shape is shapes.FILTER_CHUNK:
            chunks.insert(0, _FILTER_CHUNK)
        events = [data_event({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
        return event_stream([*events, "data: [DONE]\n\n"])


def _message(reply: ModelReply) -> Object:
    if reply.stop == "refusal":
        return {"role": "assistant", "content": None, "refusal": reply.text, "annotations": []}
    content = reply.text if reply.has_text else None
    calls = {"tool_calls": [_call(call, call.raw_args) for call in reply.calls]} if reply.calls else {}
    return {"role": "assistant", "content": content, "refusal": None, **calls, "annotations": []}


def _choice(finish_reason: str | None, **content: Object) -> Object:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _call(call: ReplyCall, arguments: str) -> Object:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _deltas(reply: ModelReply, shape: Shape | None) -> list[Object]:
    if reply.stop == "refusal":
        return [{"role": "assistant", "content": None, "refusal": ""}, *({"refusal": p} for p in pieces(reply.text))]
    opening: Object = {"role": "assistant", "content": "" if reply.has_text else None, "refusal": None}
    texts: list[Object] = [{"content": piece} for piece in pieces(reply.text)]
    calls = list(_call_deltas(reply, whole=shape is shapes.WHOLE_CALLS))
    if shape is shapes.TEXT_AFTER_CALLS:
        return [opening | calls[0], *calls[1:], *texts]
    if texts or not calls or shape is shapes.ROLE_ALONE:
        return [opening, *texts, *calls]
    return [opening | calls[0], *calls[1:]]


def _call_deltas(reply: ModelReply, *, whole: bool) -> Iterator[Object]:
    if whole:
        yield {"tool_calls": [{"index": index, **_call(call, call.raw_args)} for index, call in enumerate(reply.calls)]}
        return
    for index, call in enumerate(reply.calls):
        yield {"tool_calls": [{"index": index, **_call(call, "")}]}
        for piece in pieces(call.raw_args):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
