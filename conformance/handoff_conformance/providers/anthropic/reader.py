"""Reads and checks an Anthropic Messages request."""

from itertools import pairwise

from handoff_conformance.messages.model import Part, content_of
from handoff_conformance.providers.claude import models
from handoff_conformance.providers.claude.blocks import BlockReader, MergedTurn, output_format
from handoff_conformance.providers.decoding import Object, Unreadable, objects, optional, required, section
from handoff_conformance.providers.reader import (
    NAME_PATTERN,
    image_part,
    inline_image,
    is_plain_name,
    names,
    repeated,
    text_part,
)

# Field and block names are those of the official SDK's types, betas included, and of its earlier releases.
_REQUEST_FIELDS = names("""
    anthropic_beta anthropic_version betas billing_policy cache_control compaction container context_management
    diagnostics fallback_credit_token fallbacks inference_geo max_tokens mcp_servers messages metadata model
    output_config output_format resumption server_timeout_minutes service_tier speed stop_sequences stream system
    temperature thinking thread tool_choice tools top_k top_p user_profile_id workspace_id
""")
_MESSAGE_FIELDS = names("role content clear_at output_config")
_TOOL_FIELDS = names("""
    allowed_callers cache_control defer_loading description eager_input_streaming input_examples input_schema name
    strict type
""")
_BLOCK_FIELDS = {
    "text": names("type text cache_control citations"),
    "image": names("type source cache_control transformations"),
    "thinking": names("type thinking signature"),
    "redacted_thinking": names("type data"),
    "tool_use": names("type id name input cache_control caller toolset_name"),
    "tool_result": names("type tool_use_id content is_error status cache_control toolset_name"),
}
_OTHER_BLOCKS = names("""
    advisor_tool_result bash_code_execution_tool_result browser_state code_execution_tool_result compaction
    container_upload document fallback mcp_tool_listing mcp_tool_result mcp_tool_use search_result server_tool_use
    text_editor_code_execution_tool_result tool_addition tool_reference tool_removal tool_search_tool_result
    web_fetch_tool_result web_search_tool_result
""")
_RESULT_BLOCKS = names("text image search_result document tool_reference browser_state")
_WAIT_TOOL = "wait_20261101"  # lets a result with the status "running" keep its call open


