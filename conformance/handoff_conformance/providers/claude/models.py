"""Claude's models, by what sets them apart."""

from handoff_conformance.providers.models import Models

CLAUDE = Models(r"claude")
REASONS = Models(r"claude-(?!haiku)[a-z]+-[5-9]")
HIDES_THINKING = Models(r"claude-[a-z]+-(4-[7-9]|[5-9])")
BINDS_THINKING = Models(r"claude-fable-(5-[1-9]\b|[6-9])")
NO_PREFILL = Models(r"claude-[a-z]+-(4-[6-9]|[5-9])")
NO_SYSTEM_ROLE = Models(r"claude-(3|[a-z]+-4(?!-[89]))")
NO_FORCED_CHOICE = Models(r"claude-((opus|sonnet)-5-[56]|fable-5-[12])\b")
NAMES_CALLER = Models(r"claude-[a-z]+-[4-9]")
TYPES_CALLS_ON_BEDROCK = Models(r"claude-[a-z]+-(4-[5-9]|[5-9])")
