"""Each official client, reduced to: send a body, and give back the reply as it would go into the next request."""

import json

import anthropic
import boto3
import botocore.config
import openai
from google import genai

from providers.wire import without


class Chat:
    refused = openai.BadRequestError
    thinking = ()

    def __init__(self, url):
        self.client = openai.OpenAI(base_url=url, api_key="dummy", max_retries=0, _strict_response_validation=True)

    def send(self, body, stream):
        if not stream:
            message = self.client.chat.completions.create(**body).choices[0].message
        else:
            with self.client.chat.completions.stream(**body, stream_options={"include_usage": True}) as events:
                completion = events.get_final_completion()
            assert completion.usage.total_tokens
            message = completion.choices[0].message
        return [message.model_dump(exclude_none=True)]


class Responses(Chat):
    thinking = (("reasoning", {"summary": "auto"}),)

    def send(self, body, stream):
        if not stream:
            return [item.to_dict() for item in self.client.responses.create(**body).output]
        items = []
        for event in self.client.responses.create(**body, stream=True):
            match event.type.removeprefix("response."):  # from the deltas alone, since the last event repeats it all
                case "output_item.added":
                    items.append(event.item.to_dict())
                case "content_part.added":
                    items[-1]["content"].append(event.part.to_dict())
                case "reasoning_summary_part.added":
                    items[-1]["summary"].append(event.part.to_dict())
                case "output_text.delta":
                    items[-1]["content"][-1]["text"] += event.delta
                case "reasoning_summary_text.delta":
                    items[-1]["summary"][-1]["text"] += event.delta
                case "function_call_arguments.delta":
                    items[-1]["arguments"] += event.delta
        assert event.type == "response.completed"
        return items


class Anthropic:
    refused = anthropic.BadRequestError
    thinking = (("thinking", {"type": "adaptive"}),)

    def __init__(self, url):
        self.client = anthropic.Anthropic(
            base_url=url, api_key="dummy", max_retries=0, _strict_response_validation=True
        )

    def send(self, body, stream):
        if not stream:
            message = self.client.messages.create(**body)
        else:
            with self.client.messages.stream(**body) as events:
                message = events.get_final_message()
        return [{"role": message.role, "content": [block.to_dict(exclude_none=True) for block in message.content]}]


class Bedrock:
    thinking = (("additionalModelRequestFields", {"thinking": {"type": "adaptive"}}),)

    def __init__(self, url):
        session = boto3.Session(aws_access_key_id="dummy", aws_secret_access_key="dummy", region_name="us-east-1")
        config = botocore.config.Config(retries={"total_max_attempts": 1}, defaults_mode="legacy")
        self.client = session.client("bedrock-runtime", endpoint_url=url, config=config)
        self.refused = self.client.exceptions.ValidationException

    def send(self, body, stream):
        body = without(body, "model") | {"modelId": body["model"]}
        if not stream:
            return [self.client.converse(**body)["output"]["message"]]
        blocks = {}
        for event in self.client.converse_stream(**body)["stream"]:
            if start := event.get("contentBlockStart"):
                blocks[start["contentBlockIndex"]] = start["start"]
            elif delta := event.get("contentBlockDelta"):
                _append(blocks.setdefault(delta["contentBlockIndex"], {}), delta["delta"])
        assert event["metadata"]["usage"]["totalTokens"]
        for block in blocks.values():
            if call := block.get("toolUse"):
                call["input"] = json.loads(call["input"] or "{}")
            elif reasoning := block.get("reasoningContent"):
                block["reasoningContent"] = {"reasoningText": reasoning}
        return [{"role": "assistant", "content": list(blocks.values())}]


def _append(block, delta):
    for key, value in delta.items():
        if isinstance(value, dict):
            _append(block.setdefault(key, {}), value)
        else:
            block[key] = block.get(key, "") + value


class Gemini:
    refused = genai.errors.ClientError
    thinking = (("config", {"thinking_config": {"include_thoughts": True}}),)

    def __init__(self, url):
        self.client = genai.Client(vertexai=False, api_key="dummy", http_options={"base_url": url})

    def send(self, body, stream):
        models = self.client.models
        chunks = list(models.generate_content_stream(**body)) if stream else [models.generate_content(**body)]
        chunks = [chunk for chunk in chunks if chunk.candidates]
        assert chunks[-1].candidates[0].finish_reason == "STOP"
        parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
        return [genai.types.Content(role="model", parts=parts)]


CLIENTS = {
    "openai-chat": Chat,
    "openai-responses": Responses,
    "anthropic": Anthropic,
    "bedrock": Bedrock,
    "gemini": Gemini,
}
