"""The suite's models and messages, as Strands takes them. Its clients always stream."""

import handoff_kit as kit  # isort: skip

from typing import Any

import boto3
from botocore.config import Config
from strands.models import BedrockModel
from strands.models.anthropic import AnthropicModel
from strands.models.gemini import GeminiModel
from strands.models.openai import OpenAIModel
from strands.models.openai_responses import OpenAIResponsesModel

from official_clients import THINKING, anthropic_client, gemini_client, openai_client

AWS = boto3.Session(aws_access_key_id="unset", aws_secret_access_key="unset", region_name="us-east-1")

# The class, its client, the parameters that turn reasoning on, and the name of the token limit.
MODELS: dict[str, tuple[Any, Any, kit.Json, str]] = {
    "anthropic": (AnthropicModel, anthropic_client, THINKING, "max_tokens"),
    "gemini": (GeminiModel, gemini_client, {"thinking_config": {"include_thoughts": True}}, "max_output_tokens"),
    "openai-chat": (OpenAIModel, openai_client, {}, "max_completion_tokens"),
    "openai-responses": (OpenAIResponsesModel, openai_client, {"reasoning": {"summary": "auto"}}, "max_output_tokens"),
}
PROVIDERS = ["bedrock", *MODELS]


def model_from(model: kit.Json) -> Any:
    settings = model.get("settings", {})
    if model["provider"] == "bedrock":
        return BedrockModel(
            model_id=model["id"],
            boto_session=AWS,
            endpoint_url=model["base_url"],
            boto_client_config=Config(retries={"total_max_attempts": 1}),
            additional_request_fields=THINKING if model["reasoning"] and "claude" in model["id"] else None,
            **settings,
        )
    make, client, reasoning, limit = MODELS[model["provider"]]
    params = {limit if name == "max_tokens" else name: value for name, value in settings.items()}
    return make(model_id=model["id"], client=client(model), params=params | (reasoning if model["reasoning"] else {}))


def block_from(part: kit.Json) -> kit.Json:
    if part["type"] == "text":
        return {"text": part["text"]}
    media_type, data = kit.decode_data_url(part["url"])
    return {"image": {"format": media_type.removeprefix("image/"), "source": {"bytes": data}}}
