"""Reads and checks a Chat Completions request."""

import re

from handoff_conformance.messages.model import Call, Message, Part, content_of
from handoff_conformance.providers.decoding import (
    Object,
    Unreadable,
    objects,
    optional,
    parse_arguments,
    required,
    section,
)
from handoff_conformance.providers.openai_chat import models
from handoff_conformance.providers.openai_common import OpenAIReader
from handoff_conformance.providers.reader import image_part, is_plain_name, names, reasoning_part, repeated, text_part

# The fields in the official SDK's types. The last three are Azure's.
_REQUEST_FIELDS = names("""
    audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens max_tokens messages
    metadata modalities model moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key
    prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed service_tier
    stop store stream stream_options temperature tool_choice tools top_logprobs top_p user verbosity web_search_options
    data_sources enhancements user_security_context
""")
_MESSAGE_NAME = re.compile(r"^[^\s<|\\/>]+$")
_PART_TYPES = ("text", "image_url", "input_audio", "refusal", "audio", "file")
_ORPHAN = (  # OpenAI's own spelling
    "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'."
)


class ChatReader(OpenAIReader):
    prefix = "OC"

    def read(self) -> None:
        self.open_calls: dict[str, bool] = {}  # the last reply's call ids, and whether each has a result
        self.repeated_ids: list[str] = []
        if not required(self.body, "messages", list):
            raise Unreadable("'messages' must not be empty")
        self.each("messages", objects(self.body, "messages"), self.read_message)
        self.close_calls()
        self.each("tools", objects(self.body, "tools"), self.read_tool)
        self.read_options()
        self.read_response_format()
        self.check_options()
        self.check_fields("OC-unknown-field", _REQUEST_FIELDS)

    def read_message(self, index: int, wire: Object) -> None:
        role, content = wire.get("role"), wire.get("content")
        if type(content) is not str:
            content = self.read_content(index, wire)
        if self.open_calls and role != "tool":
            self.close_calls()
        message: Message
        if role == "user":
            message = {"role": "user", "content": content}
        elif role == "assistant":
            message = {"role": "assistant", "content": content}
            if wire.get("tool_calls") is not None and (calls := self.read_calls(index, wire)):
                message["calls"] = calls
        elif role == "tool":
            message = {"role": "tool", "content": content, "call_id": required(wire, "tool_call_id", str)}
            self.answer_call(index, message["call_id"])
        elif role == "function":  # the result of a legacy `function_call`, which has no id
            message = {"role": "tool", "content": content, "call_id": ""}
        elif role == "system" or role == "developer":
            self.read_name(index, wire)
            self.add_system(content)
            return
        else:
            raise Unreadable("'role' must be system, developer, user, assistant, tool or function")
        if "name" in wire and (name := self.read_name(index, wire)):
            message["name"] = name
        self.messages.append(message)

    def read_name(self, index: int, wire: Object) -> str:
        name = optional(wire, "name", "")
        if name and not _MESSAGE_NAME.fullmatch(name):
            self.mismatch("OC-message-name", f"messages[{index}].name", _MESSAGE_NAME.pattern)
        return name

    def read_content(self, index: int, wire: Object) -> str | list[Part]:
        if wire.get("content") is None:
            # The API itself gives a refusal in this form, and nobody has reported an error for sending one back.
            if refusal := optional(wire, "refusal", ""):
                return refusal
            has_other_content = wire.get("tool_calls") or wire.get("function_call") or wire.get("audio")
            if not has_other_content and ("content" in wire or wire.get("role") != "user"):
                message = "Invalid value for 'content': expected a string, got null."
                self.objection("OC-content-null", message, f"messages.[{index}].content")
            return ""
        parts: list[Part] = []
        for position, part in enumerate(required(wire, "content", list)):
            if isinstance(part, str):  # in no type of the SDK's, but recorded as accepted
                parts.append(text_part(part))
                continue
            if not isinstance(part, dict):
                raise Unreadable("'content' must hold only objects")
            kind = required(part, "type", str)
            if kind == "text" or kind == "refusal":
                parts.append(text_part(required(part, kind, str)))
            elif kind == "image_url":
                parts.append(image_part(required(required(part, "image_url", dict), "url", str)))
            elif kind not in _PART_TYPES:
                message = f"Invalid value: '{kind}'. Supported values are: {', '.join(map(repr, _PART_TYPES))}."
                self.objection("OC-part-type", message, f"messages[{index}].content[{position}].type", "invalid_value")
                if kind in ("thinking", "reasoning") and isinstance(part.get(kind), str):
                    parts.append(reasoning_part(part[kind]))
        return content_of(parts)

    def read_calls(self, index: int, wire: Object) -> list[Call]:
        calls: list[Call] = []
        for position, call in enumerate(objects(wire, "tool_calls")):
            kind, arguments = ("custom", "input") if call.get("type") == "custom" else ("function", "arguments")
            call_id, function = required(call, "id", str), required(call, kind, dict)
            name = required(function, "name", str)
            if call.get("type") is None:
                self.check_required("OC-field-required", call, f"messages[{index}].tool_calls[{position}]", "type")
            calls.append({"id": call_id, "name": name, "args": parse_arguments(required(function, arguments, str))})
            if len(name) > 64 or not is_plain_name(name):
                self.check_name(name, f"messages[{index}].tool_calls[{position}].{kind}.name")
            if len(call_id) > 40:
                param, certain = f"messages[{index}].tool_calls[{position}].id", len(call_id) > 64
                self.too_long("OC-call-id-length", param, call_id, 64 if certain else 40, refuses=certain)
            self.open_calls[call_id] = False
        if not calls:
            self.empty_array("OC-tool-calls-empty", f"messages[{index}].tool_calls", refuses=True)
        if len(self.open_calls) < len(calls):
            self.repeated_ids = repeated([call["id"] for call in calls])
        return calls

    def answer_call(self, index: int, call_id: str) -> None:
        if not self.open_calls:
            self.objection("OC-result-orphan", _ORPHAN, f"messages.[{index}].role")
        elif call_id not in self.open_calls:
            message = f"Invalid parameter: 'tool_call_id' of '{call_id}' not found in 'tool_calls' of previous message."
            self.objection("OC-result-wrong-id", message, f"messages.[{index}].tool_call_id")
        elif not self.open_calls[call_id]:
            self.open_calls[call_id] = True
        elif call_id in self.repeated_ids and (call_id or not (self.issued and self.issued.omitted_call_ids)):
            # An endpoint that sends empty ids also accepts them in the history.
            self.objection("OC-call-id-dup", _ORPHAN, f"messages.[{index}].role")

    def close_calls(self) -> None:
        if not all(self.open_calls.values()):
            unanswered = ", ".join(call_id for call_id, answered in self.open_calls.items() if not answered)
            message = (
                "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
                f"'tool_call_id'. The following tool_call_ids did not have response messages: {unanswered}"
            )
            self.objection("OC-call-unanswered", message, "messages")
        self.open_calls, self.repeated_ids = {}, []

    def read_tool(self, index: int, tool: Object) -> None:
        kind = "custom" if tool.get("type") == "custom" else "function"
        function = required(tool, kind, dict)
        self.check_required("OC-field-required", tool, f"tools[{index}]", "type")
        self.check_name(required(function, "name", str), f"tools[{index}].{kind}.name")
        self.read_function(function, f"tools[{index}].function", "OC-tool-schema", "OC-strict-schema")

    def read_response_format(self) -> None:
        if not (response_format := section(self.body, "response_format")):
            return
        self.check_required("OC-field-required", response_format, "response_format", "type")
        output = section(response_format, "json_schema")
        if response_format.get("type") == "json_schema":
            self.check_required("OC-field-required", output, "response_format.json_schema", "name")
        self.read_output_format(output, "response_format", "OC-strict-schema")

    def check_name(self, name: str, param: str) -> None:
        if not is_plain_name(name):
            self.mismatch("OC-tool-name-pattern", param)
        if len(name) > 64:
            certain = len(name) > 128
            self.too_long("OC-tool-name-length", param, name, 128 if certain else 64, refuses=certain)

    def check_options(self) -> None:
        tools = self.body.get("tools")
        if tools == []:
            self.empty_array("OC-tools-empty", "tools", refuses=False)
        for rule, option, refuses in (
            ("OC-parallel-no-tools", "parallel_tool_calls", True),
            ("OC-choice-no-tools", "tool_choice", False),
        ):
            if tools is None and self.body.get(option) is not None:
                message = f"Invalid value for '{option}': '{option}' is only allowed when 'tools' are specified."
                self.objection(rule, message, option, refuses=refuses)
        if "parallel_tool_calls" in self.options and self.model in models.NO_PARALLEL_FLAG:
            message = "Unsupported parameter: 'parallel_tool_calls' is not supported with this model."
            self.objection("OC-parallel-model", message, "parallel_tool_calls", "unsupported_parameter")

    def empty_array(self, rule: str, param: str, *, refuses: bool) -> None:
        message = f"Invalid '{param}': empty array. Expected an array with minimum length 1."
        self.objection(rule, message, param, "empty_array", refuses=refuses)
