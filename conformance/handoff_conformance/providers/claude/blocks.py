"""Turns made of blocks, and the rules that Claude applies on both Anthropic's API and Bedrock."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import pairwise

from handoff_conformance.messages.model import Call, Part, Prompt, parts_of, text_of
from handoff_conformance.providers.base import Issued, ModelReply, Received, Thought
from handoff_conformance.providers.claude import models, strict
from handoff_conformance.providers.decoding import Object, optional, section
from handoff_conformance.providers.reader import Reader, reasoning_part, text_part

PREFILL = "This model does not support assistant message prefill. The conversation must end with a user message."


@dataclass(slots=True)
class MergedTurn:
    """A run of messages with one role, which both APIs merge into one before validation."""

    index: int  # of its first message
    role: str
    kinds: list[str] = field(default_factory=list)  # of its blocks, by Anthropic's names; "blank" for white space
    calls: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    @property
    def results_come_first(self) -> bool:
        return self.kinds[: len(self.results)].count("tool_result") == len(self.results)


@dataclass(frozen=True)
class ReplayedThinking:
    """A genuine thinking block in a request."""

    where: str
    text: str
    thought: Thought
    turn: MergedTurn
    messages_before: int


class BlockReader(Reader):
    """Subclasses open each message, pass its blocks to the `add_` methods and close it."""

    model_error_prefix = ""  # in front of an error that comes from the model and not from the API around it
    raises_strict_limits = False  # for the models that have higher ones; nobody has shown that Bedrock does

    def __init__(self, body: Object, model: str, issued: Issued | None) -> None:
        super().__init__(body, model, issued)
        self.turns: list[MergedTurn] = []
        self.turn = MergedTurn(0, "")
        self.replayed: list[ReplayedThinking] = []
        self.strict_tools: dict[str, Object] = {}  # the schemas, by their tool's place in the request
        self.parts: list[Part] = []
        self.calls: list[Call] = []

    def open_message(self, index: int, role: str) -> None:
        if role != self.turn.role:
            self.turn = MergedTurn(index, role)
            self.turns.append(self.turn)

    def close_message(self, *, even_if_empty: bool) -> None:
        if self.parts or self.calls or even_if_empty:
            self.add_message(self.turn.role, self.parts, self.calls)
            self.parts, self.calls = [], []

    def add_text(self, text: str) -> None:
        self.turn.kinds.append("blank" if text.isspace() else "text")
        self.parts.append(text_part(text))

    def add_call(self, call: Call) -> None:
        self.turn.kinds.append("tool_use")
        self.turn.calls.append(call["id"])
        self.calls.append(call)

    def add_result(self, call_id: str, content: str | list[Part]) -> None:
        self.close_message(even_if_empty=False)
        self.turn.kinds.append("tool_result")
        self.turn.results.append(call_id)
        super().add_result(call_id, content)

    def add_thinking(self, text: str, signature: str | None) -> None:
        thought = self.thought(signature or "")
        self.turn.kinds.append("thinking")
        self.parts.append(reasoning_part(text or (thought.text if thought else "")))

    def check_signature(self, where: str, text: str, signature: str | None) -> None:
        thought = self.thought(signature or "")
        if signature is None:
            self.model_objection("AN-thinking-unsigned", f"{where}.thinking.signature: Field required")
        elif thought and thought.signer == "claude":
            self.replayed.append(ReplayedThinking(where, text, thought, self.turn, len(self.messages)))
        elif self.issued or not signature:
            self.model_objection("AN-thinking-foreign", f"{where}: Invalid `signature` in `thinking` block")

    def model_objection(self, rule: str, message: str, *, refuses: bool = True) -> None:
        self.objection(rule, self.model_error_prefix + message, refuses=refuses)

    def check_claude(self, thinking: Object, prefill_rule: str) -> None:
        for turn in self.turns:
            if set(turn.kinds) == {"blank"}:
                message = f"messages.{turn.index}: text content blocks must contain non-whitespace text"
                self.model_objection("AN-text-blank", message)
        if self.turn.role == "assistant" and self.model in models.CLAUDE:
            if self.model in models.NO_PREFILL:
                self.model_objection(prefill_rule, PREFILL)
            elif self.turn.kinds[-1:] in (["text"], ["blank"]) and text_of(self.messages[-1]["content"])[-1:].isspace():
                message = "messages: final assistant content cannot end with trailing whitespace"
                self.model_objection("AN-prefill-space", message)
        if self.replayed:
            self.check_unmodified()
            dropped = optional(section(thinking, "block_binding"), "prefix_mismatch_behavior", "") == "drop_block"
            if self.model in models.BINDS_THINKING and not dropped:
                self.check_binding()
        if thinking.get("type") == "enabled":
            self.check_loop_starts_with_thinking()
            if thinking.get("budget_tokens") is None:
                self.model_objection("AN-field-required", "thinking.enabled.budget_tokens: Field required")
        if self.options.get("tool_choice", "none") != "none":
            self.check_forced_choice(thinking)
        self.check_strict_schemas()

    def check_forced_choice(self, thinking: Object) -> None:
        if self.model in models.NO_FORCED_CHOICE:
            message = 'tool_choice: type "tool" and "any" are not supported for this model.'
            self.model_objection("AN-forced-choice", message)
        elif thinking.get("type") == "enabled":  # with adaptive thinking, recordings show it accepted
            self.model_objection("AN-thinking-forced", "Thinking may not be enabled when tool_choice forces tool use.")

    def check_strict_schemas(self) -> None:
        output = self.options.get("output_schema", {})
        for where, schema in {**self.strict_tools, "output_config.format.schema": output}.items():
            if error := next(strict.schema_errors(schema), None):
                self.model_objection("AN-strict-schema", f"{where}: {error}")
        raised = self.raises_strict_limits and self.model in models.RAISED_STRICT_LIMITS
        for error in strict.limit_errors(list(self.strict_tools.values()), output, raised=raised):
            self.model_objection("AN-strict-limit", error, refuses=not raised)  # the raised number has one source

    def check_unmodified(self) -> None:
        latest = next((turn for turn in reversed(self.turns) if turn.role == "assistant"), None)
        blocks = [block for block in self.replayed if block.turn is latest]
        edited = [block for block in blocks if block.thought.shown and block.text != block.thought.text]
        moved = [second for first, second in pairwise(blocks) if first.thought.serial > second.thought.serial]
        for block in (edited + moved)[:1]:
            message = "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified."
            self.model_objection("AN-thinking-modified", f"{block.where}: {message}")

    def check_binding(self) -> None:
        digests = conversation_digests(self.prompt())
        for block in self.replayed:
            if block.thought.bound_to not in (None, digests[block.messages_before]):
                message = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
                self.model_objection("AN-thinking-prefix", f"{block.where}: {message}")

    def check_loop_starts_with_thinking(self) -> None:
        first_turn = None
        for turn in reversed(self.turns):
            if turn.calls:
                first_turn = turn
            elif not turn.results:
                break
        if not first_turn or first_turn.kinds[0] in ("thinking", "redacted_thinking"):
            return
        # If the script gave these calls no thinking, the client had no block to send back.
        if not (self.issued and first_turn.calls[0] in self.issued.calls_without_thinking):
            found = f"Expected `thinking` or `redacted_thinking`, but found `{first_turn.kinds[0]}`."
            self.model_objection(
                "AN-thinking-missing", f"messages.{first_turn.index}.content.0.type: {found}", refuses=False
            )


def output_format(fields: Object) -> Object:
    """Claude's own option for a typed answer, or the beta option that came before it."""
    return section(fields, "output_config", "format") or section(fields, "output_format")


