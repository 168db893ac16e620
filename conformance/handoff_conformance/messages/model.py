"""The one message form, which belongs to no provider. Cases, snapshots, transcripts and the protocol share it."""

from collections.abc import Iterable
from typing import Any, Literal, NotRequired, TypedDict

# The names in a `Prompt` of the tools that a request offers by their type alone. No function can have such a name.
BUILT_IN_TOOLS = {"shell": "openai.shell", "apply_patch": "openai.apply_patch"}
TEXT_INPUT = {"type": "string"}  # the parameters of a tool that is no function


class Part(TypedDict):
    type: Literal["text", "reasoning", "image"]
    text: NotRequired[str]
    url: NotRequired[str]


class Call(TypedDict):
    id: str
    name: str
    args: Any


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[Part]
    calls: NotRequired[list[Call]]
    call_id: NotRequired[str]
    name: NotRequired[str]


class Tool(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]


class Options(TypedDict, total=False):
    """Options that steer the reply. A key is there only if the request sets it."""

    parallel_tool_calls: bool
    tool_choice: str  # "none", "required" or a tool's name; "auto" is every provider's default and is left out
    output_schema: dict[str, Any]  # the JSON Schema that the answer must fit, by the provider's own option


class Prompt(TypedDict):
    """All that a model can see of one request."""

    system: str
    messages: list[Message]
    tools: list[Tool]
    options: Options


def content_of(parts: Iterable[Part]) -> str | list[Part]:
    """The normal form of a message's content: empty texts are dropped, and a single text becomes a string."""
    kept = [part for part in parts if part["type"] != "text" or part["text"]]
    if not kept:
        return ""
    return kept[0]["text"] if len(kept) == 1 and kept[0]["type"] == "text" else kept


def parts_of(content: str | list[Part]) -> list[Part]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content


def text_of(content: str | list[Part]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


def calls_in(messages: Iterable[Message]) -> list[Call]:
    return [call for message in messages for call in message.get("calls", ())]
