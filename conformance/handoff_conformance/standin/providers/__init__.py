"""The wire APIs that the stand-in speaks."""

from handoff_conformance.standin.providers.base import Provider
from handoff_conformance.standin.providers.openai_chat import OpenAIChat

PROVIDERS: dict[str, Provider] = {provider.name: provider for provider in (OpenAIChat(),)}
