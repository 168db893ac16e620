"""Reads and checks a Responses request, including the stored items that the request refers to."""

from itertools import pairwise

from handoff_conformance.messages.model import TEXT_INPUT, Message, Part, content_of, parts_of
from handoff_conformance.providers.base import Objection
from handoff_conformance.providers.decoding import (
    Object,
    Unreadable,
    objects,
    optional,
    parse_arguments,
    required,
    section,
)
from handoff_conformance.providers.openai_common import OpenAIReader
from handoff_conformance.providers.openai_responses import models
from handoff_conformance.providers.openai_responses.calls import (
    CALL_TYPES,
    name_and_arguments,
    patch_result,
    shell_result,
)
from handoff_conformance.providers.openai_responses.store import (
    ID_PREFIXES,
    conversation_id,
    items_of,
    no_conversation,
    type_of,
)
from handoff_conformance.providers.openai_responses.tools import OfferedTool, offered_tools
from handoff_conformance.providers.reader import image_part, is_plain_name, names, reasoning_part, repeated, text_part

# The fields in the official SDK's types, betas included, then Codex's and Azure's.
_REQUEST_FIELDS = names("""
    access_programs background background_options context_management conversation image include input instructions
    max_output_tokens max_tool_calls metadata model moderation multi_agent parallel_tool_calls previous_response_id
    prompt prompt_cache_key prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier
    storage_routing store stream stream_options temperature text tool_choice tools top_logprobs top_p truncation user
    client_metadata user_security_context
""")
_PART_TYPES = (
    *("input_text", "input_image", "input_audio", "output_text", "refusal", "input_file"),
    *("computer_screenshot", "summary_text", "encrypted_content"),
)


