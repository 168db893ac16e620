"""Amazon Bedrock Converse."""

from handoff_conformance.providers.bedrock.provider import Bedrock

PROVIDER = Bedrock()
