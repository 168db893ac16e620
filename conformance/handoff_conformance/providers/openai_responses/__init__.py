"""OpenAI Responses."""

from handoff_conformance.providers.openai_responses.provider import OpenAIResponses

PROVIDER = OpenAIResponses()
