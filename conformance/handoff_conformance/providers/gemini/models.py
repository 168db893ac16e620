"""Gemini's models, by what sets them apart."""

from handoff_conformance.providers.models import Models

SIGNS = Models(r"gemini-(2\.5|[3-9])")
NEEDS_SIGNATURES = Models(r"gemini-(?!3-pro-image)[3-9]")
NO_PREFILL = Models(r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9])")
NO_FUNCTION_ROLE = Models(r"gemini-(3\.[5-9]|[4-9])")
RESULTS_ALONE_ON_VERTEX = Models(r"gemini-3\.[67]-flash")
GIVES_CALL_IDS = Models(r"^gemini-3-|gemini-(3\.|[4-9])")  # on Vertex AI, the previews of Gemini 3 give none
NO_JSON_WITH_FUNCTIONS = Models(r"gemini-[12]\.")
ENDS_ON_EMPTY_TEXT = Models(r"gemini-[3-9]")
