"""Reads and checks a Bedrock Converse request. Converse validates a request first, and the model second."""

import re
from itertools import pairwise

from handoff_conformance.messages.model import Part, content_of
from handoff_conformance.providers.bedrock import models
from handoff_conformance.providers.claude.blocks import BlockReader, MergedTurn, output_format
from handoff_conformance.providers.claude.models import CLAUDE
from handoff_conformance.providers.decoding import (
    Object,
    Unreadable,
    objects,
    optional,
    parse_arguments,
    required,
    section,
)
from handoff_conformance.providers.reader import image_part, inline_image, repeated, result_text, text_part

_BLOCKS = (
    *("text", "toolUse", "toolResult", "reasoningContent", "image", "document", "video", "audio"),
    *("guardContent", "cachePoint", "citationsContent", "searchResult", "toolAddition", "toolRemoval"),
)
_REQUIRED_MEMBERS = {
    "toolResult": ("content",),
    "document": ("name", "source"),
    "video": ("format", "source"),
    "audio": ("format", "source"),
    "cachePoint": ("type",),
}
_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_CALL_ID = re.compile(r"[a-zA-Z0-9_.:-]{1,64}")


def thinking_settings(body: Object) -> Object:
    passed_on = section(body, "additionalModelRequestFields")
    return section(passed_on, "thinking") or section(passed_on, "reasoning_config")


