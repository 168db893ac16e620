"""The other forms of a reply from Anthropic's API."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape
from handoff_conformance.providers.claude import models

# Source: Answers with citations in pydantic-ai's cassettes
TEXT_PARTS = Shape(
    "text-parts",
    "The text is in two blocks",
    shaping.has_text_to_split,
)
# Source: langchain-ai/deepagentsjs#608
SEARCH_BLOCKS = Shape(
    "search-blocks",
    "A server tool's call and result come before the answer",
    shaping.is_answer,
    on_request=True,
)
# Source: The older calls of Claude 4 and 4.5 in pydantic-ai's cassettes
BARE_CALLS = Shape(
    "bare-calls",
    "A call has no `caller`",
    shaping.has_calls,
    models=models.NAMES_CALLER,
)

ALL = (TEXT_PARTS, SEARCH_BLOCKS, BARE_CALLS)
