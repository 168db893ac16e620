"""A reply that is cut off or refused fails its turn or task, so that nobody takes a part of an answer for the whole."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

CONVERT_CHUNK = "_convert_chunk_to_generation_chunk"
# Where each client puts the provider's reason for ending a reply, and the reasons that are bad.
REASON_FIELDS = ("finish_reason", "status", "stop_reason", "stopReason")
BAD_REASONS = (
    "length",
    "incomplete",
    "max_tokens",
    "MAX_TOKENS",
    "refusal",
    "content_filter",
    "content_filtered",
    "SAFETY",
)


def keeping_refusals(model: BaseChatModel) -> BaseChatModel:
    """LangChain's client for Chat Completions drops a refusal that is streamed, and has no public way to keep one."""
    if not (convert := getattr(model, CONVERT_CHUNK, None)):
        return model

    def keep(chunk: dict[str, Any], *rest: Any) -> Any:
        piece, choices = convert(chunk, *rest), chunk.get("choices") or [{}]
        if piece and (refusal := (choices[0].get("delta") or {}).get("refusal")):
            piece.message.additional_kwargs["refusal"] = refusal
        return piece

    object.__setattr__(copy := model.model_copy(), CONVERT_CHUNK, keep)
    return copy


def check(reply: AIMessage) -> None:
    for field in REASON_FIELDS:
        if (reason := reply.response_metadata.get(field)) in BAD_REASONS:
            raise RuntimeError(f"the model's reply ended with {reason}")
    blocks = (block for block in reply.content if isinstance(block, dict))
    if reply.additional_kwargs.get("refusal") or any(block.get("type") == "refusal" for block in blocks):
        raise RuntimeError("the model refused to answer")
