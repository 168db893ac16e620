"""The providers' own clients, for SDKs that take one. Each has retries off, and shares what is slow to set up."""

import ssl
from functools import cache
from importlib import import_module
from typing import Any

from handoff_kit import Json

THINKING = {"thinking": {"type": "adaptive"}}  # Claude's, on Anthropic and on Bedrock


def openai_client(model: Json) -> Any:
    return _pattern("openai", "AsyncOpenAI").copy(base_url=model["base_url"], api_key=model["api_key"])


def anthropic_client(model: Json) -> Any:
    return _pattern("anthropic", "AsyncAnthropic").copy(base_url=model["base_url"], api_key=model["api_key"])


def gemini_client(model: Json) -> Any:
    from google.genai import Client, types

    options = types.HttpOptions(base_url=model["base_url"], **_gemini_http())
    return Client(api_key=model["api_key"], vertexai=False, http_options=options)


@cache
def _pattern(package: str, name: str) -> Any:
    """Its copies share one connection pool."""
    return getattr(import_module(package), name)(api_key="unset", max_retries=0)


@cache
def _gemini_http() -> Json:
    import httpx

    tls = dict.fromkeys(["verify", "ssl"], ssl.create_default_context())  # or each client loads the certificates anew
    clients = {"httpx_client": httpx.Client(), "httpx_async_client": httpx.AsyncClient()}
    return {**clients, "client_args": tls, "async_client_args": tls}
