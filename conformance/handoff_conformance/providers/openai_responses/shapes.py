"""The other forms of a reply from the Responses API."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape
from handoff_conformance.providers.openai_responses import models

TEXT_PARTS = Shape(
    "text-parts", "The message has its text in two parts", "openai/openai-agents-js#1117", shaping.has_text_to_split
)
SEARCH_BLOCKS = Shape(
    "search-blocks",
    "A `web_search_call` item comes before the answer",
    "Web searches in pydantic-ai's cassettes",
    shaping.is_answer,
    on_request=True,
)
NO_PHASE = Shape(
    "no-phase",
    "The message has no `phase`",
    "Models before GPT-5.4, in pydantic-ai's cassettes",
    lambda reply: reply.has_text,
    models=models.GIVES_PHASE,
)
TEXT_AFTER_CALLS = Shape(
    "text-after-calls",
    "The message comes after the calls",
    "adrianliechti/wingman#72",
    shaping.has_text_and_calls,
    look_alike=True,
)

ALL = (TEXT_PARTS, SEARCH_BLOCKS, NO_PHASE, TEXT_AFTER_CALLS)