class ResponsesReader(OpenAIReader):
    prefix = "OR"

    def read(self) -> None:
        self.item_ids: list[tuple[str, str]] = []  # each item's id, empty where it has none, and its type
        self.needs_output: dict[str, str | None] = {}  # by call id: what OpenAI names the call, if it needs an output
        # A captured request may hold calls of a shell that OpenAI ran itself, so only its functions are judged.
        call_types = CALL_TYPES.values() if self.issued else [CALL_TYPES["function"]]
        self.nouns = {each.item: each.noun for each in call_types}
        self.answered: list[str] = []
        self.reply: Message | None = None  # the assistant message that further output items join
        if all(self.body.get(key) is None for key in ("input", "previous_response_id", "conversation", "prompt")):
            raise Unreadable("'input' is required")
        self.check_stored_history()

        self.add_system(optional(self.body, "instructions", ""))
        inherited, own = items_of(self.body, self.issued)
        self.each("inherited", inherited, self.read_item)
        self.stored_messages, self.reply = len(self.messages), None
        self.each("input", own, self.read_item)
        for tool in (offered := offered_tools(self.body, [*inherited, *own])):
            self.read_tool(tool)
        self.read_options()
        self.read_text_format()
        self.check_pairs()
        self.check_namespaces(own, offered)
        self.check_item_ids()
        self.check_fields("OR-unknown-field", _REQUEST_FIELDS)
        if section(self.body, "reasoning").get("effort") and self.model in models.NO_REASONING_ITEMS:
            message = "Unsupported parameter: 'reasoning.effort' is not supported with this model."
            self.objection("OR-effort-model", message, "reasoning.effort", "unsupported_parameter")

    def read_tool(self, tool: OfferedTool) -> None:
        if tool.definition["type"] == "function":
            self.check_name(tool.name, f"{tool.param}.name")
            self.read_function(tool.definition, tool.param, "OR-tool-schema", "OR-strict-schema")
        else:
            self.add_tool(tool.name, optional(tool.definition, "description", ""), TEXT_INPUT)

    def check_stored_history(self) -> None:
        previous, conversation = optional(self.body, "previous_response_id", ""), conversation_id(self.body)
        # A captured request may refer to items that only the server has.
        self.history_is_partial = self.issued is None and bool(previous or conversation)
        if previous and conversation:
            message = "Mutually exclusive parameters: give only one of 'previous_response_id' or 'conversation'."
            self.objection("OR-two-histories", message, code="mutually_exclusive_parameters")
        if self.issued and previous and previous not in self.issued.histories:
            message = f"Previous response with id '{previous}' not found."
            self.objection("OR-previous-not-found", message, "previous_response_id", "previous_response_not_found")
        if self.issued and conversation and conversation not in self.issued.conversations:
            self.objections.append(no_conversation(conversation))

    def read_item(self, index: int, item: Object) -> None:
        kind, item_id = type_of(item), optional(item, "id", "")
        self.item_ids.append((item_id, kind))
        if kind == "item_reference":
            self.history_is_partial |= self.issued is None
            if not self.issued or not self.check_stored(item_id):
                return
            item = self.issued.items[item_id].item
            kind = item["type"]
        if item.get("id") is not None and kind in ID_PREFIXES:
            self.check_prefix(index, item_id, ID_PREFIXES[kind])
        if kind == "message":
            self.read_message(index, item)
        elif kind in self.nouns:
            self.read_call(index, item)
        elif kind.removesuffix("_output") in self.nouns:
            self.read_result(index, item)
        elif kind == "reasoning":
            self.read_reasoning(index, item_id, item)
        elif kind == "tool_search_call":  # the client's own search, which a function's output may answer
            self.needs_output.setdefault(optional(item, "call_id", ""), None)

    def read_message(self, index: int, item: Object) -> None:
        role, content = item.get("role"), self.read_content(index, item, "content")
        if "name" in item:
            self.unknown_parameter("OR-message-name", f"input[{index}].name")
        if role == "assistant":
            if self.reply and all(part["type"] == "reasoning" for part in parts_of(self.reply["content"])):
                self.reply["content"] = content_of([*parts_of(self.reply["content"]), *parts_of(content)])
            else:
                self.open_reply(content)
            return
        self.reply = None
        if role == "user":
            self.messages.append({"role": "user", "content": content})
        elif role == "system" or role == "developer":
            self.add_system(content)
        else:
            raise Unreadable("'role' must be system, developer, user or assistant")

    def open_reply(self, content: str | list[Part]) -> Message:
        self.reply = {"role": "assistant", "content": content}
        self.messages.append(self.reply)
        return self.reply

    def read_content(self, index: int, item: Object, key: str) -> str | list[Part]:
        if isinstance(content := item.get(key), str):
            return content
        parts: list[Part] = []
        required(item, key, list)
        for position, part in enumerate(objects(item, key)):
            kind = required(part, "type", str)
            if kind == "input_text" or kind == "output_text":
                parts.append(text_part(required(part, "text", str)))
                if kind == "input_text" and item.get("role") == "assistant":
                    message = "Invalid value: 'input_text'. Supported values are: 'output_text' and 'refusal'."
                    self.warn("OR-part-type", message, f"input[{index}].content[{position}]", "invalid_value")
            elif kind == "refusal":
                parts.append(text_part(required(part, "refusal", str)))
            elif kind == "input_image":
                parts.append(image_part(optional(part, "image_url", "") or optional(part, "file_id", "")))
            elif kind not in _PART_TYPES:
                message = f"Invalid value: '{kind}'. Supported values are: {', '.join(map(repr, _PART_TYPES))}."
                self.objection("OR-part-unknown", message, f"input[{index}].{key}[{position}].type", "invalid_value")
        return content_of(parts)

    def read_call(self, index: int, item: Object) -> None:
        name, arguments = name_and_arguments(item, self.issued)
        required(item, "call_id", str)
        call_id = self.read_call_id(index, item)
        if item["type"] == "function_call":
            self.check_name(name, f"input[{index}].name")
        self.needs_output[call_id] = None if item.get("async") else self.nouns[item["type"]]
        reply = self.reply or self.open_reply("")
        reply.setdefault("calls", []).append({"id": call_id, "name": name, "args": parse_arguments(arguments)})

    def read_result(self, index: int, item: Object) -> None:
        self.reply = None
        if call_id := self.read_call_id(index, item):
            self.answered.append(call_id)
        text_of = {"shell_call_output": shell_result, "apply_patch_call_output": patch_result}.get(item["type"])
        self.add_result(call_id, text_of(item) if text_of else self.read_content(index, item, "output"))

    def read_call_id(self, index: int, item: Object) -> str:
        if len(call_id := optional(item, "call_id", "")) > 64:
            self.too_long("OR-call-id-length", f"input[{index}].call_id", call_id, 64, refuses=False)
        return call_id

    def read_reasoning(self, index: int, item_id: str, item: Object) -> None:
        encrypted, content = optional(item, "encrypted_content", ""), objects(item, "content")
        thought = self.thought(encrypted)
        if self.issued and encrypted and not (thought and thought.signer == "openai"):
            message = f"The encrypted content for item {item_id} could not be verified."
            self.objection("OR-encrypted-foreign", message, code="invalid_encrypted_content")
        elif self.issued and item_id and not encrypted:
            self.check_stored(item_id)
            if known := self.issued.items.get(item_id):
                thought = self.thought(known.item.get("encrypted_content", ""))
        self.check_required("OR-field-required", item, f"input[{index}]", "summary")
        if "status" in item and item["status"] is None:
            self.unknown_parameter("OR-reasoning-status", f"input[{index}].status")
        if content:
            param = f"input[{index}].content"
            message = f"Invalid '{param}': array too long. Expected an array with maximum length 0."
            self.warn("OR-reasoning-content", message, param, "array_above_max_length")
        if self.model in models.NO_REASONING_ITEMS:
            message = "Reasoning input items can only be provided to a reasoning or computer use model."
            self.warn("OR-reasoning-wrong-model", message, "input")
        plain_text = "".join(optional(part, "text", "") for part in objects(item, "summary") + content)
        self.open_reply([reasoning_part(plain_text or (thought.text if thought else ""))])

    def read_text_format(self) -> None:
        if output := section(self.body, "text", "format"):
            needed = ("name", "schema") if output.get("type") == "json_schema" else ("type",)
            self.check_required("OR-field-required", output, "text.format", *needed)
            self.read_output_format(output, "text.format.schema", "OR-strict-schema")

    def check_name(self, name: str, param: str) -> None:
        if not is_plain_name(name):
            self.mismatch("OR-tool-name", param)
        elif len(name) > 128:
            self.too_long("OR-tool-name", param, name, 128)

    def check_prefix(self, index: int, item_id: str, prefix: str) -> None:
        if not item_id.startswith(f"{prefix}_"):
            param = f"input[{index}].id"
            message = f"Invalid '{param}': '{item_id}'. Expected an ID that begins with '{prefix}'."
            # Only one report says that `msg-1` fails where `msg_1` passes.
            self.objection("OR-item-id-prefix", message, param, "invalid_value", refuses=not item_id.startswith(prefix))

    def check_stored(self, item_id: str) -> bool:
        known = self.issued.items.get(item_id) if self.issued else None
        if known and known.stored:
            return True
        message = f"Item with id '{item_id}' not found."
        if self.body.get("store") is False:
            message += " Items are not persisted when `store` is set to false."
        self.objections.append(Objection("OR-item-not-found", message, status=404, param="input"))
        return False

    def check_pairs(self) -> None:
        if self.history_is_partial:
            return
        answered = set(self.answered)
        for call_id in self.answered:
            if call_id not in self.needs_output:
                message = f"No tool call found for function call output with call_id {call_id}."
                self.objection("OR-result-orphan", message, "input")
        for call_id, noun in self.needs_output.items():
            if noun and call_id not in answered:
                self.objection("OR-call-unanswered", f"No tool output found for {noun} {call_id}.", "input")

    def check_namespaces(self, items: list[Object], offered: list[OfferedTool]) -> None:
        outside = {each.name for each in offered if not each.namespace}
        only_inside = {each.name for each in offered} - outside
        for index, item in enumerate(items):
            if type_of(item) == "function_call" and item["name"] in only_inside and not item.get("namespace"):
                message = (
                    f"Missing namespace for function_call '{item['name']}'. It does not exist in the default "
                    "namespace. Round-trip the model's function_call item with its namespace field included."
                )
                self.objection("OR-call-namespace", message, f"input[{index}].namespace")

    def check_item_ids(self) -> None:
        ids = [item_id for item_id, _ in self.item_ids if item_id]
        for item_id in repeated(ids):
            self.objection("OR-item-id-dup", f"Duplicate item found with id {item_id}.", "input")
        if not self.issued or not ids:
            return
        present = set(ids)
        for (item_id, _), (next_id, next_type) in pairwise([*self.item_ids, ("", "")]):
            if not (known := self.issued.items.get(item_id)):
                continue
            item = f"Item '{item_id}' of type '{known.item['type']}' was provided without its required"
            if known.stored and known.follower_id and known.follower_id != next_id:
                # The Vercel AI SDK leaves out a call's item id on purpose, and no recording shows what OpenAI answers.
                is_proven = bool(next_id) or next_type != "function_call"
                self.objection("OR-reasoning-no-follower", f"{item} following item.", "input", refuses=is_proven)
            if known.reasoning_id and known.reasoning_id not in present:
                self.objection("OR-item-no-reasoning", f"{item} 'reasoning' item: '{known.reasoning_id}'.", "input")
