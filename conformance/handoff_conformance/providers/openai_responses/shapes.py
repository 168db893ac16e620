"""The other forms of a reply from the Responses API."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape
from handoff_conformance.providers.openai_responses import models

# Source: openai/openai-agents-js#1117
TEXT_PARTS = Shape("text-parts", "The message has its text in two parts", shaping.has_text_to_split)
# Source: Web searches in pydantic-ai's cassettes
SEARCH_BLOCKS = Shape(
    "search-blocks",
    "A `web_search_call` item comes before the answer",
    shaping.is_answer,
    on_request=True,
)
# Source: Models before GPT-5.4, in pydantic-ai's cassettes
NO_PHASE = Shape(
    "no-phase",
    "The message has no `phase`",
    lambda reply: reply.has_text,
    models=models.GIVES_PHASE,
)
# Source: adrianliechti/wingman#72
TEXT_AFTER_CALLS = Shape(
    "text-after-calls",
    "The message comes after the calls",
    shaping.has_text_and_calls,
    look_alike=True,
)

ALL = (TEXT_PARTS, SEARCH_BLOCKS, NO_PHASE, TEXT_AFTER_CALLS)
