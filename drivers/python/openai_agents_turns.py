"""Conversations with the OpenAI Agents SDK: turns, pauses, and the places that can hold what was said."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import agents

import handoff_kit as kit
import openai_agents_results as results
from openai_agents_decisions import review
from openai_agents_options import Options
from openai_agents_outages import is_outage, past_outages
from openai_agents_tools import call_in
from output_models import output_text

DATABASE = "sessions.db"


class Conversation:
    """Its messages are in one of the SDK's sessions."""

    is_held_by_provider = False
    is_sent_by_id = False  # a request names the earlier messages, and does not repeat them

    def __init__(self, entry: Any, client: Any, options: Options) -> None:
        self.entry = entry
        self.client = client
        self.options = options
        self.session = options.session("conversation", ":memory:")
        self.paused: Any = None  # the result of a run that has paused in this process
        self.last_response: str | None = None
        self.conversation_id: str | None = None

    async def memory(self) -> kit.Json:
        """The options by which a run finds the earlier turns."""
        return {"session": self.session}

    async def input_from(self, items: list[kit.Json]) -> str | list[kit.Json]:
        """Most users give a single text as a string."""
        return items[0]["content"] if len(items) == 1 and isinstance(items[0]["content"], str) else items

    async def run(self, turn: kit.Json) -> kit.Json:
        if "store" in turn:
            self.session = self.options.session("conversation", Path(turn["store"], DATABASE))
        if "state" in turn:
            self.last_response, self.conversation_id = json.loads(turn["state"])
        messages = [*turn.get("history", []), {"role": "user", "content": turn["user"]}]
        items = [item for message in messages for item in items_from(message, self.options.namespace)]
        context = self.options.context(text=turn["context"]) if "context" in turn else None
        try:
            return await self.go_on(await self.input_from(items), turn, context=context)
        except agents.UserError as error:
            if str(error).startswith("Ambiguous "):  # the SDK has no class of error for two tools with one name
                raise kit.Invalid(error) from error
            raise

    async def resume(self, params: kit.Json) -> kit.Json:
        saved = json.loads(params["state"])
        if not await self.session.get_items():  # another process began it, and would share its database
            await self.session.add_items(saved["session"])
        self.conversation_id = saved["conversation_id"]
        state, waiting = await self.restored(saved["run"])
        results.observe_pauses("restored-pause", state.get_interruptions())
        # Another reviewer's copy, which is never resumed.
        spare, _ = await self.restored(saved["run"]) if self.options.reviews else (None, None)
        for decision in params["decisions"]:
            item = waiting[decision["id"]]
            if spare:
                review(state, spare, item, decision["approved"])
            if decision["approved"]:
                state.approve(item, **self.options.approval)
            else:
                state.reject(item, **self.options.rejection)
        results.resumed_state.set(state)
        past_outages.set(set())
        results.observe_progress("after-decisions")
        return await self.go_on(state, params)  # the state has the context

    async def restored(self, text: str) -> tuple[Any, kit.Json]:
        """The paused run's state, and its waiting calls by their ids."""
        if self.options.resumes_from_object and self.paused:
            state, waiting = self.paused.to_state(), self.paused.interruptions
        else:
            state = await agents.RunState.from_string(self.entry, text, **self.options.restoring)
            waiting = state.get_interruptions()
        return state, {item.call_id: item for item in waiting}

    async def go_on(self, given: Any, params: kit.Json, **options: Any) -> kit.Json:
        hooks, config = self.options.callbacks.hooks(), self.options.callbacks.run() | self.options.run
        options |= {"hooks": hooks, "run_config": agents.RunConfig(**config), **await self.memory()}
        options |= {"max_turns": params["step_limit"]} if "step_limit" in params else {}
        stream: list[Any] | None = [] if params.get("stream") else None
        try:
            result = await self.result_of(given, options, stream)
        finally:
            results.observe_progress("at-end")
            results.observe_session(await self.session.get_items())
        results.observe_result(result)
        if "store" in params:
            results.observe_database(Path(params["store"], DATABASE))
        if stream is not None:
            items = [event.item for event in stream if event.type == "run_item_stream_event"]
            results.observe_stream(stream)
            shown = {"streamed": "".join(texts_in(stream))}
        else:
            items = [] if result.interruptions else result.new_items  # the last result has those of the whole turn
            shown = {}
        return {**await self.outcome_of(result), **shown, "events": [*hooks.events, *call_events(items)]}

    async def result_of(self, given: Any, options: kit.Json, stream: list[Any] | None) -> Any:
        """If `stream` is a list, the run is streamed, and its events are added there."""
        try:
            if stream is None:
                return await agents.Runner.run(self.entry, given, **options)
            result = agents.Runner.run_streamed(self.entry, given, **options)
            async for event in result.stream_events():
                stream.append(event)
            return result
        except Exception as error:
            results.observe_error(error)
            if not is_outage(error):
                raise
        results.observe_progress("after-outage")
        return await self.result_of(given, options, stream)

    async def outcome_of(self, result: Any) -> kit.Json:
        if not result.interruptions:
            self.last_response = result.last_response_id
            state = json.dumps([self.last_response, self.conversation_id])
            return {"output": output_text(result.final_output), "state": state}
        calls = [(item.call_id, *call_in(item)) for item in result.interruptions]
        paused = [{"id": id, "tool": tool, "args": args} for id, tool, args in calls]
        self.paused, text = result, result.to_state().to_string(**self.options.saving)
        results.observe_fields("saved-state", json.loads(text))
        saved = {"run": text, "session": await self.session.get_items()}
        state = json.dumps({**saved, "conversation_id": self.conversation_id})
        return {"paused": paused, "state": state}


