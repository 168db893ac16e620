"""OpenAI Responses. The server stores its output items, so later requests can refer to them by id."""

import re
from collections.abc import Iterator

from handoff_conformance.providers.base import Issued, ModelReply, Received, Response, Shape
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
from handoff_conformance.providers.openai_responses.calls import CALL_EVENTS, ItemEvents, call_item
from handoff_conformance.providers.openai_responses.reader import ResponsesReader
from handoff_conformance.providers.openai_responses.store import conversation_id, items_of, remember
from handoff_conformance.providers.openai_responses.tools import offered_tools, search_items
from handoff_conformance.providers.routes import SideRequest, SideRoute
from handoff_conformance.providers.shaping import SEARCH_QUERY, split_text

_DEFAULT_SETTINGS: Object = {
    "background": False,
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "store": True,
    "temperature": 1.0,
    "tool_choice": "auto",
    "tools": [],
    "top_p": 1.0,
    "truncation": "disabled",
    "user": None,
}


def _input_tokens(request: SideRequest) -> Object:
    return {"object": "response.input_tokens", "input_tokens": request.tokens}


class OpenAIResponses(OpenAIProvider):
    name = "openai-responses"
    default_model = "gpt-5.5"
    path = re.compile(f"{ROOT}/responses")
    side_routes = (SideRoute("POST", f"{ROOT}/responses/input_tokens", _input_tokens), *conversations.ROUTES)
    reader = ResponsesReader
    shapes = shapes.ALL

    def write(self, received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Response:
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
            **_settings(received),
            "usage": {
                "input_tokens": sent,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": sent + written,
            },
        }
        if reply.stop == "length":
            response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        if conversation := conversation_id(body):
            response["conversation"] = {"id": conversation}
        remember(body, response, issued)
        if not received.stream:
            return json_response(response)
        return event_stream(
            named_event({"type": f"response.{kind}", "sequence_number": number, **fields})
            for number, (kind, fields) in enumerate(_events(response))
        )


def _settings(received: Received) -> Object:
    """A response repeats the request's settings, with the defaults filled in."""
    body = received.body
    effort = "medium" if received.model in models.REASONS else None
    return {
        **{key: default if body.get(key) is None else body[key] for key, default in _DEFAULT_SETTINGS.items()},
        "reasoning": {"effort": effort, "summary": None} | _without_nulls(section(body, "reasoning")),
        "text": {"format": {"type": "text"}, "verbosity": "medium"} | _without_nulls(section(body, "text")),
    }


def _without_nulls(holder: Object) -> Object:
    return {key: value for key, value in holder.items() if value is not None}


def _output(received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Iterator[Object]:
    settings = _settings(received)["reasoning"]
    if reply.reasoning and settings["effort"] not in (None, "none"):
        shown = bool(settings["summary"])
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
    inherited, own = items_of(received.body, issued)
    offered = {each.name: each for each in offered_tools(received.body, inherited + own)}
    called = [offered[call.name] for call in reply.calls if call.name in offered]
    yield from search_items(received.body, called, issued)
    namespaces = {each.name: each.called_namespace for each in called}
    calls = [call_item(call, namespaces.get(call.name), issued) for call in reply.calls]
    if reply.stop == "length":
        (calls or message)[-1]["status"] = "incomplete"
    yield from calls + message if shape is shapes.TEXT_AFTER_CALLS else message + calls


def _message(received: Received, reply: ModelReply, issued: Issued, shape: Shape | None) -> Object:
    texts = split_text(reply.text, issued) if shape is shapes.TEXT_PARTS else (reply.text,)
    message: Object = {
        "type": "message",
        "id": issued.new_id("msg_"),
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []} for text in texts],
    }
    if reply.stop == "refusal":
        message["content"] = [{"type": "refusal", "refusal": reply.text}]
    if received.model in models.GIVES_PHASE and shape is not shapes.NO_PHASE:
        message["phase"] = "commentary" if reply.calls else "final_answer"
    return message


def _events(response: Object) -> Iterator[tuple[str, Object]]:
    started: Object = response | {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    yield "created", {"response": started}
    yield "in_progress", {"response": started}
    for index, item in enumerate(response["output"]):
        opened, events = _ITEM_EVENTS[item["type"]](item)
        yield "output_item.added", {"output_index": index, "item": opened}
        for kind, fields in events:
            yield kind, {"item_id": item["id"], "output_index": index, **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _reasoning_events(item: Object) -> ItemEvents:
    events: list[tuple[str, Object]] = []
    for part in item["summary"]:
        events += _part_events("reasoning_summary_part", "reasoning_summary_text", part, {"summary_index": 0})
    return {"type": "reasoning", "id": item["id"], "summary": []}, events


def _message_events(item: Object) -> ItemEvents:
    events: list[tuple[str, Object]] = []
    for index, part in enumerate(item["content"]):
        extra: Object = {"logprobs": []} if "logprobs" in part else {}
        events += _part_events("content_part", part["type"], part, {"content_index": index}, **extra)
    return item | {"status": "in_progress", "content": []}, events


def _part_events(part_kind: str, text_kind: str, part: Object, at: Object, **extra: object) -> list[tuple[str, Object]]:
    key = "refusal" if "refusal" in part else "text"
    return [
        (f"{part_kind}.added", {**at, "part": part | {key: ""}}),
        *((f"{text_kind}.delta", {**at, "delta": piece, **extra}) for piece in pieces(part[key])),
        (f"{text_kind}.done", {**at, key: part[key], **extra}),
        (f"{part_kind}.done", {**at, "part": part}),
    ]


def _search_events(item: Object) -> ItemEvents:
    stages = ("in_progress", "searching", "completed")
    return item | {"status": "in_progress"}, [(f"web_search_call.{stage}", {}) for stage in stages]


def _whole_item(item: Object) -> ItemEvents:
    return item | {"status": "in_progress"}, []


_ITEM_EVENTS = {
    "web_search_call": _search_events,
    "tool_search_call": _whole_item,
    "tool_search_output": _whole_item,
    "reasoning": _reasoning_events,
    "message": _message_events,
    **CALL_EVENTS,
}
