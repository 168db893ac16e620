"""Reads and checks an Anthropic Messages request."""

# [history probes]: https://github.com/pydantic/pydantic-ai/blob/0a12b00bbb63cdfa13117c70c409050e5aaef2bf/tests/test_history_properties.py
# [system messages]: https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages
# [tool calls]: https://platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls

from itertools import pairwise

from handoff_conformance.messages.model import Part, content_of
from handoff_conformance.providers.claude import models
from handoff_conformance.providers.claude.blocks import BlockReader, Turn, output_schema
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

    def read(self) -> None:
        self.tool_names: list[str] = []
        self.running: set[str] = set()
        self.can_wait = False
        self.check_fields("", self.body, _REQUEST_FIELDS)
        if self.body.get("max_tokens") is None:
            # Source: `anthropic` types
            self.objection("AN-max-tokens", "max_tokens: Field required")
        self.each("tools", objects(self.body, "tools"), self.read_tool)
        if repeated(self.tool_names):
            # Source: anthropics/claude-code#10669
            self.objection("AN-tool-name-dup", "tools: Tool names must be unique.")
        self.read_choice()
        self.set_output_schema(output_schema(self.body))
        self.add_system(self.read_inner("system", self.body, "system"))

        self.last_index = len(required(self.body, "messages", list)) - 1
        if self.last_index < 0:
            # Source: langchain-ai/langchain#30764
            self.objection("AN-messages-empty", "messages: at least one message is required")
        self.each("messages", objects(self.body, "messages"), self.read_message)
        edge = Turn(self.last_index + 1, "")
        for before, turn in pairwise([edge, *self.turns, edge]):
            if before.calls or turn.results:
                self.check_pair(before, turn)
            if "system" in (before.role, turn.role):
                self.check_system(before, turn)
        # Source: `anthropic` types, agno-agi/docs#570
        self.check_claude(section(self.body, "thinking"), "AN-prefill")

    def read_message(self, index: int, wire: Object) -> None:
        role, content = wire.get("role"), wire.get("content")
        if role != "user" and role != "assistant" and role != "system":
            raise Unreadable("'role' must be user, assistant or system")
        if not wire.keys() <= _MESSAGE_FIELDS:
            self.check_fields(f"messages.{index}.", wire, _MESSAGE_FIELDS)
        if role == "system" and not content and "output_config" in wire:
            return  # only a setting, which may sit anywhere
        self.open_message(index, role)
        if type(content) is not str:
            required(wire, "content", list)
            for position, block in enumerate(objects(wire, "content")):
                self.read_block(f"messages.{index}.content.{position}", block)
        elif content:
            self.add_text(content)
        if not content and not (role == "assistant" and index == self.last_index):
            message = "all messages must have non-empty content except for the optional final assistant message"
            # Source: anthropics/claude-code#6774
            self.objection("AN-content-empty", f"messages.{index}: {message}")
        self.close_message(even_if_empty=not content)

    def read_block(self, where: str, block: Object) -> None:
        kind = self.check_block(where, block)
        if kind == "text":
            if not (text := required(block, "text", str)):
                # Source: [history probes]
                self.objection("AN-text-empty", f"{where}: text content blocks must be non-empty")
            self.add_text(text)
        elif kind == "tool_use":
            call_id = self.read_call_id(where, block, "id")
            self.add_call({"id": call_id, "name": required(block, "name", str), "args": required(block, "input", dict)})
        elif kind == "tool_result":
            call_id = self.read_call_id(where, block, "tool_use_id")
            if self.can_wait and block.get("status") == "running":
                self.running.add(call_id)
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

    def add_text(self, text: str) -> None:
        if self.turn.calls:
            message = "`tool_use` ids were found without `tool_result` blocks immediately after"
            # Source: anthropics/claude-code#473, vercel/ai#13013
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
                # Source: `anthropic` types, langchain-ai/deepagentsjs#608
                self.unexpected_tag("AN-result-block", f"{where}.{position}", kind)
        return content_of(parts)

    def read_call_id(self, where: str, block: Object, key: str) -> str:
        if not is_plain_name(call_id := required(block, key, str)):
            message = f"{where}.{block['type']}.{key}: String should match pattern '{NAME_PATTERN}'"
            # Source: maximhq/bifrost#5097
            self.objection("AN-call-id-pattern", message)
        return call_id

    def read_tool(self, index: int, tool: Object) -> None:
        kind = optional(tool, "type", "custom")
        self.can_wait |= kind == _WAIT_TOOL
        if name := optional(tool, "name", ""):
            self.tool_names.append(name)
        if kind == "custom":
            self.check_fields(f"tools.{index}.custom.", tool, _TOOL_FIELDS)
            if not is_plain_name(name) or len(name) > 128:
                message = f"tools.{index}.custom.name: String should match pattern '^[a-zA-Z0-9_-]{{1,128}}$'"
                # Source: public code or notes with no stable address
                self.objection("AN-tool-name", message)
            self.add_tool(name, optional(tool, "description", ""), required(tool, "input_schema", dict))

    def read_choice(self) -> None:
        choice = section(self.body, "tool_choice")
        kind = optional(choice, "type", "auto")
        if kind != "auto":
            self.options["tool_choice"] = {"any": "required", "none": "none"}.get(kind) or required(choice, "name", str)
        if kind in ("any", "tool") and self.model in models.NO_FORCED_CHOICE:
            # Source: public code or notes with no stable address, `langchain-anthropic` 1.9.3
            self.objection("AN-forced-choice", 'tool_choice: type "tool" and "any" are not supported for this model.')
        if choice.get("disable_parallel_tool_use") is not None:
            self.options["parallel_tool_calls"] = not required(choice, "disable_parallel_tool_use", bool)

    def check_block(self, where: str, block: Object) -> str:
        kind = required(block, "type", str)
        if fields := _BLOCK_FIELDS.get(kind):
            if not block.keys() <= fields:
                self.check_fields(f"{where}.{kind}.", block, fields)
        elif kind not in _OTHER_BLOCKS:
            # Source: `anthropic` types
            self.unexpected_tag("AN-block-type", where, kind)
        return kind

    def unexpected_tag(self, rule: str, where: str, kind: str) -> None:
        self.objection(rule, f"{where}: Input tag '{kind}' found using 'type' does not match any of the expected tags")

    def check_fields(self, where: str, holder: Object, known: frozenset[str]) -> None:
        for key in holder:
            if key not in known:
                # Source: amrit110/oli#7, `anthropic` types
                self.objection("AN-extra-field", f"{where}{key}: Extra inputs are not permitted")

    def check_pair(self, before: Turn, turn: Turn) -> None:
        """Every call in one turn needs one result at the start of the next."""
        asked, answered = set(before.calls), set(turn.results)
        if len(asked) < len(before.calls):
            # Source: [history probes], trycua/cua#524
            self.objection("AN-call-id-dup", f"messages.{before.index}: `tool_use` ids must be unique")
        for call_id in repeated(turn.results):
            if call_id not in self.running:
                message = f"each tool_use must have a single result. Found multiple `tool_result` blocks: {call_id}"
                # Source: public code or notes with no stable address
                self.objection("AN-result-dup", f"messages.{turn.index}: {message}")
        if orphans := answered - asked - self.running:
            message = f"unexpected `tool_use_id` found in `tool_result` blocks: {', '.join(sorted(orphans))}."
            # Source: anthropics/claude-code#18947
            self.objection("AN-result-orphan", f"messages.{turn.index}: {message}")
        if (missing := asked - answered) or (asked and not turn.results_lead):
            ids = ", ".join(sorted(missing or asked))
            message = f"`tool_use` ids were found without `tool_result` blocks immediately after: {ids}."
            # Source of AN-call-unanswered: [tool calls], anthropics/claude-code#7929
            # Source of AN-result-not-first: [tool calls]
            self.objection(
                "AN-call-unanswered" if missing else "AN-result-not-first", f"messages.{before.index}: {message}"
            )

    def check_system(self, before: Turn, turn: Turn) -> None:
        """Checks the two ends of a run of system messages, one at a call."""
        if self.model not in models.CLAUDE:
            return
        if self.model in models.NO_SYSTEM_ROLE:
            if turn.role == "system":
                message = f"messages.{turn.index}: role 'system' is not supported on this model"
                # Source: [system messages], pydantic/pydantic-ai#6765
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
        # Source: [system messages]
        self.objection("AN-system-position", message)


def _image(block: Object) -> Part:
    source = required(block, "source", dict)
    if source.get("type") == "base64":
        return inline_image(required(source, "media_type", str), required(source, "data", str))
    return image_part(optional(source, "url", "") or optional(source, "file_id", ""))
