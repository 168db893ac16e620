"""The steps from bytes to `Received` that are the same for every API. Each API adds a `Reader` and its replies."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar
from urllib.parse import unquote

from handoff_conformance.messages.model import Call, Message, Options, Part, Prompt, Tool, content_of, parts_of
from handoff_conformance.providers.base import Issued, Objection, Provider, Received, Thought
from handoff_conformance.providers.decoding import Object, Unreadable, optional, parse_body, required

NAME_PATTERN = "^[a-zA-Z0-9_-]+$"
is_plain_name = re.compile(r"[a-zA-Z0-9_-]+").fullmatch


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


def reasoning_part(text: str) -> Part:
    return {"type": "reasoning", "text": text}


def image_part(url: str) -> Part:
    return {"type": "image", "url": url}


def inline_image(media_type: str, base64: str) -> Part:
    return image_part(f"data:{media_type};base64,{base64}")


def repeated(values: list[str]) -> list[str]:
    """The values that occur more than once."""
    if len(values) < 2 or len(set(values)) == len(values):
        return []
    return [value for value, count in Counter(values).items() if count > 1]


def result_text(value: Any) -> str:
    """A tool's result, which some APIs carry as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Reader(ABC):
    """Reads one request into the message form, and notes each rule that it breaks on the way."""

    prefix: ClassVar[str]  # of this API's rule ids

    def __init__(self, body: Object, model: str, issued: Issued | None) -> None:
        self.body = body
        self.model = model
        self.issued = issued  # None for a captured request, whose ids and signatures cannot be checked
        self.objections: list[Objection] = []
        self.system: list[str] = []
        self.messages: list[Message] = []
        self.tools: list[Tool] = []
        self.options: Options = {}
        self.stored_messages = 0

    @abstractmethod
    def read(self) -> None:
        """Fill in the attributes, or raise `Unreadable`."""

    def prompt(self) -> Prompt:
        system = "\n\n".join(filter(None, self.system))
        return {"system": system, "messages": self.messages, "tools": self.tools, "options": self.options}

    def objection(
        self, rule: str, message: str, param: str | None = None, code: str | None = None, *, refuses: bool = True
    ) -> None:
        self.objections.append(Objection(rule, message, refuses, param=param, code=code))

    def warn(self, rule: str, message: str, param: str | None = None, code: str | None = None) -> None:
        self.objection(rule, message, param, code, refuses=False)

    def each(self, name: str, entries: Iterable[Object], read: Callable[[int, Object], None]) -> None:
        """Read an array's entries, so that an error says which one it was."""
        for index, entry in enumerate(entries):
            try:
                read(index, entry)
            except Unreadable as error:
                raise Unreadable(f"{name}[{index}]: {error}") from None

    def add_system(self, content: str | list[Part]) -> None:
        if self.messages:
            self.messages.append({"role": "system", "content": content})
        else:
            self.system += [part["text"] for part in parts_of(content) if part["type"] == "text"]

    def add_message(self, role: str, parts: list[Part], calls: list[Call]) -> None:
        if role == "system":
            self.add_system(content_of(parts))
        elif calls:
            self.messages.append({"role": "assistant", "content": content_of(parts), "calls": calls})
        else:
            self.messages.append({"role": "user" if role == "user" else "assistant", "content": content_of(parts)})

    def add_result(self, call_id: str, content: str | list[Part]) -> None:
        self.messages.append({"role": "tool", "content": content, "call_id": call_id})

    def add_tool(self, name: str, description: str, schema: Object) -> None:
        parameters = _without_dialect(schema)
        self.tools.append(
            {"name": name, "description": description, "parameters": parameters or {"type": "object", "properties": {}}}
        )

    def set_output_schema(self, schema: Object) -> None:
        if schema:
            self.options["output_schema"] = _without_dialect(schema)

    def thought(self, signature: str) -> Thought | None:
        return self.issued.thoughts.get(signature) if self.issued else None

    def check_reused_call_ids(self) -> None:
        seen: set[str] = set()
        for message in self.messages:
            if "calls" in message:
                ids = [call["id"] for call in message["calls"]]
                if not seen.isdisjoint(ids):
                    reused = ", ".join(sorted(seen.intersection(ids)))
                    self.warn(
                        f"{self.prefix}-call-id-reused", f"A call id from an earlier turn is used again: {reused}"
                    )
                seen.update(ids)


class JsonProvider(Provider):
    """An API that takes one JSON object. The model and streaming are set in the path or else in the body."""

    path: ClassVar[re.Pattern[str]]  # may have the groups `model` and `stream`
    reader: ClassVar[type[Reader]]

    def receive(self, path: str, body: bytes, issued: Issued) -> Received:
        received = Received(model="", stream=False, body=None, prompt=None, objections=[])
        route = self.path.fullmatch(path.partition("?")[0])
        if not route:
            received.objections.append(Objection(f"{self.reader.prefix}-path", f"Unknown URL: POST {path}", status=404))
            return received
        with self._noting_unreadable(received):
            received.body = parse_body(body)
            request = _request(received.body)
            if "model" in route.re.groupindex:
                received.model, received.stream = unquote(route["model"]), bool(route["stream"])
            else:
                received.model, received.stream = required(request, "model", str), optional(request, "stream", False)
            self._read(received, issued)
        return received

    def lint(self, body: Any, model: str | None) -> list[Objection]:
        received = Received(model="", stream=False, body=body, prompt=None, objections=[])
        with self._noting_unreadable(received):
            received.model = optional(_request(body), self.model_field, "") if model is None else model
            self._read(received, None)
        return received.objections

    def _read(self, received: Received, issued: Issued | None) -> None:
        reader = self.reader(_request(received.body), received.model, issued)
        received.objections = reader.objections  # those found before an unreadable part still count
        reader.read()
        reader.check_reused_call_ids()
        received.stored_messages = reader.stored_messages
        received.prompt, received.objections = reader.prompt(), list(dict.fromkeys(reader.objections))

    @contextmanager
    def _noting_unreadable(self, received: Received) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            received.objections.append(Objection(f"{self.reader.prefix}-unreadable", f"Invalid request: {error}"))


def _request(body: Any) -> Object:
    if not isinstance(body, dict):
        raise Unreadable("the body must be a JSON object")
    return body


def _without_dialect(schema: Object) -> Object:
    return {key: value for key, value in schema.items() if key != "$schema"}
