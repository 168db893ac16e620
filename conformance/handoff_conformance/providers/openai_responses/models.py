"""The models that the Responses API treats differently."""

from handoff_conformance.providers.models import Models

REASONS = Models(r"^(o\d|gpt-5(?!\.[1-4]|.*chat)|gpt-[6-9])")
NO_REASONING_ITEMS = Models(r"^gpt-[34]")
GIVES_PHASE = Models(r"^gpt-(5\.[4-9]|[6-9])")
