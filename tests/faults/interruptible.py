"""The miniature with pauses, cancelling, typed answers and ending tools. It resumes a turn by replaying its journal."""

import asyncio
import json
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

import handoff_kit as kit
from faults import chat
from faults.miniature import Miniature


class Paused(Exception):
    pass


@dataclass
class Journal:
    """All that a turn has been given so far."""

    turn: dict
    replies: dict = field(default_factory=dict)  # by the request
    results: dict = field(default_factory=dict)  # by call id
    decisions: dict = field(default_factory=dict)
    open: list = field(default_factory=list)


class Interruptible(Miniature):
    features = (
        *Miniature.features,
        *("approval", "worker-approval", "saved-state", "cancel", "recovery"),
        *("typed-answers", "ending-tools", "shared-workers"),
    )
    journal = ContextVar("journal")

    def __init__(self, team):
        super().__init__(team)
        self.running = {}

    def described(self):
        return super().described() | {"resume": self.resume, "cancel": self.cancel}

    # Pauses

    async def run(self, turn):
        return await self.replay(Journal(turn))

    async def resume(self, params):
        journal = self.restore(json.loads(params["state"]))
        journal.decisions |= {decision["id"]: decision["approved"] for decision in params["decisions"]}
        return await self.replay(replace(journal, open=[]))

    async def replay(self, journal):
        self.journal.set(journal)
        task = self.running[journal.turn["conversation"]] = asyncio.ensure_future(super().run(journal.turn))
        try:
            return await task
        except Paused:
            return {"paused": self.asked_about(journal.open), "state": json.dumps(self.save(journal))}

    def asked_about(self, calls):
        return [{"id": call["id"], "tool": call["name"], "args": call["args"]} for call in calls]

    def save(self, journal):
        kept = self.conversation(journal.turn["conversation"])
        active = kept["active"].name if "active" in kept else None
        return {"journal": vars(journal), "messages": kept["messages"], "active": active}

    def restore(self, state):
        journal = Journal(**state["journal"])
        kept = self.conversation(journal.turn["conversation"])
        kept |= {"messages": state["messages"]} | ({"active": self.roles[state["active"]]} if state["active"] else {})
        return journal

    async def complete(self, model, body):
        replies, key = self.journal.get().replies, json.dumps([model["base_url"], body])
        if not self.journal.get().decisions or key not in replies:
            replies[key] = await chat.complete(model, body)
        return replies[key]

    async def results(self, role, chain, calls, transfer):
        """Calls beside one that pauses are seen to their end."""
        each = (self.result(role, chain, call, transfer) for call in calls)
        results = await asyncio.gather(*each, return_exceptions=True)
        for error in (result for result in results if isinstance(result, BaseException)):
            raise error
        return results

    def tool_of(self, role, call):
        return next((tool for tool in role.agent["tools"] if tool["name"] == call["name"]), {})

    def is_gated(self, role, call):
        return self.tool_of(role, call).get("approval")

    def decision(self, journal, call):
        return journal.decisions.get(call["id"])

    async def use_tool(self, role, call):
        journal = self.journal.get()
        if self.is_gated(role, call) and not (approved := self.decision(journal, call)):
            if approved is None:
                journal.open.append(call)
                raise Paused
            return await self.rejected(role, call)
        if call["id"] not in journal.results:
            try:
                journal.results[call["id"]] = await super().use_tool(role, call)
            except kit.ToolError as error:
                journal.results[call["id"]] = self.failed(error)
        return journal.results[call["id"]]

    async def rejected(self, role, call):
        return "Error: the call was rejected."

    # Cancelling

    async def cancel(self, params):
        self.running[params["conversation"]].cancel()

    # Answers

    def body(self, role, chain, own):
        schema = self.schema(role)
        option = {"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}}
        return super().body(role, chain, own) | (option if schema else {})

    def schema(self, role):
        return role.agent.get("output_schema")

    def fall_through(self, role, chain):
        was_ended_by_tool = chain.messages[-1]["role"] == "tool" and any("ends_run" in t for t in role.agent["tools"])
        return None if was_ended_by_tool else super().fall_through(role, chain)

    def ending(self, role, latest):
        """The result that ends the agent's run, if any."""
        pairs = zip(latest[0]["calls"], latest[1:], strict=False)
        ends = (result["content"] for call, result in pairs if self.tool_of(role, call).get("ends_run"))
        return next((text for text in ends if not text.startswith("Error:")), None)
