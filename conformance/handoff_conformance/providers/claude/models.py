"""Claude's models, by what sets them apart."""

from handoff_conformance.providers.models import Models

CLAUDE = Models(r"claude")
REASONS = Models(r"claude-(?!haiku)[a-z]+-[5-9]")
HIDES_THINKING = Models(r"claude-[a-z]+-(4-[7-9]|[5-9])")
BINDS_THINKING = Models(r"claude-(fable-[6-9]|(fable-5-[1-9]|(opus|sonnet)-5-[56]|haiku-5-5|mythos-5-2)\b)")
NO_PREFILL = Models(r"claude-[a-z]+-(4-[6-9]|[5-9])")
NO_SYSTEM_ROLE = Models(r"claude-(3|[a-z]+-4(?!-[89]))")
NO_FORCED_CHOICE = Models(r"claude-((opus|sonnet)-5-[56]|(fable|mythos)-5-[12])\b")
RAISED_STRICT_LIMITS = Models(r"claude-(opus|sonnet)-5-6\b")
NAMES_CALLER = Models(r"claude-[a-z]+-[4-9]")
TYPES_CALLS_ON_BEDROCK = Models(r"claude-[a-z]+-(4-[5-9]|[5-9])")
