"""Conversations with a Pydantic AI agent: turns, pauses, and the protocol's messages as the SDK's."""

import json
from collections.abc import AsyncIterable
from typing import Any

import pydantic_ai as ai

import handoff_kit as kit


class Chat:
    """Agents hold no state, so the application keeps the `Conversation` that each run gives back."""

    def __init__(self, entry: Any) -> None:
        self.entry = entry
        self.conversation = ai.Conversation()
        self.token = ai.CancellationToken()

    async def run(self, turn: kit.Json) -> kit.Json:
        if "state" in turn:
            self.conversation = ai.ConversationTypeAdapter.validate_json(turn["state"])
        self.conversation.messages += map(message_from, with_tool_names(turn.get("history", [])))
        return await self.run_agent(turn, user_prompt=prompt_from(turn["user"]))

    async def resume(self, params: kit.Json) -> kit.Json:
        self.conversation = ai.ConversationTypeAdapter.validate_json(params["state"])
        approvals = {decision["id"]: decision["approved"] for decision in params["decisions"]}
        results = self.conversation.deferred_tool_requests.build_results(approvals=approvals)
        return await self.run_agent(params, deferred_tool_results=results)

    async def run_agent(self, params: kit.Json, **given: Any) -> kit.Json:
        self.token = ai.CancellationToken()
        options = {"cancellation_token": self.token, **stream_options(params.get("stream", False))}
        if "step_limit" in params:
            options["usage_limits"] = ai.UsageLimits(request_limit=params["step_limit"])
        try:
            result = await self.entry.run(conversation=self.conversation, **given, **options)
        except ai.AgentRunError as error:  # carries what a failed or cancelled run had finished
            self.conversation = error.conversation or self.conversation
            raise
        self.conversation = result.conversation
        if not isinstance(result.output, ai.DeferredToolRequests):
            output = result.output if isinstance(result.output, str) else json.dumps(result.output)
            return {"output": output} | ({"state": self.dump()} if "store" in params else {})
        paused = [
            {"id": call.tool_call_id, "tool": call.tool_name, "args": call.args_as_dict()}
            for call in result.output.approvals
        ]
        return {"paused": paused, "state": self.dump()}

    def dump(self) -> str:
        return str(ai.ConversationTypeAdapter.dump_json(self.conversation).decode())


def stream_options(stream: bool) -> kit.Json:
    """An event handler makes a run stream. `deps` tells the run's tools to stream the agents that they call."""
    return {"deps": stream, "event_stream_handler": read_events if stream else None}


async def read_events(context: Any, events: AsyncIterable[Any]) -> None:
    async for _ in events:
        pass


def with_tool_names(history: list[kit.Json]) -> list[kit.Json]:
    """The SDK wants each result to name its tool."""
    names = {call["id"]: call["name"] for message in history for call in message.get("calls", [])}
    return [{"name": names.get(message.get("call_id")), **message} for message in history]


def message_from(message: kit.Json) -> Any:
    role, content = message["role"], message["content"]
    if role == "system":
        return ai.ModelRequest([ai.SystemPromptPart(kit.text_of(content))])
    if role == "user":
        return ai.ModelRequest([ai.UserPromptPart(prompt_from(content))])
    if role == "tool":
        return ai.ModelRequest([ai.ToolReturnPart(message["name"], kit.text_of(content), message["call_id"])])
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    said = [
        (ai.TextPart if part["type"] == "text" else ai.ThinkingPart)(part["text"]) for part in parts if part["text"]
    ]
    calls = [ai.ToolCallPart(call["name"], call["args"], call["id"]) for call in message.get("calls", [])]
    return ai.ModelResponse([*said, *calls])


def prompt_from(content: str | list[kit.Json]) -> str | list[Any]:
    if isinstance(content, str):
        return content
    return [part["text"] if part["type"] == "text" else ai.BinaryContent.from_data_uri(part["url"]) for part in content]
