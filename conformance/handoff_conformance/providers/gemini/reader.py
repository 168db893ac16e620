"""Reads and checks a Gemini generateContent request."""

import re
from base64 import b64encode
from collections import defaultdict, deque
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby, pairwise
from typing import Any

from handoff_conformance.messages.model import Call, Part
from handoff_conformance.providers.decoding import Object, Unreadable, objects, optional, required, section
from handoff_conformance.providers.gemini import fields as known
from handoff_conformance.providers.gemini import models
from handoff_conformance.providers.reader import (
    Reader,
    image_part,
    inline_image,
    or_no_parameters,
    reasoning_part,
    repeated,
    result_text,
    text_part,
)

_TOOL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
_STANDARD_BASE64 = str.maketrans("-_", "+/")  # the Python client sends bytes in the URL-safe alphabet
_RESULT_WRAPPERS = ("output", "result", "error", "content", "return_value")
_OBJECT_TYPE_NUMBER = 6  # the older Vertex AI client sends enums as numbers
_PREFILL = "Requests ending with a model turn are not supported."


def _standard(base64: str) -> str:
    return base64.translate(_STANDARD_BASE64) + "=" * (-len(base64) % 4)


_BYPASSES = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
_BYPASS_SIGNATURES = {form for text in _BYPASSES for form in (_standard(text), b64encode(text.encode()).decode())}
# SHA-256 of the genuine signature that @langchain/google-genai puts on every unsigned call.
_LANGCHAIN_SIGNATURE = "95961e890e24085525fd6971146dd82dc41b406e594bb3f048b599dfe3f44eeb"


@dataclass(slots=True)
class ContentSummary:
    """What the ordering rules need to know of one content."""

    from_model: bool
    calls: int = 0
    responses: int = 0
    others: int = 0
    unsigned_call: str = ""  # the name of its first call, if that has no signature
    bad_signature: bool = False


