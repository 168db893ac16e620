"""Google Gemini."""

from handoff_conformance.providers.gemini.provider import Gemini

PROVIDER = Gemini()
