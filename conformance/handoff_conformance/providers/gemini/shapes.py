"""The other forms of a Gemini reply."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape
from handoff_conformance.providers.gemini import models

NO_CALL_IDS = Shape(
    "no-call-ids",
    "Calls have no id",
    "Gemini 2, and 155 of 175 calls on the previews of 3, in pydantic-ai's cassettes",
    shaping.has_calls,
    models=models.GIVES_CALL_IDS,
)
FINISH_WITH_CALLS = Shape(
    "finish-with-calls",
    "The chunk with the calls is the last, and has the `finishReason`",
    "Gemini 2 in pydantic-ai's cassettes",
    shaping.has_calls,
    plain=False,
    models=models.ENDS_ON_EMPTY_TEXT,
)

ALL = (NO_CALL_IDS, FINISH_WITH_CALLS)
