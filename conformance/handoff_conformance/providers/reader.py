"""What the readers of all APIs share: building the message form, and noting broken rules."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from handoff_conformance.messages.model import Call, Message, Options, Part, Prompt, Tool, content_of, parts_of
from handoff_conformance.providers.base import Issued, Objection, Thought
from handoff_conformance.providers.decoding import Object, Unreadable
from handoff_conformance.providers.unshaping import as_scripted

NAME_PATTERN = "^[a-zA-Z0-9_-]+$"
is_plain_name = re.compile(r"[a-zA-Z0-9_-]+").fullmatch


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def or_no_parameters(schema: Object) -> Object:
    """For the APIs on which a function without parameters needs no schema."""
    return _without_dialect(schema) or {"type": "object", "properties": {}}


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
    """Reads one request into the message form, and records each rule that the request breaks."""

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
        messages = as_scripted(self.messages, self.issued) if self.issued else self.messages
        return {"system": system, "messages": messages, "tools": self.tools, "options": self.options}

    def objection(
        self, rule: str, message: str, param: str | None = None, code: str | None = None, *, refuses: bool = True
    ) -> None:
        self.objections.append(Objection(rule, message, refuses, param=param, code=code))

    def warn(self, rule: str, message: str, param: str | None = None, code: str | None = None) -> None:
        self.objection(rule, message, param, code, refuses=False)

    def each(self, name: str, entries: Iterable[Object], read: Callable[[int, Object], None]) -> None:
        """Read an array's entries, and put the entry's index in any error."""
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
        self.tools.append({"name": name, "description": description, "parameters": _without_dialect(schema)})

    def set_output_schema(self, schema: Object) -> None:
        if schema:
            self.options["output_schema"] = _without_dialect(schema)

    def thought(self, signature: str) -> Thought | None:
        return self.issued.thoughts.get(signature) if self.issued else None


def _without_dialect(schema: Object) -> Object:
    return {key: value for key, value in schema.items() if key != "$schema"}
