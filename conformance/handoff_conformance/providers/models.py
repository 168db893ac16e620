"""What sets models apart, as far as the rules and replies depend on it. An unknown model has no traits."""

import re
from functools import lru_cache
from typing import Literal

Trait = Literal[
    "claude",
    "nova",
    "reasons",
    "hides-thinking",
    "binds-thinking",
    "no-prefill",
    "no-system-role",
    "disputed-system-role",
    "no-system-prompt",
    "no-forced-choice",
    "no-parallel-flag",
    "no-reasoning-items",
    "no-reasoning-blocks",
    "no-signatures",
    "user-first",
    "results-alone",
    "signs",
    "needs-signatures",
    "no-function-role",
    "results-alone-on-vertex",
]

# Searched for anywhere in the id, since Bedrock puts a region, a vendor or an ARN in front.
TRAITS: dict[Trait, str] = {
    "claude": r"claude",
    "nova": r"amazon\.nova",
    "reasons": r"^(o\d|gpt-5(?!\.[1-4]|.*chat)|gpt-[6-9])|claude-(?!haiku)[a-z]+-[5-9]|deepseek\.r1|gpt-oss",
    "hides-thinking": r"claude-[a-z]+-(4-[7-9]|[5-9])",
    "binds-thinking": r"claude-fable-(5-[1-9]\b|[6-9])",
    "no-prefill": r"claude-[a-z]+-(4-[6-9]|[5-9])|gemini-(3\.5-flash-lite|3\.[6-9]|[4-9])",
    "no-system-role": r"claude-(3|[a-z]+-4(?!-[89]))",
    "disputed-system-role": r"claude-sonnet-5(?!-\d\b)",
    "no-system-prompt": r"mistral-7b-instruct",
    "no-forced-choice": r"claude-((opus|sonnet)-5-[56]|fable-5-[12])\b",
    "no-parallel-flag": r"^o3-mini",
    "no-reasoning-items": r"^gpt-[34]",
    "no-reasoning-blocks": r"amazon\.nova-pro-v1",
    "no-signatures": r"\b(openai|qwen|minimax|moonshot(ai)?)\.",
    "user-first": r"amazon\.nova|meta\.llama|\b(mistral|cohere|ai21|writer)\.",
    "results-alone": r"meta\.llama|\bmistral\.",
    "signs": r"gemini-(2\.5|[3-9])",
    "needs-signatures": r"gemini-(?!3-pro-image)[3-9]",
    "no-function-role": r"gemini-(3\.[5-9]|[4-9])",
    "results-alone-on-vertex": r"gemini-3\.[67]-flash",
}


@lru_cache(maxsize=64)
def traits_of(model: str) -> frozenset[Trait]:
    return frozenset(trait for trait, pattern in TRAITS.items() if re.search(pattern, model[:2048]))