class GeminiReader(Reader):
    prefix = "GE"

    def read(self) -> None:
        self.vertex = "publishers/" in self.model or self.model.startswith("projects/")
        self.summaries: list[ContentSummary] = []
        self.sent_ids: set[str] = set()  # of the latest calls
        self.open_calls: dict[str, deque[str]] = {}  # the ids of the calls without a response, by name
        request = self.fields(self.body, known.REQUEST, "the request")
        for part in _repeated(self.fields(section(request, "systemInstruction"), known.CONTENT, "system"), "parts"):
            self.add_system(optional(self.fields(part, known.PART, "system"), "text", ""))
        if not (contents := _repeated(request, "contents")):
            raise Unreadable("'contents' is required")
        self.each("contents", contents, self.read_content)
        self.each("tools", _repeated(request, "tools"), self.read_tool)
        for name in repeated([tool["name"] for tool in self.tools]):
            self.objection("GE-tool-name-dup", f"Duplicate function declaration found: {name}")
        self.read_config(request)
        self.check_order()
        self.check_signatures()
        self.check_ending()

    def fields(self, holder: Object, names: frozenset[str], where: str) -> Object:
        """The object with its known keys in camel case."""
        if holder.keys() <= names:
            return holder
        for key in holder:
            if known.camel_case(key) not in names:
                message = f"Invalid JSON payload received. Unknown name \"{key}\" at '{where}': Cannot find field."
                self.objection("GE-unknown-field", message)
        return known.in_camel_case(holder)

    def read_content(self, index: int, wire: Object) -> None:
        where = f"contents[{index}]"
        content = self.fields(wire, known.CONTENT, where)
        role = optional(content, "role", "").lower() or "user"
        if role not in ("user", "model") and (role != "function" or self.model in models.NO_FUNCTION_ROLE):
            message = f"Role '{role}' is not supported. Please use a valid role: user, model."
            # Some of Google's own examples give function responses the role `tool`.
            self.objection("GE-role", message, refuses=role == "function" or (self.vertex and role != "tool"))
        self.role = {"model": "assistant", "assistant": "assistant", "system": "system"}.get(role, "user")
        self.summary = ContentSummary(from_model=self.role == "assistant")
        self.summaries.append(self.summary)
        self.parts: list[Part] = []
        self.calls: list[Call] = []
        self.signed_text = ""
        if not (parts := _repeated(content, "parts")):
            self.objection(
                "GE-parts-empty", f"* GenerateContentRequest.{where}.parts: contents.parts must not be empty."
            )
        for position, part in enumerate(parts):
            self.read_part(index, position, part)
        if self.summary.from_model:
            self.parts = _joined(self.parts)
        if self.signed_text and all(part["type"] != "reasoning" for part in self.parts):
            self.parts.insert(0, reasoning_part(self.signed_text))
        if self.parts or self.calls or not self.summary.responses:
            self.add_message(self.role, self.parts, self.calls)
        if self.model in models.NEEDS_SIGNATURES and repeated([call["id"] for call in self.calls]):
            self.objection("GE-call-id-dup", "Request contains an invalid argument.")

    def read_part(self, index: int, position: int, wire: Object) -> None:
        where = f"contents[{index}].parts[{position}]"
        part = self.fields(wire, known.PART, where)
        if signature := optional(part, "thoughtSignature", ""):
            self.read_signature(_standard(signature))
        if part.get("functionCall") is not None:
            call = self.fields(section(part, "functionCall"), known.CALL, where)
            self.read_call(call, f"call@{index}.{position}", signed=bool(signature))
            return
        if part.get("functionResponse") is not None:
            response = self.fields(section(part, "functionResponse"), known.RESPONSE, where)
            self.read_response(where, response, f"result@{index}.{position}")
            return
        self.summary.others += 1
        if part.get("text") is not None:
            text = required(part, "text", str)
            self.parts.append(reasoning_part(text) if part.get("thought") else text_part(text))
        elif media := section(part, "inlineData") or section(part, "fileData"):
            media = self.fields(media, known.MEDIA, where)
            if (kind := optional(media, "mimeType", "image/")).startswith("image/"):
                uri = optional(media, "fileUri", "")
                self.parts.append(
                    image_part(uri) if uri else inline_image(kind, _standard(required(media, "data", str)))
                )
        elif not signature and all(part.get(key) is None for key in (*known.PART_DATA, "videoMetadata")):
            message = "data: required oneof field 'data' must have one initialized field"
            self.objection("GE-part-no-data", f"* GenerateContentRequest.{where}.{message}")

    def read_signature(self, signature: str) -> None:
        if thought := self.thought(signature):
            self.signed_text += thought.text
            self.summary.bad_signature |= thought.signer != "gemini"
        elif self.issued and signature not in _BYPASS_SIGNATURES:
            self.summary.bad_signature |= sha256(signature.encode(errors="replace")).hexdigest() != _LANGCHAIN_SIGNATURE

    def read_call(self, call: Object, fallback_id: str, *, signed: bool) -> None:
        name, sent_id = required(call, "name", str), optional(call, "id", "")
        if not self.summary.calls:
            if not any(summary.calls for summary in self.summaries[-2:-1]):  # calls in a row are answered together
                self.sent_ids, self.open_calls = set(), defaultdict(deque)
            self.summary.unsigned_call = "" if signed else name
        self.summary.calls += 1
        if sent_id:
            self.sent_ids.add(sent_id)
        self.open_calls[name].append(sent_id or fallback_id)
        self.calls.append({"id": sent_id or fallback_id, "name": name, "args": section(call, "args")})

    def read_response(self, where: str, response: Object, fallback_id: str) -> None:
        name, value, call_id = optional(response, "name", ""), response.get("response"), optional(response, "id", "")
        if not name or not isinstance(value, dict | None):
            message = "a function response needs a name, and a response that is an object"
            self.objection("GE-response-shape", f"* GenerateContentRequest.{where}.function_response: {message}")
        if not (call_id and self.sent_ids) and (waiting := self.open_calls.get(name)):
            call_id = waiting.popleft()
        if self.parts:
            self.add_message(self.role, self.parts, [])
            self.parts = []
        self.summary.responses += 1
        self.add_result(call_id or fallback_id, _unwrapped(name, value))

    def read_tool(self, index: int, wire: Object) -> None:
        tool = self.fields(wire, known.TOOL, f"tools[{index}]")
        if all(value is None or value == [] for value in tool.values()):
            message = "tool_type: required one_of 'tool_type' must have one initialized field"
            self.objection("GE-tool-empty", f"* GenerateContentRequest.tools[{index}].{message}")
        for position, entry in enumerate(_repeated(tool, "functionDeclarations")):
            where = f"tools[{index}].function_declarations[{position}]"
            declaration = self.fields(entry, known.DECLARATION, where)
            if not _TOOL_NAME.fullmatch(name := optional(declaration, "name", "")):
                message = "Invalid function name. Must start with a letter or an underscore."
                self.objection("GE-tool-name", f"* GenerateContentRequest.{where}.name: {message}")
            schema = self.read_schema(section(declaration, "parameters"), f"{where}.parameters")
            if self.model and not self.vertex and _has_additional_properties(schema):
                message = f"Unknown name \"additionalProperties\" at '{where}.parameters': Cannot find field."
                self.objection("GE-additional-properties", f"Invalid JSON payload received. {message}")
            if self.vertex and schema and schema.get("type") not in ("object", _OBJECT_TYPE_NUMBER):
                message = f"`{name}` functionDeclaration parameters schema should be of type OBJECT."
                self.objection("GE-tool-schema", f"Unable to submit request because {message}")
            schema = or_no_parameters(schema or section(declaration, "parametersJsonSchema"))
            self.add_tool(name, optional(declaration, "description", ""), schema)

    def read_schema(self, wire: Object, where: str) -> Object:
        """Gemini's own schema dialect, as JSON Schema."""
        schema = {key: value for key, value in self.fields(wire, known.SCHEMA, where).items() if value is not None}
        schema.pop("propertyOrdering", None)
        if isinstance(schema.get("type"), str):
            schema["type"] = schema["type"].lower()
        if isinstance(schema.get("items"), dict):
            schema["items"] = self.read_schema(schema["items"], f"{where}.items")
        if "anyOf" in schema:
            schema["anyOf"] = [self.read_schema(option, f"{where}.any_of") for option in objects(schema, "anyOf")]
        if properties := section(schema, "properties"):
            schema["properties"] = {
                name: self.read_schema(section(properties, name), f"{where}.properties.{name}") for name in properties
            }
        return schema

    def read_config(self, request: Object) -> None:
        generation = self.fields(section(request, "generationConfig"), known.GENERATION_CONFIG, "generation_config")
        self.fields(section(generation, "thinkingConfig"), known.THINKING_CONFIG, "generation_config.thinking_config")
        self.read_output_schema(generation)
        wants_json = generation.get("responseMimeType") == "application/json"
        if wants_json and self.tools and not self.vertex and self.model in models.NO_JSON_WITH_FUNCTIONS:
            message = "Function calling with a response mime type: 'application/json' is unsupported"
            self.objection("GE-json-with-functions", message)
        config = self.fields(section(request, "toolConfig"), known.TOOL_CONFIG, "tool_config")
        calling = self.fields(section(config, "functionCallingConfig"), known.CALLING_CONFIG, "tool_config")
        mode, allowed = str(calling.get("mode") or "").upper(), calling.get("allowedFunctionNames")
        if mode == "NONE":
            self.options["tool_choice"] = "none"
        elif mode == "ANY":
            self.options["tool_choice"] = (
                str(allowed[0]) if isinstance(allowed, list) and len(allowed) == 1 else "required"
            )

    def read_output_schema(self, generation: Object) -> None:
        formats = [section(entry, "text", "schema") for entry in _repeated(generation, "responseFormat")]
        self.set_output_schema(
            self.read_schema(section(generation, "responseSchema"), "generation_config.response_schema")
            or section(generation, "responseJsonSchema")
            or next(filter(None, formats), {})
        )

    def check_order(self) -> None:
        boundary = ContentSummary(from_model=False)
        for before, summary in pairwise(
            [boundary, *(self.summaries if self.vertex else _merged(self.summaries)), boundary]
        ):
            if summary.calls and (before is boundary or before.from_model):
                message = "function call turn comes immediately after a user turn or after a function response turn"
                self.objection("GE-call-position", f"Please ensure that {message}.", refuses=before is boundary)
            if summary.responses and not before.calls and not before.responses:
                message = "function response turn comes immediately after a function call turn"
                self.objection("GE-response-position", f"Please ensure that {message}.")
            elif summary.responses != before.calls:
                message = "the number of function response parts is equal to the number of function call parts"
                self.objection("GE-response-count", f"Please ensure that {message}.", refuses=self.vertex)

    def check_signatures(self) -> None:
        if self.model not in models.NEEDS_SIGNATURES:
            return
        in_current_turn = True
        for summary in reversed(self.summaries):
            if summary.others and not summary.from_model:
                in_current_turn = False
            if summary.bad_signature:
                self.objection("GE-signature-invalid", "Corrupted thought signature.", refuses=in_current_turn)
            if summary.unsigned_call and in_current_turn:
                message = "Function call is missing a thought_signature in functionCall parts."
                self.objection(
                    "GE-signature-missing", f"{message} Additional data, function call `{summary.unsigned_call}`."
                )

    def check_ending(self) -> None:
        if self.summary.from_model and self.model in models.NO_PREFILL:
            self.objection("GE-prefill", _PREFILL)
        if (
            self.summary.responses
            and self.summary.others
            and self.vertex
            and self.model in models.RESULTS_ALONE_ON_VERTEX
        ):
            self.objection("GE-response-mixed", _PREFILL)


