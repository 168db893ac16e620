"""The other forms of a Chat Completions reply."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape

ROLE_ALONE = Shape(
    "role-alone",
    "The role has a chunk of its own before the first call",
    "11 of 34 streamed calls in pydantic-ai's cassettes",
    shaping.has_only_calls,
    plain=False,
)
FILTER_CHUNK = Shape(
    "filter-chunk",
    "A first chunk has no choices, only Azure's content filter results",
    "pydantic/pydantic-ai#164",
    shaping.any_reply,
    plain=False,
)
USAGE_CHUNK = Shape(
    "usage-chunk",
    "A last chunk has only usage, even if the request did not ask for it",
    "awslabs/llmeter#34",
    shaping.any_reply,
    plain=False,
    look_alike=True,
)
TEXT_AFTER_CALLS = Shape(
    "text-after-calls",
    "The text comes after the calls",
    "openai/openai-agents-python#3108",
    shaping.has_text_and_calls,
    plain=False,
    look_alike=True,
)
EMPTY_CONTENT = Shape(
    "empty-content",
    "`content` is empty, not null, beside calls",
    "sgl-project/sglang#3387",
    shaping.has_only_calls,
    look_alike=True,
)
WHOLE_CALLS = Shape(
    "whole-calls",
    "All the calls come whole in one chunk",
    "Groq, with one call, in pydantic-ai's cassettes",
    shaping.has_calls,
    plain=False,
    look_alike=True,
)
NO_CALL_IDS = Shape(
    "no-call-ids",
    "Each call's id is empty",
    "Gemini's copy of the API, in pydantic-ai's cassettes",
    shaping.has_calls,
    look_alike=True,
)

ALL = (ROLE_ALONE, FILTER_CHUNK, USAGE_CHUNK, TEXT_AFTER_CALLS, EMPTY_CONTENT, WHOLE_CALLS, NO_CALL_IDS)
