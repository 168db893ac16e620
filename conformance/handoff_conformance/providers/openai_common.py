"""What OpenAI's two APIs share: the error envelope, the wording of schema errors and the tool options."""

import re
from collections.abc import Iterator

from handoff_conformance.providers.base import Objection, Response
from handoff_conformance.providers.decoding import Object, optional, required, section
from handoff_conformance.providers.encoding import json_response
from handoff_conformance.providers.json_api import JsonProvider
from handoff_conformance.providers.reader import NAME_PATTERN, Reader

# OpenAI's root, or one of Azure's. An Azure client adds its own to the base URL that it is given.
ROOT = r"(?:/v1|(?:/v1)?/openai(?:/v1)?)(?:/deployments/(?P<deployment>[^/]+))?"


class OpenAIProvider(JsonProvider):
    vendor = "OpenAI"
    base_path = "/v1"
    real_paths = re.compile(
        rf"{ROOT}/(agents|assistants|audio|batches|chat/completions|chatkit|completions|containers|conversations"
        r"|content_provenance_checks|decisions|embeddings|evals|files|fine_tuning|images|live|models|moderations"
        r"|organization|projects|realtime|responses|safety|skills|threads|traces|uploads|vaults|vector_stores|videos"
        r"|webhook_endpoints|webhook_event_types)(/|$)"
    )
    hosts = re.compile(r"(.+\.)?api\.openai\.com|.+\.(openai|cognitiveservices)\.azure\.(com|us)")

    def refuse(self, objection: Objection) -> Response:
        error = {
            "message": objection.message,
            "type": "invalid_request_error",
            "param": objection.param,
            "code": objection.code,
        }
        return json_response({"error": error}, objection.status)


class OpenAIReader(Reader):
    def mismatch(self, rule: str, param: str, pattern: str = NAME_PATTERN) -> None:
        expected = f"Expected a string that matches the pattern '{pattern}'."
        self.objection(rule, f"Invalid '{param}': string does not match pattern. {expected}", param, "invalid_value")

    def too_long(self, rule: str, param: str, value: str, limit: int, *, refuses: bool = True) -> None:
        message = (
            f"Invalid '{param}': string too long. Expected a string with maximum length {limit}, "
            f"but got a string with length {len(value)} instead."
        )
        self.objection(rule, message, param, "string_above_max_length", refuses=refuses)

    def unknown_parameter(self, rule: str, param: str) -> None:
        self.objection(rule, f"Unknown parameter: '{param}'.", param, "unknown_parameter")

    def check_fields(self, rule: str, known: frozenset[str]) -> None:
        for key, value in self.body.items():
            if key not in known and value is not None:
                self.unknown_parameter(rule, key)

    def check_strict_tool(self, rule: str, function: Object, param: str) -> None:
        if function.get("strict") is True and (fault := next(_loose_objects(function.get("parameters"), ()), None)):
            message = f"Invalid schema for function '{function['name']}': {fault}"
            self.objection(rule, message, param, "invalid_function_parameters")

    def read_options(self) -> None:
        if self.body.get("parallel_tool_calls") is not None:
            self.options["parallel_tool_calls"] = required(self.body, "parallel_tool_calls", bool)
        choice = self.body.get("tool_choice")
        if not isinstance(choice, str):
            choice = section(self.body, "tool_choice")
            choice = optional(section(choice, "function") or choice, "name", "auto")
        if choice != "auto":
            self.options["tool_choice"] = choice


def _loose_objects(schema: object, context: tuple[str, ...]) -> Iterator[str]:
    """What strict mode has against each object in a schema."""
    if not isinstance(schema, dict):
        return
    kind, properties, needed = schema.get("type"), section(schema, "properties"), schema.get("required")
    if kind == "object" or (isinstance(kind, list) and "object" in kind):
        if schema.get("additionalProperties") is not False:
            yield f"In context={context}, 'additionalProperties' is required to be supplied and to be false."
        listed = set(map(str, needed)) if isinstance(needed, list) else set()
        if missing := properties.keys() - listed:
            yield f"In context={context}, 'required' must include every key in properties. Missing '{min(missing)}'."
    for keyword in ("properties", "$defs", "definitions"):
        for name, inner in section(schema, keyword).items():
            yield from _loose_objects(inner, (*context, keyword, name))
    for index, option in enumerate(optional(schema, "anyOf", list[object]())):
        yield from _loose_objects(option, (*context, "anyOf", str(index)))
    yield from _loose_objects(schema.get("items"), (*context, "items"))
