"""Conversations with Strands: turns, pauses, and the two ways to keep a team between them."""

import handoff_kit as kit  # isort: skip

import ast
import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from strands import Snapshot
from strands.hooks import BeforeModelCallEvent, BeforeNodeCallEvent
from strands.multiagent import Status, Swarm
from strands.session import FileSessionManager

from output_models import output_text
from strands_models import block_from
from strands_observers import observe_event, observe_fields, observe_result, observe_store, observe_stored_team

Prompt = str | list[kit.Json]
MakeTeam = Callable[[kit.Json, Any], Any]  # from a turn's parameters and a session manager


class Conversation:
    """One team takes all the turns. A pause is saved as the team's own snapshot."""

    def __init__(self, make_team: MakeTeam) -> None:
        self.make_team = make_team
        self.team: Any = None
        self.task: Any = None

    async def run(self, turn: kit.Json) -> kit.Json:
        prompt = turn["user"] if isinstance(turn["user"], str) else [*map(block_from, turn["user"])]
        return await self.go_on(prompt, turn)

    async def resume(self, params: kit.Json) -> kit.Json:
        answers = [
            {"interruptId": decision["id"], "response": "approved" if decision["approved"] else "rejected"}
            for decision in params["decisions"]
        ]
        return await self.go_on([{"interruptResponse": answer} for answer in answers], params)

    async def cancel(self) -> None:
        """A swarm has no `cancel` of its own."""
        (self.task if isinstance(self.team, Swarm) else self.team).cancel()

    async def go_on(self, prompt: Prompt, params: kit.Json) -> kit.Json:
        store = params.get("store")
        if self.team is None:
            self.team = self.make_team(params, store and FileSessionManager("conversation", store))
            if "decisions" in params:
                load(self.team, ast.literal_eval(params["state"]))
        outcome = await self.outcome_of(prompt, params)
        if store:
            observe_store(Path(store))
        # A saved pause is not JSON, since an image is bytes.
        return outcome | {"state": repr(saved(self.team)) if "paused" in outcome else store or ""}

    async def outcome_of(self, prompt: Prompt, params: kit.Json) -> kit.Json:
        self.task, events = asyncio.current_task(), []
        try:
            async for event in self.team.stream_async(prompt, invocation_state={"context": params.get("context")}):
                observe_event(event)
                events.append(event)
        except Exception as error:
            kit.observe("error", {"type": type(error).__name__, "text": str(error)})
            raise
        finally:
            observe_fields("saved-state", saved(self.team))
        handoffs = [
            {"type": "handoff", "source": event["from_node_ids"][0], "target": event["to_node_ids"][0]}
            for event in events
            if event.get("type") == "multiagent_handoff"
        ]
        own = (event["event"] if event.get("type") == "multiagent_node_stream" else event for event in events)
        shown = {"events": handoffs, "streamed": "".join(event.get("data", "") for event in own)}
        result = events[-1]["result"]
        observe_result(result)
        if not result.interrupts:
            return {"output": output_of(result), **shown}
        calls = {each.id: each.reason for each in result.interrupts}
        return {"paused": [{"id": id, "tool": use["name"], "args": use["input"]} for id, use in calls.items()], **shown}


class RestoredConversation(Conversation):
    """Each turn and each resume has a new team, which a session manager restores from its files."""

    def __init__(self, make_team: MakeTeam) -> None:
        super().__init__(make_team)
        self.files: dict[str, str | None] = {}  # each file's text, and None for a folder

    async def go_on(self, prompt: Prompt, params: kit.Json) -> kit.Json:
        """The files travel in `state`, since a paused turn has no folder that two processes share."""
        with TemporaryDirectory() as folder:
            store = Path(folder)
            for name, text in (json.loads(params["state"]) if "state" in params else self.files).items():
                (store / name).mkdir(0o700) if text is None else write_private(store / name, text)
            try:
                self.team = self.make_team(params, FileSessionManager("conversation", folder))
                moment = BeforeNodeCallEvent if isinstance(self.team, Swarm) else BeforeModelCallEvent
                self.team.hooks.add_callback(moment, lambda _: observe_stored_team(store))
                outcome = await self.outcome_of(prompt, params)
            finally:
                observe_store(store)
                found = {path.relative_to(store).as_posix(): path for path in sorted(store.rglob("*"))}
                self.files = {name: None if path.is_dir() else path.read_text("utf-8") for name, path in found.items()}
            observe_reloaded(self.team)
        return outcome | {"state": json.dumps(self.files)}


def observe_reloaded(team: Any) -> None:
    """A server that keeps its teams loads a state into one that has already run."""
    load(team, saved(team))
    agents = [node.executor for node in team.nodes.values()] if isinstance(team, Swarm) else [team]
    members = {agent.name: {"messages": len(agent.messages), "state": agent.state.get()} for agent in agents}
    observe_fields("reloaded", {"members": members, "swarm": team.state if isinstance(team, Swarm) else None})


def write_private(path: Path, text: str) -> None:
    path.touch(0o600)
    path.write_text(text, "utf-8")


def saved(team: Any) -> Any:
    return team.serialize_state() if isinstance(team, Swarm) else team.take_snapshot(preset="session").to_dict()


def load(team: Any, state: kit.Json) -> None:
    team.deserialize_state(state) if isinstance(team, Swarm) else team.load_snapshot(Snapshot.from_dict(state))


def output_of(result: Any) -> str:
    if hasattr(result, "node_history"):
        if result.status != Status.COMPLETED:
            errors = [node.result for node in result.results.values() if node.status == Status.FAILED]
            raise RuntimeError(f"the swarm ended as {result.status.value}: {errors}")
        result = result.results[result.node_history[-1].node_id].result
    if result.stop_reason == "cancelled":
        raise RuntimeError("the turn was cancelled")
    return output_text(
        result.structured_output or "".join(block.get("text", "") for block in result.message["content"])
    )