class ChainedConversation(Conversation):
    """The provider holds its messages, and each request names the response before it."""

    is_held_by_provider = is_sent_by_id = True

    async def memory(self) -> kit.Json:
        return {"previous_response_id": self.last_response, "auto_previous_response_id": True}


class StoredConversation(Conversation):
    """The provider holds its messages, under the id of a conversation."""

    is_held_by_provider = is_sent_by_id = True

    async def memory(self) -> kit.Json:
        self.conversation_id = self.conversation_id or (await self.client.conversations.create()).id
        return {"conversation_id": self.conversation_id}


class RemoteSessionConversation(StoredConversation):
    """The provider holds its messages for one of the SDK's sessions, which reads and writes them item by item."""

    is_sent_by_id = False

    async def memory(self) -> kit.Json:
        return {"session": agents.OpenAIConversationsSession(openai_client=self.client, **await super().memory())}


class ListConversation(Conversation):
    """The user holds its messages, and gives each run all of them. The SDK never sees the session that stores them."""

    async def memory(self) -> kit.Json:
        return {}

    async def input_from(self, items: list[kit.Json]) -> list[kit.Json]:
        return [*await self.session.get_items(), *items]

    async def outcome_of(self, result: Any) -> kit.Json:
        if not result.interruptions:
            await self.session.clear_session()
            await self.session.add_items(result.to_input_list())
        return await super().outcome_of(result)


MEMORIES = {
    "session": Conversation,
    "list": ListConversation,
    "previous-response": ChainedConversation,
    "conversation": StoredConversation,
    "remote-session": RemoteSessionConversation,
}


def texts_in(stream: list[Any]) -> Iterator[str]:
    for event in stream:
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            yield event.data.delta


def call_events(items: list[Any]) -> Iterator[kit.Json]:
    for item in items:
        is_call = item.type in ("tool_call_item", "handoff_call_item")  # streamed as tool_called and handoff_requested
        if is_call and getattr(item.raw_item, "type", None) == "function_call":  # not every other type has a name
            yield {"type": "call", "path": [], "name": item.raw_item.name, "call_id": item.raw_item.call_id}


def items_from(message: kit.Json, namespace: str | None) -> Iterator[kit.Json]:
    """Reasoning is left out: the SDK takes it only with the id that a provider gave it."""
    role, content = message["role"], message["content"]
    if role == "tool":
        yield {"type": "function_call_output", "call_id": message["call_id"], "output": kit.text_of(content)}
    elif role != "assistant":
        yield {"role": role, "content": content if isinstance(content, str) else [part_from(part) for part in content]}
    elif text := kit.text_of(content):
        parts = [{"type": "output_text", "text": text, "annotations": []}]
        yield {"type": "message", "role": role, "status": "completed", "content": parts}
    for call in message.get("calls", []):
        name = {"name": call["name"], **({"namespace": namespace} if namespace else {})}
        yield {"type": "function_call", "call_id": call["id"], **name, "arguments": json.dumps(call["args"])}


def part_from(part: kit.Json) -> kit.Json:
    if part["type"] == "image":
        return {"type": "input_image", "image_url": part["url"]}
    return {"type": "input_text", "text": part["text"]}