def conversation_digests(prompt: Prompt) -> list[bytes]:
    """One digest for each number of leading messages. Earlier thinking may be left out, and messages merged."""
    running = sha256(_canonical([prompt["system"], prompt["tools"]]))
    digests = [running.digest()]
    for message in prompt["messages"]:
        blocks = [part for part in parts_of(message["content"]) if part["type"] != "reasoning"]
        for block in (*blocks, *message.get("calls", ())):
            running.update(_canonical([message["role"], message.get("call_id"), block]))
        digests.append(running.digest())
    return digests


def _canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


def signed_thinking(received: Received, settings: Object, reply: ModelReply, issued: Issued) -> tuple[str, str] | None:
    """The text and signature of the block that Claude would put first, given the request's `thinking` settings."""
    mode = settings.get("type")
    if not (mode != "disabled" if mode else received.model in models.REASONS):
        return None
    if not reply.reasoning:
        issued.calls_without_thinking.update(call.id for call in reply.calls)
        return None
    shown = (
        settings.get("display") or ("omitted" if received.model in models.HIDES_THINKING else "summarized")
    ) != "omitted"
    bound_to = (
        conversation_digests(received.prompt)[-1]
        if received.prompt and received.model in models.BINDS_THINKING
        else None
    )
    return reply.reasoning if shown else "", issued.sign("claude", reply.reasoning, shown=shown, bound_to=bound_to)
