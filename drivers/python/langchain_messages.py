"""The protocol's messages as LangChain's, and back. Nothing is joined or dropped: that is for the SDK to do."""

import handoff_kit as kit  # isort: skip

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

ROLES = {"system": "system", "human": "user", "ai": "assistant", "tool": "tool"}


def content_from(content: str | list[kit.Json]) -> Any:
    def block(part: kit.Json) -> kit.Json:
        if part["type"] == "image":
            return {"type": "image_url", "image_url": {"url": part["url"]}}
        return {"type": part["type"], part["type"]: part["text"]}

    return content if isinstance(content, str) else [block(part) for part in content]


def content_to(content: Any) -> str | list[kit.Json]:
    def part(block: kit.Json) -> kit.Json:
        if block["type"] == "image_url":
            return {"type": "image", "url": block["image_url"]["url"]}
        return {"type": block["type"], "text": block[block["type"]]}

    return content if isinstance(content, str) else [part(block) for block in content]


def message_from(message: kit.Json) -> BaseMessage:
    content = content_from(message["content"])
    if message["role"] == "tool":
        return ToolMessage(content, tool_call_id=message["call_id"], name=message.get("name"))
    if message["role"] == "assistant":
        reply = AIMessage(content)
        reply.tool_calls = message.get("calls", [])  # the constructor takes only objects for arguments
        return reply
    return (SystemMessage if message["role"] == "system" else HumanMessage)(content)


def message_to(message: BaseMessage) -> kit.Json:
    converted: kit.Json = {"role": ROLES[message.type], "content": content_to(message.content)}
    if isinstance(message, ToolMessage):
        converted["call_id"] = message.tool_call_id
    if isinstance(message, AIMessage) and message.tool_calls:
        converted["calls"] = [{"id": c["id"], "name": c["name"], "args": c["args"]} for c in message.tool_calls]
    return converted
