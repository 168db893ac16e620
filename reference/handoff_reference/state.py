"""What the graphs pass from node to node."""

import operator
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage


class State(TypedDict, total=False):
    """A built team keeps nothing. To go on with a conversation, pass back what came out, with a new `user`."""

    user: str | list[str | dict[str, Any]]
    inputs: dict[str, str]
    messages: list[BaseMessage]  # the conversation
    active: str  # the member that answered last
    output: str
    model_calls: int  # along this chain


class Visit(State, total=False):
    """One agent's stretch of a turn."""

    own: list[BaseMessage]  # since entry, without the latest reply and its results
    reply: AIMessage
    target: str | None  # where the reply hands off to
    typed_answer: str | None  # what the reply gave as its final object
    results: Annotated[dict[str, ToolMessage], operator.or_]  # by call id
