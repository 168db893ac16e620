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

CONFIRMATION = "adk_request_confirmation"


class Turns:
    def __init__(self, root: Any, is_flow: bool) -> None:
        resumability = {"is_resumable": is_flow}  # or a flow that has paused never reaches its later steps
        self.runner = InMemoryRunner(app=App(name="app", root_agent=root, resumability_config=resumability))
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
        stream = self.runner.run_async(**self.ids(params), new_message=message, run_config=config, abort_signal=abort)
        events = [event async for event in stream if not (event.partial or event.actions.end_of_agent)]
        handoffs = [
            {"type": "handoff", "source": event.author, "target": str(event.actions.transfer_to_agent)}
            for event in events
            if event.actions.transfer_to_agent
        ]
        if paused := [*paused_calls(events)]:
            session = await self.runner.session_service.get_session(app_name="app", **self.ids(params))
            return {"paused": paused, "state": session.model_dump_json(), "events": handoffs}
        return {"output": output_of(events[-1]), "state": self.sessions[params["conversation"]], "events": handoffs}


def paused_calls(events: list[Any]) -> Iterator[kit.Json]:
    for request in (call for event in events for call in event.get_function_calls() if call.name == CONFIRMATION):
        call = request.args["originalFunctionCall"]
        yield {"id": request.id, "tool": call["name"], "args": call.get("args", {})}


def output_of(last: Any) -> str:
    if last.error_code:
        raise RuntimeError(f"{last.error_code}: {last.error_message}")
    parts = (last.content and last.content.parts) or []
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
