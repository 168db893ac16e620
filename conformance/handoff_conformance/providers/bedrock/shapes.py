"""The other forms of a Converse reply."""

from handoff_conformance.providers import shaping
from handoff_conformance.providers.base import Shape
from handoff_conformance.providers.claude.models import TYPES_CALLS_ON_BEDROCK

# Source: Claude 3.7 and most other models, in pydantic-ai's cassettes
BARE_CALLS = Shape(
    "bare-calls",
    "A call has no `type`",
    shaping.has_calls,
    models=TYPES_CALLS_ON_BEDROCK,
)

ALL = (BARE_CALLS,)
