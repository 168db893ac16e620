"""What the five APIs' replies have in common: JSON bodies, server-sent events and text cut into pieces."""

import json
from collections.abc import Iterable
from typing import Any

from handoff_conformance.providers.base import ModelReply, Received, Response

CREATED = 1_767_225_600  # a fixed time, so that replies are the same from run to run

# ASCII only: a lone surrogate has no UTF-8 form.
to_json = json.JSONEncoder(separators=(",", ":")).encode


def json_response(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(status, {"Content-Type": "application/json", **(headers or {})}, [to_json(body).encode()])


def data_event(data: Any) -> str:
    return f"data: {to_json(data)}\n\n"


def named_event(data: dict[str, Any]) -> str:
    return f"event: {data['type']}\n{data_event(data)}"


def event_stream(events: Iterable[str]) -> Response:
    return Response(200, {"Content-Type": "text/event-stream; charset=utf-8"}, [event.encode() for event in events])


def pieces(text: str) -> list[str]:
    """Up to three pieces: enough to detect a client that keeps only the first or the last."""
    size = max(1, -(-len(text) // 3))
    return [text[start : start + size] for start in range(0, len(text), size)]


def argument_pieces(args: dict[str, Any], is_cut: bool = False) -> list[str]:
    """Claude streams an empty piece first, and no other if there are no arguments. A cut call is never closed."""
    return ["", *pieces(to_json(args)[: -1 if is_cut else None])] if args else [""]


def token_counts(received: Received, reply: ModelReply) -> tuple[int, int]:
    """Plausible input and output counts. Clients require them, and no check reads them."""
    messages = len(received.prompt["messages"]) if received.prompt else 0
    return 10 + 20 * messages, 1 + len(reply.text + reply.reasoning) // 4 + 10 * len(reply.calls)
