"""Driver for Microsoft's Agent Framework. Members form a hand-off workflow, and workers are agents as tools."""

import handoff_kit as kit  # isort: skip

from collections.abc import Callable
from typing import Any

from agent_framework import Agent, Content, Message, tool
from agent_framework.anthropic import AnthropicClient
from agent_framework.openai import OpenAIChatClient, OpenAIChatCompletionClient
from agent_framework.orchestrations import HandoffBuilder
from agent_framework_orchestrations._handoff import get_handoff_tool_name

from agent_framework_turns import AgentConversation, Conversation, WorkflowConversation, resume
from official_clients import THINKING, anthropic_client, openai_client
from output_models import output_model

CLIENTS: dict[str, Callable[[kit.Json], Any]] = {
    "openai-chat": lambda model: OpenAIChatCompletionClient(model=model["id"], async_client=openai_client(model)),
    "openai-responses": lambda model: OpenAIChatClient(model=model["id"], async_client=openai_client(model)),
    "anthropic": lambda model: AnthropicClient(model=model["id"], anthropic_client=anthropic_client(model)),
}
REASONING: dict[str, kit.Json] = {"openai-responses": {"reasoning": {"summary": "auto"}}, "anthropic": THINKING}
WORKFLOW = {"carries": "text", "parallel_calls": False}


def tool_from(spec: kit.Json) -> Any:
    async def call(**args: Any) -> Any:
        return await kit.acall_tool(spec["url"], args)

    mode = "always_require" if spec.get("approval") else "never_require"
    return tool(call, name=spec["name"], description=spec["description"], schema=spec["parameters"], approval_mode=mode)


def agent_from(team: kit.Json, calls: kit.Json, workers: kit.Json, clients: list[Any], is_member: bool = False) -> Any:
    """`workers` has those made so far, since managers may share one."""
    if "members" in team or "steps" in team:
        raise NotImplementedError("a member must be an agent or a manager")
    spec = kit.lead_of(team)
    delegations = {}
    for worker in team.get("workers", []):
        workers.setdefault(worker["name"], agent_from(worker, calls, workers, clients))
        delegations[worker["name"]] = workers[worker["name"]].as_tool()
    calls[spec["name"]] = {name: {"name": tool.name, "task_arg": "task"} for name, tool in delegations.items()}
    model = spec["model"]
    options = REASONING.get(model["provider"], {}) if model["reasoning"] else {}
    clients.append(CLIENTS[model["provider"]](model))
    return Agent(
        client=clients[-1],
        name=team["name"],
        description=team.get("description"),
        instructions=spec["instructions"],
        tools=[*map(tool_from, spec["tools"]), *delegations.values()],
        default_options={**options, "response_format": output_model(spec)},
        require_per_service_call_history_persistence=is_member,  # the builder insists on it
    )


def conversation_from(team: kit.Json, calls: kit.Json, clients: list[Any]) -> Conversation:
    workers: kit.Json = {}
    if "members" not in team:
        return AgentConversation(agent_from(team, calls, workers, clients))
    agents = {member["name"]: agent_from(member, calls, workers, clients, is_member=True) for member in team["members"]}
    leads = {member["name"]: kit.lead_of(member)["name"] for member in team["members"]}
    builder = HandoffBuilder(name=team["name"], participants=[*agents.values()]).with_start_agent(agents[team["entry"]])
    for source, target in team["edges"]:
        builder.add_handoff(agents[source], [agents[target]])
        calls[leads[source]][target] = {"name": get_handoff_tool_name(target)}
    return WorkflowConversation(builder.enable_return_to_previous(team["kind"] == "swarm"))


def content_from(part: kit.Json) -> Any:
    if part["type"] == "image":
        media_type, data = kit.decode_data_url(part["url"])
        return Content.from_data(data, media_type)
    return Content.from_text(part["text"])


def build(team: kit.Json) -> kit.Built:
    calls: kit.Json = {}
    clients: list[Any] = []
    conversation_for = kit.per_conversation(lambda: conversation_from(team, calls, clients))

    async def run(turn: kit.Json) -> kit.Json:
        contents = [turn["user"]] if isinstance(turn["user"], str) else [*map(content_from, turn["user"])]
        conversation = conversation_for(turn)
        for client in clients if "step_limit" in turn else ():  # the limit is the client's, which a team usually shares
            client.function_invocation_configuration["max_iterations"] = turn["step_limit"]
        if "state" in turn:
            await conversation.load(turn["state"])
        try:
            outcome = await conversation.run(Message("user", contents), turn.get("stream", False))
        except ValueError as error:
            if "Duplicate tool name" in str(error):  # it checks names only when an agent first runs
                raise kit.Invalid(error) from error
            raise
        return outcome | ({"state": await conversation.dump()} if "store" in turn and "output" in outcome else {})

    return kit.cancellable(kit.Built(run, calls=calls, resume=lambda params: resume(conversation_for(params), params)))


if __name__ == "__main__":
    kit.serve(
        build,
        name="agent-framework",
        packages=[f"agent-framework-{part}" for part in ("core", "orchestrations", "openai", "anthropic")],
        kinds=["agent", "graph", "swarm", "manager"],
        providers=CLIENTS,
        features=[
            *("stream", "images", "turns", "concurrent", "handoff-events", "nested-managers", "manager-members"),
            *("approval", "worker-approval", "saved-state", "cancel", "recovery", "typed-answers", "shared-workers"),
            *("stored-history", "long-runs"),
        ],
        exact=[],
        design={"graph": WORKFLOW, "swarm": WORKFLOW},
    )
