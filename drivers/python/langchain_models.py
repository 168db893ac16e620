"""LangChain's five chat clients, with retries off. Each is imported on first use, and shares what is slow to set up."""

import ssl
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

import httpx
from langchain_core.language_models import BaseChatModel

Settings = dict[str, Any]  # `temperature` and `max_tokens`, under the names that most clients have for them
THINKING = {"thinking": {"type": "adaptive"}}


def chat_model(
    provider: str, id: str, base_url: str, api_key: str, reasoning: bool = False, settings: Settings | None = None
) -> BaseChatModel:
    return CLIENTS[provider](id, base_url, api_key, reasoning, settings or {})


def _openai(
    id: str, base_url: str, api_key: Any, reasoning: bool, settings: Settings, responses: bool = False
) -> BaseChatModel:
    from langchain_openai import ChatOpenAI

    options: dict[str, Any] = _http("openai") | ({"reasoning": {"summary": "auto"}} if reasoning and responses else {})
    return ChatOpenAI(model=id, base_url=base_url, api_key=api_key, use_responses_api=responses, **options, **settings)


def _anthropic(id: str, base_url: str, api_key: Any, reasoning: bool, settings: Settings) -> BaseChatModel:
    from langchain_anthropic import ChatAnthropic

    options: dict[str, Any] = _http("anthropic") | (THINKING if reasoning else {}) | {"max_tokens": 4096} | settings
    return ChatAnthropic(model_name=id, base_url=base_url, api_key=api_key, **options)


def _bedrock(id: str, base_url: str, api_key: str, reasoning: bool, settings: Settings) -> BaseChatModel:
    from langchain_aws import ChatBedrockConverse

    config = import_module("botocore.config").Config(region_name="us-east-1", retries={"total_max_attempts": 1})
    keys = {"aws_access_key_id": api_key, "aws_secret_access_key": api_key}
    client = _aws_session().create_client("bedrock-runtime", endpoint_url=base_url, config=config, **keys)
    fields = THINKING if reasoning and "claude" in id else None
    # Without `bedrock_client` a second client is made, for a control API that nothing here calls.
    return ChatBedrockConverse(
        model=id, client=client, bedrock_client=client, additional_model_request_fields=fields, **settings
    )


def _gemini(id: str, base_url: str, api_key: str, reasoning: bool, settings: Settings) -> BaseChatModel:
    from google.genai import Client, types

    options = types.HttpOptions(base_url=base_url, **_gemini_http())
    client = Client(api_key=api_key, vertexai=False, http_options=options)
    return _gemini_pattern(id, api_key, reasoning, **settings).model_copy(update={"client": client})


@cache
def _gemini_pattern(id: str, api_key: str, reasoning: bool, **settings: Any) -> BaseChatModel:
    """Kept alive and copied: a model that owns its connections can hang other requests when it is collected."""
    from langchain_google_genai import ChatGoogleGenerativeAI

    return ChatGoogleGenerativeAI(
        model=id, api_key=api_key, vertexai=False, retries=1, include_thoughts=reasoning, **settings
    )


@cache
def _gemini_http() -> dict[str, Any]:
    tls = dict.fromkeys(["verify", "ssl"], ssl.create_default_context())  # or each client loads the certificates anew
    clients = {"httpx_client": httpx.Client(), "httpx_async_client": httpx.AsyncClient()}
    return {**clients, "client_args": tls, "async_client_args": tls}


@cache
def _http(package: str) -> dict[str, Any]:
    sdk = import_module(package)
    clients = {"http_client": sdk.DefaultHttpxClient(), "http_async_client": sdk.DefaultAsyncHttpxClient()}
    return {**clients, "max_retries": 0}


@cache
def _aws_session() -> Any:
    return import_module("botocore.session").Session()


CLIENTS: dict[str, Callable[[str, str, str, bool, Settings], BaseChatModel]] = {
    "openai-chat": _openai,
    "openai-responses": partial(_openai, responses=True),
    "anthropic": _anthropic,
    "bedrock": _bedrock,
    "gemini": _gemini,
}
