"""OpenAI Chat Completions. It never returns reasoning."""

import re
from collections.abc import Iterator

from handoff_conformance.providers.base import Issued, Received, Reply, ReplyCall, Response
from handoff_conformance.providers.decoding import Object
from handoff_conformance.providers.encoding import (
    CREATED,
    data_event,
    event_stream,
    json_response,
    pieces,
    token_counts,
)
from handoff_conformance.providers.openai_chat.reader import ChatReader
from handoff_conformance.providers.openai_common import ROOT, OpenAIProvider


class OpenAIChat(OpenAIProvider):
    name = "openai-chat"
    default_model = "gpt-4.1"
    path = re.compile(f"{ROOT}/chat/completions")
    reader = ChatReader
    gives_reasoning = False
    takes_reasoning_back = False
    keeps_white_space = True

    def answer(self, received: Received, reply: Reply, issued: Issued) -> Response:
        head = {"id": issued.new_id("chatcmpl-"), "created": CREATED, "model": received.model}
        sent, written = token_counts(received, reply)
        usage = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
        finish = "tool_calls" if reply.calls else "stop"
        message: Object = {"role": "assistant", "content": reply.text if reply.has_text else None, "refusal": None}
        if not received.stream:
            if reply.calls:
                message["tool_calls"] = [_call(call, call.raw_args) for call in reply.calls]
            choice = _choice(finish, message=message | {"annotations": []})
            return json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})

        opening = message | {"content": message["content"] and ""}
        chunks: list[Object] = [{"choices": [_choice(None, delta=delta)]} for delta in (opening, *_deltas(reply))]
        chunks.append({"choices": [_choice(finish, delta={})]})
        options = received.body.get("stream_options")
        if isinstance(options, dict) and options.get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        events = [data_event({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
        return event_stream([*events, "data: [DONE]\n\n"])


def _choice(finish_reason: str | None, **content: Object) -> Object:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _call(call: ReplyCall, arguments: str) -> Object:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _deltas(reply: Reply) -> Iterator[Object]:
    for piece in pieces(reply.text):
        yield {"content": piece}
    for index, call in enumerate(reply.calls):
        yield {"tool_calls": [{"index": index, **_call(call, "")}]}
        for piece in pieces(call.raw_args):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
