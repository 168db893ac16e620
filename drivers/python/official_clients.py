"""The providers' own clients, for SDKs that take one. Each has retries off, and shares what is slow to set up."""

import ssl
from functools import cache
from importlib import import_module
from typing import Any

from handoff_kit import Json

THINKING = {"thinking": {"type": "adaptive"}}  # Claude's, on Anthropic and on Bedrock


def openai_client(model: Json) -> Any:
    return _base_client("openai", "AsyncOpenAI").copy(base_url=model["base_url"], api_key=model["api_key"])


def anthropic_client(model: Json) -> Any:
    return _base_client("anthropic", "AsyncAnthropic").copy(base_url=model["base_url"], api_key=model["api_key"])


def gemini_client(model: Json) -> Any:
    from google.genai import Client, types

    return Client(api_key=model["api_key"], vertexai=False, http_options=types.HttpOptions(**gemini_options(model)))


def gemini_options(model: Json) -> Json:
    return {"base_url": model["base_url"], **_gemini_http()}


def bedrock_client(model: Json) -> Any:
    from botocore.config import Config

    no_retries = Config(retries={"total_max_attempts": 1})
    return _aws_session().client("bedrock-runtime", endpoint_url=model["base_url"], config=no_retries)


@cache
def _base_client(package: str, name: str) -> Any:
    """A client to copy, so that the copies share one connection pool."""
    return getattr(import_module(package), name)(api_key="unset", max_retries=0)


@cache
def _gemini_http() -> Json:
    import httpx

    tls = dict.fromkeys(["verify", "ssl"], ssl.create_default_context())  # or each client loads the certificates anew
    clients = {"httpx_client": httpx.Client(), "httpx_async_client": httpx.AsyncClient()}
    return {**clients, "client_args": tls, "async_client_args": tls}


@cache
def _aws_session() -> Any:
    import boto3

    return boto3.Session(aws_access_key_id="unset", aws_secret_access_key="unset", region_name="us-east-1")
