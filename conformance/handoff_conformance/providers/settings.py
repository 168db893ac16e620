"""An agent's model settings, as the five APIs spell them."""

from typing import Any

from handoff_conformance.providers.models import Models

# Newer models refuse or ignore a temperature, and their clients rightly leave it out. ADK also leaves it out under the
# newest version of Anthropic's own API, so Claude gets one only on Bedrock.
TAKES_TEMPERATURE = Models(r"gpt-4|anthropic\.claude-[a-z]+-4-[0-6]\b|gemini-[12]\.")

_SECTIONS = "generationConfig", "generation_config", "inferenceConfig"
_NAMES = {"temperature": "temperature"} | dict.fromkeys(
    ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxTokens", "maxOutputTokens"), "max_tokens"
)


def settings_in(body: dict[str, Any]) -> dict[str, Any]:
    """The `temperature` and `max_tokens` that a request sets."""
    holders = [body, *(body[key] for key in _SECTIONS if isinstance(body.get(key), dict))]
    return {name: holder[key] for holder in holders for key, name in _NAMES.items() if holder.get(key) is not None}
