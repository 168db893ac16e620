"""Driver for Google's ADK. Members form a tree with ADK's default transfers, and workers are single-turn agents."""

import handoff_kit as kit  # isort: skip

from collections.abc import Sequence
from inspect import Parameter, Signature
from typing import Any

from google.adk.agents import LlmAgent, SequentialAgent
from google.adk.integrations.openai import OpenAILlm, OpenAIResponsesLlm
from google.adk.models.anthropic_llm import AnthropicLlm
from google.adk.models.google_llm import Gemini
from google.adk.tools import FunctionTool
from google.genai import types

from adk_callbacks import CALLBACKS
from adk_turns import CONTEXT_KEY, Turns, state_key
from official_clients import anthropic_client, gemini_client, openai_client
from output_models import output_model

MODELS = {
    "gemini": (Gemini, gemini_client),
    "anthropic": (AnthropicLlm, anthropic_client),
    "openai-chat": (OpenAILlm, openai_client),
    "openai-responses": (OpenAIResponsesLlm, openai_client),
}
THINKING: kit.Json = {"gemini": {"include_thoughts": True}, "anthropic": {"thinking_budget": -1}}
# A worker has no edges, whereas any sub-agent may by default transfer to its parent and peers.
WORKER = {"mode": "single_turn", "disallow_transfer_to_parent": True, "disallow_transfer_to_peers": True}
EVERY_TEAM = {"empty_reply": "error"}
TREE = {**EVERY_TEAM, "edges": "own", "winner": "last", "next_turn": "active", "broken_turn": "kept"}


class Tool(FunctionTool):  # type: ignore[misc]
    """A `FunctionTool` with the case's schema, in place of the one that it would read off a Python signature."""

    def __init__(self, spec: kit.Json) -> None:
        async def call(tool_context: Any, **args: Any) -> Any:
            return await kit.acall_tool(spec["url"], args, tool_context.state.get(CONTEXT_KEY))

        names = ["tool_context", *spec["parameters"].get("properties", {})]
        call.__signature__ = Signature([Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in names])  # type: ignore[attr-defined]
        super().__init__(call, require_confirmation=spec.get("approval", False))
        self.name, self.description, self.schema = spec["name"], spec["description"], spec["parameters"]

    def _get_declaration(self) -> Any:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self.schema
        )


def model_fields(model: kit.Json) -> kit.Json:
    llm, client = MODELS[model["provider"]]
    reasons_on = model["provider"] if model["reasoning"] else ""
    options = {"reasoning": {"summary": "auto"}} if reasons_on == "openai-responses" else {}
    settings = model.get("settings", {})
    config = types.GenerateContentConfig(
        thinking_config=THINKING.get(reasons_on),
        temperature=settings.get("temperature"),
        max_output_tokens=settings.get("max_tokens"),
    )
    return {"model": llm(model=model["id"], client=client(model), **options), "generate_content_config": config}


class Builder:
    """Makes a team's agents, and notes how they reach each other."""

    def __init__(self) -> None:
        self.calls: kit.Json = {}
        self.answers: kit.Json = {}
        self.edges: list[tuple[str, str]] = []

    def team(self, team: kit.Json) -> Any:
        if team["kind"] == "flow":
            return self.flow(team)
        return self.tree(team) if "members" in team else self.agent(team)

    def agent(self, team: kit.Json, children: Sequence[Any] = (), is_worker: bool = False) -> Any:
        spec, workers = kit.lead_of(team), [self.agent(worker, is_worker=True) for worker in team.get("workers", [])]
        self.calls[spec["name"]] = {worker.name: {"name": worker.name, "task_arg": "request"} for worker in workers}
        agent = LlmAgent(
            name=team["name"],
            description=team.get("description", ""),
            instruction=lambda context: spec["instructions"],  # in a string, braces would name state
            tools=[*map(Tool, spec["tools"])],
            sub_agents=[*workers, *children],
            output_schema=output_model(spec),
            **model_fields(spec["model"]),
            **CALLBACKS,
            **(WORKER if is_worker else {}),
        )
        has_tools = agent.tools or any(team["name"] in edge for edge in self.edges)
        if agent.output_schema and has_tools and not agent.model.capabilities.output_schema_and_tools:
            self.answers[spec["name"]] = {"name": "set_model_response"}
        elif agent.output_schema and spec["model"]["provider"] == "anthropic":
            self.answers[spec["name"]] = {"name": "structured_output"}
        return agent

    def tree(self, team: kit.Json) -> Any:
        """Each member hangs below the first that has an edge to it, and reaches its children, parent and peers."""
        members = {member["name"]: member for member in team["members"]}
        if any(member["kind"] not in ("agent", "manager") for member in members.values()):
            raise NotImplementedError("a member must be an agent or a manager")
        children: dict[str, list[str]] = {}
        placed = [team["entry"]]
        for name in placed:
            children[name] = [target for source, target in team["edges"] if source == name and target not in placed]
            placed += children[name]
            for child in children[name]:
                self.edges += [(name, child), (child, name), *((child, p) for p in children[name] if p != child)]
        agents: kit.Json = {}
        for name in reversed(placed):
            agents[name] = self.agent(members[name], [agents[child] for child in children[name]])
        for source, target in self.edges:
            if source in members:
                transfer = {"name": "transfer_to_agent", "args": {"agent_name": target}}
                self.calls[kit.lead_of(members[source])["name"]][target] = transfer
        return agents[team["entry"]]

    def flow(self, team: kit.Json) -> Any:
        """Data goes through the session's state: out by `output_key`, and in by ADK's `{key}` in instructions."""
        sources = {target: state_key(source) for source, target in team.get("data", [])}
        steps = [self.team(step) for step in team["steps"]]
        for step, agent in zip(team["steps"], steps, strict=True):
            entry = kit.entry_of(step)
            for name in entry.get("inputs", []):
                text = agent.instruction if isinstance(agent.instruction, str) else entry["instructions"]
                agent.instruction = text.replace("{{" + name + "}}", "{" + sources[f"{step['name']}.{name}"] + "}")
            for name in entry.get("outputs", []):
                agent.output_key = state_key(f"{step['name']}.{name}")
        return SequentialAgent(name=team["name"], sub_agents=steps)


def build(team: kit.Json) -> kit.Built:
    builder = Builder()
    may_pause = any(tool.get("approval") for part in kit.walk(team) for tool in part.get("tools", []))
    turns = Turns(builder.team(team), is_flow=team["kind"] == "flow", may_pause=may_pause)
    facts: kit.Json = {"calls": builder.calls, "edges": builder.edges, "answers": builder.answers}
    return kit.Built(turns.run, resume=turns.resume, cancel=turns.cancel, **facts)


if __name__ == "__main__":
    kit.serve(
        build,
        name="google-adk",
        packages=["google-adk", "google-genai", "anthropic", "openai"],
        kinds=["agent", "graph", "swarm", "manager", "flow"],
        providers=MODELS,
        features=[
            *("stream", "images", "history", "turns", "concurrent"),
            *("handoff-events", "nested-managers", "manager-members"),
            *("approval", "worker-approval", "saved-state", "cancel", "recovery", "typed-answers"),
            *("stored-history", "long-runs"),
            *("context", "model-settings", "streamed-text", "structured-results", "open-decisions"),
        ],
        exact=[],
        design={"graph": TREE, "swarm": TREE, "agent": EVERY_TEAM, "manager": EVERY_TEAM, "flow": EVERY_TEAM},
    )
