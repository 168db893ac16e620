"""What OpenAI's two APIs share: the error envelope, the wording of schema errors and the tool options."""

import re
from collections.abc import Iterator

from handoff_conformance.providers.base import Objection, Response
from handoff_conformance.providers.decoding import Object, optional, required, section
from handoff_conformance.providers.encoding import json_response
from handoff_conformance.providers.json_api import JsonProvider
from handoff_conformance.providers.reader import NAME_PATTERN, Reader, or_no_parameters
from handoff_conformance.providers.schemas import has_type, is_open_object, optional_properties, subschemas

# OpenAI's root, or one of Azure's. An Azure client appends Azure's root to the base URL.
ROOT = r"(?:/v1|(?:/v1)?/openai(?:/v1)?)(?:/deployments/(?P<deployment>[^/]+))?"


class OpenAIProvider(JsonProvider):
    vendor = "OpenAI"
    base_path = version = "/v1"
    sends_arguments_as_text = True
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

    def check_required(self, rule: str, holder: Object, param: str, *keys: str) -> None:
        for key in keys:
            if holder.get(key) is None:
                missing = f"{param}.{key}"
                self.objection(rule, f"Missing required parameter: '{missing}'.", missing, "missing_required_parameter")

    def read_function(self, function: Object, param: str, schema_rule: str, strict_rule: str) -> None:
        name, schema = required(function, "name", str), section(function, "parameters")
        invalid, param = f"Invalid schema for function '{name}'", f"{param}.parameters"
        is_strict, code = function.get("strict") is True, "invalid_function_parameters"
        if schema and schema.get("type") != "object":
            # The reports do not say whether a tool that is not strict may leave its type out.
            refuses = is_strict or "type" in schema
            self.objection(schema_rule, f"{invalid}: {_not_an_object(schema)}", param, code, refuses=refuses)
        elif is_strict and (error := next(_strict_errors(schema), None)):
            self.objection(strict_rule, f"{invalid}: {error}", param, code)
        self.add_tool(name, optional(function, "description", ""), or_no_parameters(schema))

    def read_output_format(self, output: Object, param: str, strict_rule: str) -> None:
        self.set_output_schema(schema := section(output, "schema"))
        if output.get("strict") is True and schema and (error := next(_strict_errors(schema), None)):
            message = f"Invalid schema for response_format '{optional(output, 'name', '')}': {error}"
            self.objection(strict_rule, message, param, "invalid_json_schema")

    def read_options(self) -> None:
        if self.body.get("parallel_tool_calls") is not None:
            self.options["parallel_tool_calls"] = required(self.body, "parallel_tool_calls", bool)
        choice = self.body.get("tool_choice")
        if not isinstance(choice, str):
            choice = section(self.body, "tool_choice")
            choice = optional(section(choice, "function") or choice, "name", "auto")
        if choice != "auto":
            self.options["tool_choice"] = choice


def _not_an_object(schema: Object) -> str:
    return f"""schema must be a JSON Schema of 'type: "object"', got 'type: "{schema.get("type")}"'."""


def _strict_errors(schema: Object) -> Iterator[str]:
    if schema.get("type", "object") != "object":
        yield _not_an_object(schema)
    for context, inner in subschemas(schema):
        if is_open_object(inner):
            yield f"In context={context}, 'additionalProperties' is required to be supplied and to be false."
        if has_type(inner, "object") and (missing := optional_properties(inner)):
            yield f"In context={context}, 'required' must include every key in properties. Missing '{min(missing)}'."
