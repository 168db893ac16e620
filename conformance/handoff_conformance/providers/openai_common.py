"""What OpenAI's two APIs share: the error envelope, the wording of schema errors and the tool options."""

from handoff_conformance.providers.base import Objection, Response
from handoff_conformance.providers.decoding import optional, required, section
from handoff_conformance.providers.encoding import json_response
from handoff_conformance.providers.reader import NAME_PATTERN, JsonProvider, Reader


class OpenAIProvider(JsonProvider):
    vendor = "OpenAI"
    base_path = "/v1"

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

    def read_options(self) -> None:
        if self.body.get("parallel_tool_calls") is not None:
            self.options["parallel_tool_calls"] = required(self.body, "parallel_tool_calls", bool)
        choice = self.body.get("tool_choice")
        if not isinstance(choice, str):
            choice = section(self.body, "tool_choice")
            choice = optional(section(choice, "function") or choice, "name", "auto")
        if choice != "auto":
            self.options["tool_choice"] = choice