class BedrockReader(BlockReader):
    prefix = "BR"
    model_error_prefix = "The model returned the following errors: "

    def read(self) -> None:
        if not self.body.get("messages") and ":prompt/" not in self.model:  # a managed prompt supplies the messages
            raise Unreadable("'messages' is required")
        self.server_calls: set[str] = set()  # which Bedrock runs itself, and answers in the same turn
        self.read_tool_config()
        self.read_output_schema()
        for index, block in enumerate(objects(self.body, "system")):
            if block.get("text") is not None:
                self.add_system(required(block, "text", str))
                if not block["text"]:
                    self.too_short("BR-empty-string", f"system.{index + 1}.member.text")
        self.each("messages", objects(self.body, "messages"), self.read_message)

        if self.body.get("toolConfig") is None and any(turn.calls or turn.results for turn in self.turns):
            message = "The toolConfig field must be defined when using toolUse and toolResult content blocks."
            self.objection("BR-toolconfig-missing", message)
        for before, turn in pairwise([MergedTurn(0, ""), *self.turns]):
            if before.calls or turn.calls or turn.results:
                self.check_turn(before, turn)
            self.check_mixed_blocks(turn)
        self.check_model()

    def read_message(self, index: int, wire: Object) -> None:
        role = required(wire, "role", str)
        if role not in ("user", "assistant", "system"):
            self.violation("BR-role", f"messages.{index + 1}.member.role", "satisfy enum value set: [user, assistant]")
        self.open_message(index, role)
        if not required(wire, "content", list):
            message = f"The content field in the Message object at messages.{index} is empty."
            self.objection("BR-content-empty", message)
        for position, block in enumerate(objects(wire, "content")):
            self.read_block(f"messages.{index}.content.{position}", block)
        self.close_message(even_if_empty=not wire["content"])

    def read_block(self, where: str, block: Object) -> None:
        for kind in _BLOCKS:
            if block.get(kind) is not None:
                break
        else:
            message = f"ContentBlock object at {where} must set one of the following keys: {', '.join(_BLOCKS)}."
            self.objection("BR-block-type", message)
            return
        if kind in _REQUIRED_MEMBERS:
            self.check_required(f"{where}.{kind}", required(block, kind, dict), *_REQUIRED_MEMBERS[kind])
        if kind == "text":
            if not (text := required(block, kind, str)):
                self.objection("BR-text-blank", f"The text field in the ContentBlock object at {where} is blank.")
            self.add_text(text)
        elif kind == "toolUse":
            self.read_call(where, required(block, kind, dict))
        elif kind == "toolResult":
            result = required(block, kind, dict)
            if (call_id := self.read_call_id(where, kind, result)) not in self.server_calls:
                self.add_result(call_id, self.read_result(where, result))
        elif kind == "reasoningContent":
            self.read_reasoning(where, required(block, kind, dict))
        elif kind != "cachePoint":
            self.turn.kinds.append(kind)
            if kind == "image":
                self.parts.append(_image(block))

    def read_call(self, where: str, call: Object) -> None:
        call_id, name = self.read_call_id(where, "toolUse", call), required(call, "name", str)
        if call.get("type") == "server_tool_use":
            self.server_calls.add(call_id)
            return
        if not _TOOL_NAME.fullmatch(name):
            self.mismatch("BR-tool-name", f"{where}.toolUse.name", _TOOL_NAME)
        if not isinstance(args := call.get("input"), dict):
            self.not_an_object(f"{where}.toolUse.input")
        self.add_call({"id": call_id, "name": name, "args": args})

    def read_call_id(self, where: str, kind: str, holder: Object) -> str:
        if not _CALL_ID.fullmatch(call_id := required(holder, "toolUseId", str)):
            self.mismatch("BR-call-id-pattern", f"{where}.{kind}.toolUseId", _CALL_ID)
        return call_id

    def read_result(self, where: str, result: Object) -> str | list[Part]:
        if result.get("status") == "error" and result.get("content") in ([], [{"text": ""}]):
            message = f"The content field at {where}.toolResult cannot be empty when status value is error."
            self.objection("BR-error-empty", message)
        parts = []
        for position, block in enumerate(objects(result, "content")):
            if block.get("text") is not None:
                parts.append(text_part(required(block, "text", str)))
            elif block.get("json") is not None:
                parts.append(text_part(result_text(block["json"])))
                if not isinstance(block["json"], dict):
                    self.not_an_object(f"{where}.toolResult.content.{position}.json")
            elif block.get("image") is not None:
                parts.append(_image(block))
        return content_of(parts)

    def read_reasoning(self, where: str, content: Object) -> None:
        reasoning = section(content, "reasoningText")
        text = optional(reasoning, "text", "")
        signature = None if reasoning.get("signature") is None else required(reasoning, "signature", str)
        if self.turn.role == "user" or self.model in models.NO_REASONING_BLOCKS:
            self.objection("BR-reasoning-refused", "User messages cannot contain reasoning content.")
        if content.get("redactedContent") is None:
            if reasoning.get("text") is None:
                self.violation("BR-reasoning-text", f"{where}.reasoningContent.reasoningText.text", "not be null")
            elif self.model in CLAUDE:
                self.check_signature(where, text, signature)
            elif signature is not None and self.model in models.NO_SIGNATURES:
                message = "This model doesn't support the reasoningContent.reasoningText.signature field."
                self.objection("BR-reasoning-signature", message)
        self.add_thinking(text, signature)

    def read_tool_config(self) -> None:
        config = section(self.body, "toolConfig")
        if self.body.get("toolConfig") is not None and not objects(config, "tools"):
            self.too_short("BR-tools-empty", "toolConfig.tools")
        self.defined: dict[str, int] = {}
        self.each("toolConfig.tools", objects(config, "tools"), self.read_tool)
        choice = section(config, "toolChoice")
        if choice.get("any") is not None:
            self.options["tool_choice"] = "required"
        elif choice.get("tool") is not None:
            self.options["tool_choice"] = required(section(choice, "tool"), "name", str)
        flag = section(self.body, "additionalModelRequestFields").get("parallel_tool_calls")
        if flag is not None:
            self.options["parallel_tool_calls"] = bool(flag)
            self.warn(
                "BR-parallel-flag", f"{self.model_error_prefix}parallel_tool_calls: Extra inputs are not permitted"
            )

    def read_output_schema(self) -> None:
        if text_format := section(self.body, "outputConfig", "textFormat"):
            self.check_required("outputConfig.textFormat", text_format, "type", "structure")
        if definition := section(text_format, "structure", "jsonSchema"):
            self.check_required("outputConfig.textFormat.structure.jsonSchema", definition, "schema")
        as_text = optional(definition, "schema", "{}")
        if not isinstance(schema := parse_arguments(as_text), dict):
            raise Unreadable("the schema in 'outputConfig' must be a JSON object, as text")
        self.set_output_schema(
            schema or section(output_format(section(self.body, "additionalModelRequestFields")), "schema")
        )

    def read_tool(self, index: int, tool: Object) -> None:
        if tool.get("toolSpec") is None:
            return
        spec, where = section(tool, "toolSpec"), f"toolConfig.tools.{index + 1}.member.toolSpec"
        if not _TOOL_NAME.fullmatch(name := required(spec, "name", str)):
            self.mismatch("BR-tool-name", f"{where}.name", _TOOL_NAME)
        if (first := self.defined.setdefault(name, index)) != index:
            self.objection("BR-tool-name-dup", f"The tool {name} is already defined at toolConfig.tools.{first}.")
        if spec.get("description") == "":
            self.too_short("BR-empty-string", f"{where}.description")
        self.check_required(where, spec, "inputSchema")
        schema = section(spec, "inputSchema", "json")
        if spec.get("inputSchema") is not None and schema.get("type") != "object":
            param = f"toolConfig.tools.{index}.toolSpec.inputSchema.json.type"
            self.objection("BR-tool-schema", f"The value at {param} must be one of the following: object.")
        if spec.get("strict") is True:
            self.strict_tools[f"tools.{index}.custom"] = schema
        self.add_tool(name, optional(spec, "description", ""), schema)

    def check_turn(self, before: MergedTurn, turn: MergedTurn) -> None:
        where = f"messages.{turn.index}.content"
        for rule, kind, ids in (
            ("BR-call-id-dup", "toolUse", turn.calls),
            ("BR-result-dup", "toolResult", turn.results),
        ):
            if twice := repeated(ids):
                self.objection(rule, f"The {kind} blocks at {where} contain duplicate Ids: {', '.join(twice)}")
        if len(turn.results) > len(before.calls):
            message = (
                f"The number of toolResult blocks at {where} exceeds the number of toolUse blocks of previous turn."
            )
            self.objection("BR-result-excess", message)
        if missing := set(before.calls).difference(turn.results):
            self.unanswered(turn.index, missing)

    def check_mixed_blocks(self, turn: MergedTurn) -> None:
        if turn.results and len(turn.kinds) > len(turn.results):
            if self.model in models.RESULTS_ALONE:
                message = "Conversation blocks and tool result blocks cannot be provided in the same turn."
                self.objection("BR-result-mixed", message)
            elif self.model in CLAUDE and not turn.results_come_first:
                message = f"Did not find {len(turn.results)} `tool_result` block(s) at the beginning of this message."
                self.model_objection("AN-result-not-first", f"messages.{turn.index}: {message}", refuses=False)
        if turn.calls and "text" in turn.kinds and self.model in models.CALLS_ALONE:
            self.warn("BR-call-mixed", "Conversation blocks and tool use blocks cannot be provided in the same turn.")
        if "document" in turn.kinds and "text" not in turn.kinds and "blank" not in turn.kinds:
            self.objection("BR-document-alone", "A text block must be included when using documents.")
        if "video" in turn.kinds and self.model in CLAUDE:
            self.objection("BR-video-model", "This model doesn't support the video content block that you provided.")

    def check_model(self) -> None:
        if self.model in models.USER_FIRST and self.turns and self.turns[0].role == "assistant":
            self.objection("BR-first-user", "A conversation must start with a user message.")
        if (self.system and self.model in models.NO_SYSTEM_PROMPT) or any(turn.role == "system" for turn in self.turns):
            self.warn("BR-system-unsupported", "This model doesn't support system messages.")
        if self.model in CLAUDE:
            if self.turn.calls:
                self.unanswered(self.turn.index + 1, set(self.turn.calls))
            self.check_claude(thinking_settings(self.body), "BR-prefill")

    def unanswered(self, index: int, ids: set[str]) -> None:
        message = (
            f"Expected toolResult blocks at messages.{index}.content for the following Ids: {', '.join(sorted(ids))}"
        )
        self.objection("BR-call-unanswered", message)

    def not_an_object(self, where: str) -> None:
        message = f"The format of the value at {where} is invalid. Provide a json object for the field and try again."
        self.objection("BR-json-object", message)

    def check_required(self, where: str, holder: Object, *members: str) -> None:
        for member in members:
            if holder.get(member) is None:
                self.violation("BR-field-required", f"{where}.{member}", "not be null")

    def violation(self, rule: str, where: str, constraint: str) -> None:
        message = f"Value at '{where}' failed to satisfy constraint: Member must {constraint}"
        self.objection(rule, f"1 validation error detected: {message}")

    def mismatch(self, rule: str, where: str, pattern: re.Pattern[str]) -> None:
        self.violation(rule, where, f"satisfy regular expression pattern: {pattern.pattern}")

    def too_short(self, rule: str, where: str) -> None:
        self.violation(rule, where, "have length greater than or equal to 1")


def _image(block: Object) -> Part:
    image = required(block, "image", dict)
    source = required(image, "source", dict)
    if source.get("bytes") is None:
        return image_part(required(section(source, "s3Location"), "uri", str))
    return inline_image(f"image/{required(image, 'format', str)}", required(source, "bytes", str))