def _repeated(holder: Object, key: str) -> list[Object]:
    """Google's JSON accepts one object in place of an array of them."""
    return [holder[key]] if type(holder.get(key)) is dict else objects(holder, key)


def _merged(summaries: list[ContentSummary]) -> list[ContentSummary]:
    """Consecutive model contents merged into one, as the Developer API merges them."""
    merged: list[ContentSummary] = []
    for from_model, group in groupby(summaries, lambda summary: summary.from_model):
        run = list(group)
        calls, responses = sum(summary.calls for summary in run), sum(summary.responses for summary in run)
        merged += [ContentSummary(from_model, calls, responses)] if from_model else run
    return merged


def _has_additional_properties(schema: object) -> bool:
    if not isinstance(schema, dict):
        return False
    inner = [schema.get("items"), *schema.get("anyOf", ()), *section(schema, "properties").values()]
    return "additionalProperties" in schema or any(map(_has_additional_properties, inner))


def _joined(parts: list[Part]) -> list[Part]:
    """Some clients send a streamed reply back with one part for each chunk."""
    if len(parts) < 2:
        return parts
    joined: list[Part] = []
    for kind, group in groupby(parts, lambda part: part["type"]):
        run = list(group)
        joined += run if kind == "image" else [{"type": kind, "text": "".join(part["text"] for part in run)}]
    return joined


def _unwrapped(name: str, response: Any) -> str:
    """A response must be an object, so each client wraps a tool's text in an object of its choice."""
    if isinstance(response, dict):
        keys = [key for key in response if key != "name" or response[key] != name]
        if len(keys) == 1 and keys[0] in _RESULT_WRAPPERS:
            response = response[keys[0]]
            if keys == ["error"] and isinstance(response, dict) and response.keys() == {"details"}:
                response = response["details"]
    return "" if response is None else result_text(response)
