"""The other forms of a reply from Anthropic's API."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape
from handoff_conformance.providers.claude import models

TEXT_PARTS = Shape(
    "text-parts",
    "The text is in two blocks",
    "Answers with citations in pydantic-ai's cassettes",
    shaping.has_text_to_split,
)
SEARCH_BLOCKS = Shape(
    "search-blocks",
    "A server tool's call and result come before the answer",
    "langchain-ai/deepagentsjs#608",
    shaping.is_answer,
    on_request=True,
)
BARE_CALLS = Shape(
    "bare-calls",
    "A call has no `caller`",
    "57 of 91 calls before Claude 4.6 in pydantic-ai's cassettes",
    shaping.has_calls,
    models=models.NAMES_CALLER,
)

ALL = (TEXT_PARTS, SEARCH_BLOCKS, BARE_CALLS)
