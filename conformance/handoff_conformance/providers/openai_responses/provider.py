"""OpenAI Responses. The server keeps what it gives out, so later requests can refer to it by id."""

import re
from collections.abc import Iterator

from handoff_conformance.providers.base import Issued, Received, Reply, ReplyCall, Response, Shape
from handoff_conformance.providers.decoding import Object, section
from handoff_conformance.providers.encoding import (
    CREATED,
    event_stream,
    json_response,
    named_event,
    pieces,
    token_counts,
)
from handoff_conformance.providers.openai_common import ROOT, OpenAIProvider
from handoff_conformance.providers.openai_responses import conversations, models, shapes
from handoff_conformance.providers.openai_responses.reader import ResponsesReader
from handoff_conformance.providers.openai_responses.store import conversation_id, remember
from handoff_conformance.providers.routes import SideRequest, SideRoute
from handoff_conformance.providers.shaping import SEARCH_QUERY, split_text


def _input_tokens(request: SideRequest) -> Object:
    return {"object": "response.input_tokens", "input_tokens": request.tokens}


class OpenAIResponses(OpenAIProvider):
    name = "openai-responses"
    default_model = "gpt-5.5"
    path = re.compile(f"{ROOT}/responses")
    side_routes = (SideRoute("POST", f"{ROOT}/responses/input_tokens", _input_tokens), *conversations.ROUTES)
    reader = ResponsesReader
    shapes = shapes.ALL

    def write(self, received: Received, reply: Reply, issued: Issued, shape: Shape | None) -> Response:
        body = received.body
        sent, written = token_counts(received, reply)
        response = {
            "id": issued.new_id("resp_"),
            "object": "response",
            "created_at": CREATED,
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": received.model,
            "output": list(_output(received, reply, issued, shape)),
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "previous_response_id": body.get("previous_response_id"),
            "store": body.get("store") is not False,
            "text": {"format": {"type": "text"}},
            "tool_choice": body.get("tool_choice") or "auto",
            "tools": body.get("tools") or [],
            "usage": {
                "input_tokens": sent,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": sent + written,
            },
        }
        if conversation := conversation_id(body):
            response["conversation"] = {"id": conversation}
        remember(body, response, issued)
        if not received.stream:
            return json_response(response)
        return event_stream(
            named_event({"type": f"response.{kind}", "sequence_number": number, **fields})
            for number, (kind, fields) in enumerate(_events(response))
        )


def _output(received: Received, reply: Reply, issued: Issued, shape: Shape | None) -> Iterator[Object]:
    settings = section(received.body, "reasoning")
    reasons = settings["effort"] != "none" if settings.get("effort") else received.model in models.REASONS
    if reply.reasoning and reasons:
        shown = bool(settings.get("summary"))
        yield {
            "type": "reasoning",
            "id": issued.new_id("rs_"),
            "summary": [{"type": "summary_text", "text": reply.reasoning}] if shown else [],
            "encrypted_content": issued.sign("openai", reply.reasoning, shown=shown),
        }
    if shape is shapes.SEARCH_BLOCKS:
        action = {"type": "search", "query": SEARCH_QUERY}
        yield {"type": "web_search_call", "id": issued.new_id("ws_"), "status": "completed", "action": action}
    message = [_message(received, reply, issued, shape)] if reply.has_text else []
    calls = [_call(call, issued) for call in reply.calls]
    yield from calls + message if shape is shapes.TEXT_AFTER_CALLS else message + calls


def _message(received: Received, reply: Reply, issued: Issued, shape: Shape | None) -> Object:
    texts = split_text(reply.text, issued) if shape is shapes.TEXT_PARTS else (reply.text,)
    message: Object = {
        "type": "message",
        "id": issued.new_id("msg_"),
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []} for text in texts],
    }
    if received.model in models.GIVES_PHASE and shape is not shapes.NO_PHASE:
        message["phase"] = "commentary" if reply.calls else "final_answer"
    return message


def _call(call: ReplyCall, issued: Issued) -> Object:
    return {
        "type": "function_call",
        "id": issued.new_id("fc_"),
        "call_id": call.id,
        "name": call.name,
        "arguments": call.raw_args or "{}",  # only Chat Completions is known to send ""
        "status": "completed",
    }


def _events(response: Object) -> Iterator[tuple[str, Object]]:
    started: Object = response | {"status": "in_progress", "output": [], "usage": None}
    yield "created", {"response": started}
    yield "in_progress", {"response": started}
    for index, item in enumerate(response["output"]):
        opened, events = _ITEM_EVENTS[item["type"]](item)
        yield "output_item.added", {"output_index": index, "item": opened}
        for kind, fields in events:
            yield kind, {"item_id": item["id"], "output_index": index, **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}


# Each gives the item as it is first announced, and the events that fill it.
ItemEvents = tuple[Object, list[tuple[str, Object]]]


def _reasoning_events(item: Object) -> ItemEvents:
    events: list[tuple[str, Object]] = []
    for part in item["summary"]:
        events += _part_events("reasoning_summary_part", "reasoning_summary_text", part, {"summary_index": 0})
    return {"type": "reasoning", "id": item["id"], "summary": []}, events


def _message_events(item: Object) -> ItemEvents:
    events: list[tuple[str, Object]] = []
    for index, part in enumerate(item["content"]):
        events += _part_events("content_part", "output_text", part, {"content_index": index}, logprobs=[])
    return item | {"status": "in_progress", "content": []}, events


def _part_events(part_kind: str, text_kind: str, part: Object, at: Object, **extra: object) -> list[tuple[str, Object]]:
    return [
        (f"{part_kind}.added", {**at, "part": part | {"text": ""}}),
        *((f"{text_kind}.delta", {**at, "delta": piece, **extra}) for piece in pieces(part["text"])),
        (f"{text_kind}.done", {**at, "text": part["text"], **extra}),
        (f"{part_kind}.done", {**at, "part": part}),
    ]


def _call_events(item: Object) -> ItemEvents:
    return item | {"status": "in_progress", "arguments": ""}, [
        *(("function_call_arguments.delta", {"delta": piece}) for piece in pieces(item["arguments"])),
        ("function_call_arguments.done", {"name": item["name"], "arguments": item["arguments"]}),
    ]


def _search_events(item: Object) -> ItemEvents:
    stages = ("in_progress", "searching", "completed")
    return item | {"status": "in_progress"}, [(f"web_search_call.{stage}", {}) for stage in stages]


_ITEM_EVENTS = {
    "web_search_call": _search_events,
    "reasoning": _reasoning_events,
    "message": _message_events,
    "function_call": _call_events,
}
