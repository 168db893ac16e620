"""The wire APIs that the stand-in speaks."""

from handoff_conformance.providers.anthropic import Anthropic
from handoff_conformance.providers.base import Provider
from handoff_conformance.providers.bedrock import Bedrock
from handoff_conformance.providers.gemini import Gemini
from handoff_conformance.providers.openai_chat import OpenAIChat
from handoff_conformance.providers.openai_responses import OpenAIResponses

PROVIDERS: dict[str, Provider] = {
    provider.name: provider for provider in (OpenAIChat(), OpenAIResponses(), Anthropic(), Bedrock(), Gemini())
}
