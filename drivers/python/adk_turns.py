"""Turns with Google's ADK: sessions, their history, pauses for confirmation, and what a turn's events amount to."""

import asyncio
import re
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.apps import App
from google.adk.events import Event
from google.adk.runners import InMemoryRunner, Runner
from google.adk.sessions import Session
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai import types

import handoff_kit as kit
from adk_callbacks import Observer

CONFIRMATION = "adk_request_confirmation"
CONTEXT_KEY = "run_context"  # in the session's state


class Turns:
    def __init__(self, root: Any, is_flow: bool, may_pause: bool) -> None:
        # Without this, a paused flow never reaches its later steps, and no agent waits for a call that is left open.
        resumability = {"is_resumable": is_flow or may_pause}
        app = App(name="app", root_agent=root, plugins=[Observer("observer")], resumability_config=resumability)
        self.runner = InMemoryRunner(app=app)
        self.is_flow = is_flow
        self.sessions: dict[str, str] = {}  # by conversation
        self.aborts: dict[str, asyncio.Event] = {}

    async def run(self, turn: kit.Json) -> kit.Json:
        if "store" in turn:
            store = SqliteSessionService(str(Path(turn["store"], "sessions.db")))
            self.runner = Runner(app=self.runner.app, session_service=store)
        if "state" in turn:
            self.sessions[turn["conversation"]] = turn["state"]
        if self.is_flow or turn["conversation"] not in self.sessions:
            inputs = {state_key(f"inputs.{name}"): value for name, value in turn.get("inputs", {}).items()}
            await self.open(turn, inputs, [*events_from(turn.get("history", []), self.runner.agent.name)])
        return await self.go_on([*parts_from(turn["user"] or "Begin.")], turn)  # ADK starts only on a message

    async def resume(self, params: kit.Json) -> kit.Json:
        if params["conversation"] not in self.sessions:  # another process began it, and would share its database
            saved = Session.model_validate_json(params["state"])
            await self.open(params, saved.state, saved.events)
        answers = [
            types.FunctionResponse(id=decision["id"], name=CONFIRMATION, response={"confirmed": decision["approved"]})
            for decision in params["decisions"]
        ]
        return await self.go_on([types.Part(function_response=answer) for answer in answers], params)

    async def cancel(self, params: kit.Json) -> None:
        self.aborts[params["conversation"]].set()

    def ids(self, params: kit.Json) -> kit.Json:
        return {"user_id": "user", "session_id": self.sessions[params["conversation"]]}

    async def open(self, params: kit.Json, state: kit.Json, events: list[Any]) -> None:
        self.sessions[params["conversation"]] = uuid.uuid4().hex
        session = await self.runner.session_service.create_session(app_name="app", state=state, **self.ids(params))
        for event in events:
            await self.runner.session_service.append_event(session, event)

    async def go_on(self, parts: list[Any], params: kit.Json) -> kit.Json:
        abort = self.aborts[params["conversation"]] = asyncio.Event()
        config = RunConfig(streaming_mode=StreamingMode.SSE if params.get("stream") else StreamingMode.NONE)
        config.max_llm_calls = params.get("step_limit", config.max_llm_calls)
        message = types.Content(role="user", parts=parts)
        delta = {CONTEXT_KEY: params["context"]} if "context" in params else None
        stream = self.runner.run_async(
            **self.ids(params), new_message=message, state_delta=delta, run_config=config, abort_signal=abort
        )
        shown = [event async for event in stream]
        events = [event for event in shown if not (event.partial or event.actions.end_of_agent)]
        handoffs = [
            {"type": "handoff", "source": event.author, "target": str(event.actions.transfer_to_agent)}
            for event in events
            if event.actions.transfer_to_agent
        ]
        # Only partial events are shown, since a whole event repeats their text.
        common = {"events": handoffs, "streamed": "".join(text_of(event) for event in shown if event.partial)}
        session = await self.runner.session_service.get_session(app_name="app", **self.ids(params))
        if paused := [*paused_calls(session.events)]:
            return {"paused": paused, "state": session.model_dump_json(), **common}
        return {"output": output_of(events[-1]), "state": self.sessions[params["conversation"]], **common}


def paused_calls(events: list[Any]) -> Iterator[kit.Json]:
    """The last invocation's open requests for confirmation. ADK does not repeat one that a resume leaves open."""
    answered = {response.id for event in events for response in event.get_function_responses()}
    for event in (each for each in events if each.invocation_id == events[-1].invocation_id):
        for request in event.get_function_calls():
            if request.name == CONFIRMATION and request.id not in answered:
                call = request.args["originalFunctionCall"]
                kit.observe("pause", {"agent": event.author, "tool": call["name"]})
                yield {"id": request.id, "tool": call["name"], "args": call.get("args", {})}


def output_of(last: Any) -> str:
    if last.error_code:
        raise RuntimeError(f"{last.error_code}: {last.error_message}")
    return text_of(last)


def text_of(event: Any) -> str:
    parts = (event.content and event.content.parts) or []
    return "".join(part.text or "" for part in parts if not part.thought)


def state_key(port: str) -> str:
    return re.sub(r"\W", "_", port)


def parts_from(content: str | list[kit.Json]) -> Iterator[Any]:
    for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if part["type"] == "image":
            media_type, data = kit.decode_data_url(part["url"])
            yield types.Part.from_bytes(data=data, mime_type=media_type)
        elif part["type"] == "text" and part["text"]:
            yield types.Part(text=part["text"])


def events_from(history: list[kit.Json], entry: str) -> Iterator[Any]:
    """Reasoning is left out: providers take it only with their own signature."""
    names = {call["id"]: call["name"] for message in history for call in message.get("calls", [])}
    for message in history:
        role, parts = message["role"], [*parts_from(message["content"])]
        parts += [types.Part(function_call=call) for call in message.get("calls", [])]
        if role == "tool":
            id, response = message["call_id"], {"result": kit.text_of(message["content"])}
            parts = [types.Part(function_response=types.FunctionResponse(id=id, name=names[id], response=response))]
        content = types.Content(role="model" if role == "assistant" else "user", parts=parts)
        yield Event(author=entry if role in ("assistant", "tool") else "user", content=content)
