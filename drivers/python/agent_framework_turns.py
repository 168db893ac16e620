"""One conversation with Microsoft's Agent Framework: with an agent and its session, or with a hand-off workflow."""

import json
from typing import Any

from agent_framework import AgentSession, Content, InMemoryCheckpointStorage, Message, WorkflowCheckpoint
from agent_framework._workflows._checkpoint_encoding import decode_checkpoint_value, encode_checkpoint_value

import handoff_kit as kit


class AgentConversation:
    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.session = agent.create_session()

    async def dump(self) -> str:
        return json.dumps(self.session.to_dict())

    async def load(self, state: str) -> None:
        self.session = AgentSession.from_dict(json.loads(state))

    async def run(self, message: Any, streams: bool) -> kit.Json:
        response = await finished(self.agent.run(message, session=self.session, stream=streams), streams)
        if approvals := {request.id: request for request in response.user_input_requests}:
            return paused(approvals, self.session.to_dict())
        return {"output": last_text(response)}

    async def resume(self, answers: kit.Json, saved: kit.Json, streams: bool) -> kit.Json:
        self.session = AgentSession.from_dict(saved)
        return await self.run(Message("user", [*answers.values()]), streams)


class WorkflowConversation:
    def __init__(self, builder: Any) -> None:
        self.checkpoints = InMemoryCheckpointStorage()
        self.workflow = builder.with_checkpointing(self.checkpoints).build()
        self.is_new = True
        self.restored: kit.Json = {}  # the checkpoint that the next run starts from
        self.user_request: str | None = None  # a turn ends in a request for the user's next message

    async def dump(self) -> str:
        return json.dumps([self.user_request, await self.latest_checkpoint()])

    async def load(self, state: str) -> None:
        self.user_request, saved = json.loads(state)
        await self.restore(saved)

    async def latest_checkpoint(self) -> Any:
        checkpoint = await self.checkpoints.get_latest(workflow_name=self.workflow.name)
        return encode_checkpoint_value(checkpoint.to_dict())

    async def restore(self, saved: kit.Json) -> None:
        checkpoint = WorkflowCheckpoint.from_dict(decode_checkpoint_value(saved))
        self.restored = {"checkpoint_id": await self.checkpoints.save(checkpoint)}

    async def run(self, message: Any, streams: bool) -> kit.Json:
        request, self.user_request = self.user_request, None
        return await self.go_on({"responses": {request: [message]}} if request else {"message": [message]}, streams)

    async def resume(self, answers: kit.Json, saved: kit.Json, streams: bool) -> kit.Json:
        if self.is_new:  # another process began it
            await self.restore(saved)
        return await self.go_on({"responses": answers}, streams)

    async def go_on(self, given: kit.Json, streams: bool) -> kit.Json:
        given, self.restored, self.is_new = given | self.restored, {}, False
        result = await finished(self.workflow.run(**given, stream=streams), streams)
        handoffs = [event.data for event in result if event.type == "handoff_sent"]
        events = [{"type": "handoff", "source": each.source, "target": each.target} for each in handoffs]
        requests = result.get_request_info_events()
        if approvals := {each.request_id: each.data for each in requests if isinstance(each.data, Content)}:
            return {**paused(approvals, await self.latest_checkpoint()), "events": events}
        self.user_request = requests[-1].request_id
        return {"output": last_text(requests[-1].data.agent_response), "events": events}


Conversation = AgentConversation | WorkflowConversation


async def finished(run: Any, streams: bool) -> Any:
    return await (run.get_final_response() if streams else run)


def last_text(response: Any) -> str:
    return str(response.messages[-1].text) if response.messages else ""


def paused(approvals: kit.Json, saved: kit.Json) -> kit.Json:
    calls = {id: request.function_call for id, request in approvals.items()}
    return {
        "paused": [{"id": id, "tool": call.name, "args": call.parse_arguments()} for id, call in calls.items()],
        "state": json.dumps([{id: request.to_dict() for id, request in approvals.items()}, saved]),
    }


async def resume(conversation: Conversation, params: kit.Json) -> kit.Json:
    approvals, saved = json.loads(params["state"])
    answers = {
        each["id"]: Content.from_dict(approvals[each["id"]]).to_function_approval_response(each["approved"])
        for each in params["decisions"]
    }
    return await conversation.resume(answers, saved, params.get("stream", False))
