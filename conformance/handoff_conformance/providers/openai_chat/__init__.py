"""OpenAI Chat Completions."""

from handoff_conformance.providers.openai_chat.provider import OpenAIChat

PROVIDER = OpenAIChat()
