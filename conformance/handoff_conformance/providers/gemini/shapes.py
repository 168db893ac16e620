"""The other forms of a Gemini reply."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape
from handoff_conformance.providers.gemini import models

# Source: Gemini 2, and the previews of Gemini 3 on Vertex AI, in pydantic-ai's cassettes
NO_CALL_IDS = Shape(
    "no-call-ids",
    "Calls have no id",
    shaping.has_calls,
    models=models.GIVES_CALL_IDS,
)
# Source: Gemini 2 in pydantic-ai's cassettes
FINISH_WITH_CALLS = Shape(
    "finish-with-calls",
    "The chunk with the calls is the last, and has the `finishReason`",
    shaping.has_calls,
    plain=False,
    models=models.ENDS_ON_EMPTY_TEXT,
)
# Source: google/adk-js#289
USAGE_CHUNK = Shape(
    "usage-chunk",
    "A last chunk has only usage, and no `candidates`",
    shaping.any_reply,
    plain=False,
)

ALL = (NO_CALL_IDS, FINISH_WITH_CALLS, USAGE_CHUNK)
