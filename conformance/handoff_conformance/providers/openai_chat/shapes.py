"""The other forms of a Chat Completions reply."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape

# Source: 11 of 34 streamed calls in pydantic-ai's cassettes
ROLE_ALONE = Shape(
    "role-alone",
    "The role has a chunk of its own before the first call",
    shaping.has_only_calls,
    plain=False,
)
# Source: pydantic/pydantic-ai#164
FILTER_CHUNK = Shape(
    "filter-chunk",
    "A first chunk has no choices, only Azure's content filter results",
    shaping.any_reply,
    plain=False,
)
# Source: awslabs/llmeter#34
USAGE_CHUNK = Shape(
    "usage-chunk",
    "A last chunk has only usage, even if the request did not ask for it",
    shaping.any_reply,
    plain=False,
    look_alike=True,
)
# Source: openai/openai-agents-python#3108
TEXT_AFTER_CALLS = Shape(
    "text-after-calls",
    "The text comes after the calls",
    shaping.has_text_and_calls,
    plain=False,
    look_alike=True,
)
# Source: sgl-project/sglang#3387
EMPTY_CONTENT = Shape(
    "empty-content",
    "`content` is empty, not null, beside calls",
    shaping.has_only_calls,
    look_alike=True,
)
# Source: Groq, with one call, in pydantic-ai's cassettes
WHOLE_CALLS = Shape(
    "whole-calls",
    "All the calls come whole in one chunk",
    shaping.has_calls,
    plain=False,
    look_alike=True,
)
# Source: Gemini's copy of the API, in pydantic-ai's cassettes
NO_CALL_IDS = Shape(
    "no-call-ids",
    "Each call's id is empty",
    shaping.has_calls,
    look_alike=True,
)

ALL = (ROLE_ALONE, FILTER_CHUNK, USAGE_CHUNK, TEXT_AFTER_CALLS, EMPTY_CONTENT, WHOLE_CALLS, NO_CALL_IDS)
