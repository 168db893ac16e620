"""Anthropic Messages."""

from handoff_conformance.providers.anthropic.provider import Anthropic

PROVIDER = Anthropic()
