"""Conversations with a LlamaIndex workflow: turns, pauses, and the protocol's messages as the SDK's."""

import json
from typing import Any

from llama_index.core.agent.workflow import AgentInput
from llama_index.core.base.llms.types import ChatMessage, ImageBlock, TextBlock, ThinkingBlock, ToolCallBlock
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.storage.chat_store import SimpleChatStore
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

import handoff_kit as kit


class Chat:
    """A `Context` keeps the messages and the active agent. With a memory alone, every turn starts at the root agent."""

    def __init__(self, workflow: Any, llm: Any, starts_at_root: bool) -> None:
        self.workflow = workflow
        self.kept = (
            {"memory": ChatMemoryBuffer.from_defaults(llm=llm)} if starts_at_root else {"ctx": Context(workflow)}
        )
        self.handler: Any = None
        self.stream: Any = None
        self.active: str | None = None

    async def run(self, turn: kit.Json) -> kit.Json:
        user = message_from({"role": "user", "content": turn["user"]})
        if "state" in turn:
            self.load(turn["state"])
        history = [*map(message_from, turn.get("history", []))]
        self.start(user_msg=user, chat_history=history, max_iterations=turn.get("step_limit"), **self.kept)
        outcome = await self.read_events()
        return outcome | ({"state": self.dump()} if "store" in turn and "output" in outcome else {})

    def dump(self) -> str:
        return json.dumps(self.kept["ctx"].to_dict()) if "ctx" in self.kept else self.kept["memory"].chat_store.json()

    def load(self, state: str) -> None:
        if "ctx" in self.kept:
            self.kept["ctx"] = Context.from_dict(self.workflow, json.loads(state))
        else:
            self.kept["memory"].chat_store = SimpleChatStore.model_validate_json(state)

    async def resume(self, params: kit.Json) -> kit.Json:
        if self.handler is None:  # another process began the turn
            context = Context.from_dict(self.workflow, json.loads(params["state"]))
            self.kept = {"ctx": context} if "ctx" in self.kept else {"memory": await context.store.get("memory", None)}
            self.start(ctx=context)
        for decision in params["decisions"]:
            self.handler.ctx.send_event(HumanResponseEvent(key=decision["id"], approved=decision["approved"]))
        return await self.read_events()

    def start(self, **given: Any) -> None:
        self.handler = self.workflow.run(**given)
        self.stream = self.handler.stream_events()
        self.active = None

    async def read_events(self) -> kit.Json:
        """Until the turn pauses or ends. As in the SDK's guide, a hand-off shows as a change of the current agent."""
        handoffs = []
        async for event in self.stream:
            if isinstance(event, AgentInput):
                if self.active not in (None, event.current_agent_name):
                    handoffs.append({"type": "handoff", "source": self.active, "target": event.current_agent_name})
                self.active = event.current_agent_name
            elif isinstance(event, InputRequiredEvent):
                paused = [{"id": event.key, "tool": event.tool, "args": event.args}]
                return {"paused": paused, "state": json.dumps(self.handler.ctx.to_dict()), "events": handoffs}
        return {"output": str(await self.handler), "events": handoffs}


def message_from(message: kit.Json) -> Any:
    content = message["content"]
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    blocks = [block_from(part) for part in parts if part["type"] == "image" or part["text"]]
    for call in message.get("calls", []):
        blocks.append(ToolCallBlock(tool_call_id=call["id"], tool_name=call["name"], tool_kwargs=call["args"]))
    result_of = {"tool_call_id": message["call_id"]} if message["role"] == "tool" else {}
    return ChatMessage(role=message["role"], blocks=blocks, additional_kwargs=result_of)


def block_from(part: kit.Json) -> Any:
    if part["type"] == "image":
        media_type, data = kit.decode_data_url(part["url"])
        return ImageBlock(image=data, image_mimetype=media_type)
    return TextBlock(text=part["text"]) if part["type"] == "text" else ThinkingBlock(content=part["text"])
