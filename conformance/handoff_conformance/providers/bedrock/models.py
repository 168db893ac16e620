"""Bedrock's models besides Claude, by what sets them apart."""

from handoff_conformance.providers.models import Models

REASONS = Models(r"deepseek\.r1|gpt-oss")
NO_SYSTEM_PROMPT = Models(r"mistral-7b-instruct")
NO_REASONING_BLOCKS = Models(r"amazon\.nova-pro-v1")
NO_SIGNATURES = Models(r"\b(openai|qwen|minimax|moonshot(ai)?)\.")
USER_FIRST = Models(r"amazon\.nova|meta\.llama|\b(mistral|cohere|ai21|writer)\.")
RESULTS_ALONE = Models(r"meta\.llama|\b(mistral|writer)\.")
CALLS_ALONE = Models(r"meta\.llama|\bmistral\.")
REASONS_LAST = Models(r"deepseek\.r1")