class AnthropicReader(BlockReader):
    prefix = "AN"
    raises_strict_limits = True

    def read(self) -> None:
        self.tool_names: list[str] = []
        self.running: set[str] = set()
        self.can_wait = False
        self.check_fields("", self.body, _REQUEST_FIELDS)
        if self.body.get("max_tokens") is None:
            self.objection("AN-max-tokens", "max_tokens: Field required")
        self.each("tools", objects(self.body, "tools"), self.read_tool)
        if repeated(self.tool_names):
            self.objection("AN-tool-name-dup", "tools: Tool names must be unique.")
        self.read_choice()
        self.read_output_format()
        self.add_system(self.read_inner("system", self.body, "system"))

        self.last_index = len(required(self.body, "messages", list)) - 1
        if self.last_index < 0:
            self.objection("AN-messages-empty", "messages: at least one message is required")
        self.each("messages", objects(self.body, "messages"), self.read_message)
        boundary = MergedTurn(self.last_index + 1, "")
        for before, turn in pairwise([boundary, *self.turns, boundary]):
            if before.calls or turn.results:
                self.check_pair(before, turn)
            if "system" in (before.role, turn.role):
                self.check_system(before, turn)
        self.check_claude(section(self.body, "thinking"), "AN-prefill")

    def read_message(self, index: int, wire: Object) -> None:
        role, content = wire.get("role"), wire.get("content")
        if role != "user" and role != "assistant" and role != "system":
            raise Unreadable("'role' must be user, assistant or system")
        if not wire.keys() <= _MESSAGE_FIELDS:
            self.check_fields(f"messages.{index}.", wire, _MESSAGE_FIELDS)
        if role == "system" and not content and "output_config" in wire:
            return  # only a setting, which is allowed at any position
        self.open_message(index, role)
        if type(content) is not str:
            required(wire, "content", list)
            for position, block in enumerate(objects(wire, "content")):
                self.read_block(f"messages.{index}.content.{position}", block)
        elif content:
            self.add_text(content)
        if not content and not (role == "assistant" and index == self.last_index):
            message = "all messages must have non-empty content except for the optional final assistant message"
            self.objection("AN-content-empty", f"messages.{index}: {message}")
        self.close_message(even_if_empty=not content)

    def read_block(self, where: str, block: Object) -> None:
        kind = self.check_block(where, block)
        if kind == "text":
            if not (text := required(block, "text", str)):
                self.objection("AN-text-empty", f"{where}: text content blocks must be non-empty")
            self.add_text(text)
        elif kind == "tool_use":
            call_id = self.read_call_id(where, block, "id")
            self.add_call({"id": call_id, "name": required(block, "name", str), "args": required(block, "input", dict)})
        elif kind == "tool_result":
            call_id = self.read_call_id(where, block, "tool_use_id")
            if self.can_wait and block.get("status") == "running":
                self.running.add(call_id)
            if block.get("is_error") is True and not block.get("content"):
                self.objection("AN-error-empty", f"{where}.tool_result: content cannot be empty if `is_error` is true")
            self.add_result(call_id, self.read_inner(f"{where}.tool_result.content", block, "content"))
        elif kind == "thinking" or kind == "redacted_thinking":
            text, key = (required(block, "thinking", str), "signature") if kind == "thinking" else ("", "data")
            signature = None if block.get(key) is None else required(block, key, str)
            self.check_signature(where, text, signature)
            self.add_thinking(text, signature)
        else:
            self.turn.kinds.append(kind)
            if kind == "image":
                self.parts.append(_image(block))
            elif kind == "tool_addition":
                self.read_tool_addition(where, block)

    def add_text(self, text: str) -> None:
        if self.turn.calls:
            message = "`tool_use` ids were found without `tool_result` blocks immediately after"
            self.warn("AN-text-after-call", f"messages.{self.turn.index}: {message}: {self.turn.calls[-1]}.")
        super().add_text(text)

    def read_inner(self, where: str, holder: Object, key: str) -> str | list[Part]:
        """The system prompt, or a result's content."""
        if isinstance(content := holder.get(key), str):
            return content
        parts = []
        for position, block in enumerate(objects(holder, key)):
            kind = self.check_block(f"{where}.{position}", block)
            if kind == "text":
                parts.append(text_part(required(block, "text", str)))
                if key == "system" and not block["text"]:
                    self.objection("AN-text-empty", "system: text content blocks must be non-empty")
            elif kind == "image":
                parts.append(_image(block))
            elif key == "content" and kind not in _RESULT_BLOCKS:
                self.unexpected_tag("AN-result-block", f"{where}.{position}", kind)
        return content_of(parts)

    def read_call_id(self, where: str, block: Object, key: str) -> str:
        if not is_plain_name(call_id := required(block, key, str)):
            message = f"{where}.{block['type']}.{key}: String should match pattern '{NAME_PATTERN}'"
            self.objection("AN-call-id-pattern", message)
        return call_id

    def read_tool(self, index: int, tool: Object) -> None:
        kind = optional(tool, "type", "custom")
        self.can_wait |= kind == _WAIT_TOOL
        if name := optional(tool, "name", ""):
            self.tool_names.append(name)
        if kind == "custom":
            self.read_custom_tool(f"tools.{index}.custom", tool)

    def read_custom_tool(self, where: str, tool: Object) -> None:
        self.check_fields(f"{where}.", tool, _TOOL_FIELDS)
        name, schema = optional(tool, "name", ""), required(tool, "input_schema", dict)
        if not is_plain_name(name) or len(name) > 128:
            self.objection("AN-tool-name", f"{where}.name: String should match pattern '^[a-zA-Z0-9_-]{{1,128}}$'")
        if schema.get("type") != "object":
            error = "Input should be 'object'" if "type" in schema else "Field required"
            self.objection("AN-tool-schema", f"{where}.input_schema.type: {error}")
        elif schema.keys() & {"oneOf", "allOf", "anyOf"}:
            error = "input_schema does not support oneOf, allOf, or anyOf at the top level"
            self.objection("AN-tool-schema", f"{where}.input_schema: {error}")
        if tool.get("strict") is True:
            self.strict_tools[where] = schema
        self.add_tool(name, optional(tool, "description", ""), schema)

    def read_tool_addition(self, where: str, block: Object) -> None:
        """A tool that the block defines is offered from here on, in place of any other with its name."""
        tool = section(block, "tool", "definition")
        if tool and optional(tool, "type", "custom") == "custom":
            self.tools = [earlier for earlier in self.tools if earlier["name"] != tool.get("name")]
            self.read_custom_tool(f"{where}.tool_addition.tool.definition", tool)

    def read_output_format(self) -> None:
        if output := output_format(self.body):
            for key in ("type", "schema"):
                if output.get(key) is None:
                    self.objection("AN-field-required", f"output_config.format.{key}: Field required")
            self.set_output_schema(section(output, "schema"))

    def read_choice(self) -> None:
        choice = section(self.body, "tool_choice")
        kind = optional(choice, "type", "auto")
        if kind != "auto":
            self.options["tool_choice"] = {"any": "required", "none": "none"}.get(kind) or required(choice, "name", str)
        if choice.get("disable_parallel_tool_use") is not None:
            self.options["parallel_tool_calls"] = not required(choice, "disable_parallel_tool_use", bool)

    def check_block(self, where: str, block: Object) -> str:
        kind = required(block, "type", str)
        if fields := _BLOCK_FIELDS.get(kind):
            if not block.keys() <= fields:
                self.check_fields(f"{where}.{kind}.", block, fields)
        elif kind not in _OTHER_BLOCKS:
            self.unexpected_tag("AN-block-type", where, kind)
        return kind

    def unexpected_tag(self, rule: str, where: str, kind: str) -> None:
        self.objection(rule, f"{where}: Input tag '{kind}' found using 'type' does not match any of the expected tags")

    def check_fields(self, where: str, holder: Object, known: frozenset[str]) -> None:
        for key in holder:
            if key not in known:
                self.objection("AN-extra-field", f"{where}{key}: Extra inputs are not permitted")

    def check_pair(self, before: MergedTurn, turn: MergedTurn) -> None:
        """Every call in one turn needs one result at the start of the next."""
        asked, answered = set(before.calls), set(turn.results)
        if len(asked) < len(before.calls):
            self.objection("AN-call-id-dup", f"messages.{before.index}: `tool_use` ids must be unique")
        for call_id in repeated(turn.results):
            if call_id not in self.running:
                message = f"each tool_use must have a single result. Found multiple `tool_result` blocks: {call_id}"
                self.objection("AN-result-dup", f"messages.{turn.index}: {message}")
        if orphans := answered - asked - self.running:
            message = f"unexpected `tool_use_id` found in `tool_result` blocks: {', '.join(sorted(orphans))}."
            self.objection("AN-result-orphan", f"messages.{turn.index}: {message}")
        if (missing := asked - answered) or (asked and not turn.results_come_first):
            ids = ", ".join(sorted(missing or asked))
            message = f"`tool_use` ids were found without `tool_result` blocks immediately after: {ids}."
            self.objection(
                "AN-call-unanswered" if missing else "AN-result-not-first", f"messages.{before.index}: {message}"
            )

    def check_system(self, before: MergedTurn, turn: MergedTurn) -> None:
        """Check the start or the end of a run of system messages, whichever lies between these turns."""
        if self.model not in models.CLAUDE:
            return
        if self.model in models.NO_SYSTEM_ROLE:
            if turn.role == "system":
                message = f"messages.{turn.index}: role 'system' is not supported on this model"
                self.objection("AN-system-model", message)
            return
        if not before.role:
            message = f"messages.{turn.index}: use the top-level 'system' parameter for the initial system prompt"
        elif before.role == "assistant" and not any(kind.endswith("_tool_result") for kind in before.kinds[-1:]):
            message = f"messages.{turn.index}: role 'system' must follow a 'user' message"
        elif turn.role == "user":
            message = f"messages.{before.index}: role 'system' must precede an 'assistant' message or end the array"
        else:
            return
        self.objection("AN-system-position", message)


def _image(block: Object) -> Part:
    source = required(block, "source", dict)
    if source.get("type") == "base64":
        return inline_image(required(source, "media_type", str), required(source, "data", str))
    return image_part(optional(source, "url", "") or optional(source, "file_id", ""))
