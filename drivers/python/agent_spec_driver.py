"""Driver for Oracle's Agent Spec, through its LangGraph adapter. It declares what the installed build can do."""

import handoff_kit as kit  # isort: skip

import os
import re
from collections.abc import Iterator
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langgraph_swarm import create_handoff_tool
from pyagentspec.adapters.langgraph import AgentSpecLoader
from pyagentspec.agent import Agent
from pyagentspec.flows.edges import ControlFlowEdge, DataFlowEdge
from pyagentspec.flows.flow import Flow
from pyagentspec.flows.nodes import AgentNode, EndNode, StartNode
from pyagentspec.llms import LlmConfig
from pyagentspec.managerworkers import ManagerWorkers
from pyagentspec.property import StringProperty
from pyagentspec.swarm import Swarm
from pyagentspec.tools import ServerTool

from langgraph_threads import config_for, dump, load

API_TYPES = {"openai-chat": "chat_completions", "openai-responses": "responses"}
is_streamed: ContextVar[bool] = ContextVar("is_streamed")


class Converter:
    """Turns a team into Agent Spec's components, and collects what the loader and the runner need besides."""

    def __init__(self) -> None:
        self.tools: dict[str, StructuredTool] = {}
        self.calls: kit.Json = {}
        self.workers: dict[str, str] = {}  # names by node

    def component(self, team: kit.Json) -> Any:
        return getattr(self, team["kind"])(team)

    def agent(self, team: kit.Json) -> Any:
        model = team["model"]
        # The generic LlmConfig, because OpenAiCompatibleConfig replaces the URL's path.
        address = {"url": model["base_url"], "api_key": model["api_key"], "api_type": API_TYPES[model["provider"]]}
        return Agent(
            id=team["name"].encode().hex(),  # in place of a random one, which can show in a tool's name
            name=team["name"],
            description=team.get("description"),
            system_prompt=team["instructions"],
            llm_config=LlmConfig(name="model", model_id=model["id"], api_provider="openai", **address),
            tools=[self.tool(tool) for tool in team["tools"]],
            inputs=properties(team.get("inputs", [])) or None,
            outputs=properties(team.get("outputs", [])),
        )

    def tool(self, tool: kit.Json) -> Any:
        self.tools[tool["name"]] = StructuredTool(
            name=tool["name"],
            description=tool["description"],
            args_schema=tool["parameters"],
            func=lambda **args: kit.call_tool(tool["url"], args),
        )
        is_gated = tool.get("approval", False)
        return ServerTool(name=tool["name"], description=tool["description"], requires_confirmation=is_gated)

    def swarm(self, team: kit.Json) -> Any:
        members = {member["name"]: self.component(member) for member in team["members"]}
        for source, target in team["edges"]:
            if isinstance(members[source], Agent):  # langgraph-swarm names these tools; a lead's follow the spec
                self.calls.setdefault(source, {})[target] = {"name": create_handoff_tool(agent_name=target).name}
        edges = [(members[source], members[target]) for source, target in team["edges"]]
        return Swarm(name=team["name"], first_agent=members[team["entry"]], relationships=edges)

    def manager(self, team: kit.Json) -> Any:
        lead, workers = self.agent(team["lead"]), [self.component(worker) for worker in team["workers"]]
        for worker in workers:
            node = re.sub("[^a-z0-9]+", "_", worker.name.lower()).strip("_") or worker.id
            self.workers[node] = worker.name
            self.calls.setdefault(lead.name, {})[worker.name] = {"name": f"delegate_to_{node}", "task_arg": "task"}
        return ManagerWorkers(
            name=team["name"], description=team.get("description"), group_manager=lead, workers=workers
        )

    def flow(self, team: kit.Json) -> Any:
        start = StartNode(name="inputs", inputs=properties(team.get("inputs", [])))
        steps = [AgentNode(name=step["name"], agent=self.component(step)) for step in team["steps"]]
        last = steps[-1]
        end = EndNode(name="end", outputs=last.outputs)
        nodes = {node.name: node for node in (start, *steps)}
        wires = [(source.rsplit(".", 1), target.rsplit(".", 1)) for source, target in team.get("data", [])]
        data = [data_edge(nodes[source], output, nodes[target], port) for (source, output), (target, port) in wires]
        data += [data_edge(last, output.title, end, output.title) for output in last.outputs]
        order = [start, *steps, end]
        control = [ControlFlowEdge(name="next", from_node=a, to_node=b) for a, b in pairwise(order)]
        return Flow(
            name=team["name"],
            start_node=start,
            nodes=order,
            control_flow_connections=control,
            data_flow_connections=data,
        )


def properties(names: list[str]) -> list[Any]:
    return [StringProperty(title=name) for name in names]


def data_edge(source: Any, output: str, target: Any, port: str) -> Any:
    return DataFlowEdge(
        name="data", source_node=source, source_output=output, destination_node=target, destination_input=port
    )


def ports(flow: Any) -> kit.Json:
    return {
        node.name: {"inputs": [port.title for port in node.inputs], "outputs": [port.title for port in node.outputs]}
        for node in flow.nodes
        if isinstance(node, AgentNode)
    }


def user_message(content: str | list[kit.Json]) -> kit.Json:
    if not isinstance(content, str):
        content = [{"type": "image_url", "image_url": {"url": p["url"]}} if "url" in p else p for p in content]
    return {"role": "user", "content": content}


class StreamOnlyIfAsked(AgentMiddleware):  # type: ignore[misc, unused-ignore]
    """`astream_events` makes every model stream, which would leave the plain runs untested."""

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        if not is_streamed.get():
            request = request.override(model=request.model.model_copy(update={"disable_streaming": True}))
        return handler(request)

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        return await self.wrap_model_call(request, handler)


def messages_in(output: Any) -> list[Any]:
    """Those of a model's or tool's output, or of a node's update."""
    if isinstance(output, Command):
        return messages_in(output.update)
    if isinstance(output, dict):
        return messages_in(output.get("messages"))
    if isinstance(output, list):
        return [message for each in output for message in messages_in(each)]
    return [output] if isinstance(output, AIMessage | ToolMessage) else []


def events_in(stream: list[kit.Json], workers: dict[str, str], seen: set[str | None]) -> Iterator[kit.Json]:
    """Each message counts where it first shows: a graph's output repeats all its messages, earlier turns' too."""
    for event in stream:
        *around, _ = event["metadata"].get("langgraph_checkpoint_ns", "").split("|")
        path = [workers[node] for level in around if (node := level.partition(":")[0]) in workers]
        for message in messages_in(event["data"].get("output")):
            if isinstance(message, ToolMessage) and message.tool_call_id not in seen:
                seen.add(message.tool_call_id)
                yield {"type": "result", "path": path, "call_id": message.tool_call_id}
            elif isinstance(message, AIMessage) and message.id not in seen:
                seen.add(message.id)
                yield from [{"type": "text", "path": path}] if message.text else []
                for call in message.tool_calls:
                    yield {"type": "call", "path": path, "name": call["name"], "call_id": call["id"]}


def paused_calls(state: Any) -> list[kit.Json]:
    interrupts = (interrupt for task in state.tasks if task.result is None for interrupt in task.interrupts)
    return [
        {"id": interrupt.id, "tool": action["name"], "args": action["arguments"]}
        for interrupt in interrupts
        for action in interrupt.value["action_requests"]
    ]


def build(team: kit.Json) -> kit.Built:
    converter = Converter()
    component = converter.component(team)
    is_flow = team["kind"] == "flow"
    can_pause = any(tool.get("approval") for part in kit.walk(team) for tool in part.get("tools", []))
    checkpointer = InMemorySaver() if can_pause or not is_flow else None  # a flow's runs are not turns of one thread
    loader = AgentSpecLoader(tool_registry=converter.tools, checkpointer=checkpointer, middleware=[StreamOnlyIfAsked()])
    graph = loader.load_component(component)
    seen: set[str | None] = set()

    async def go_on(given: object, params: kit.Json) -> kit.Json:
        config = config_for(params)
        is_streamed.set(params.get("stream", False))
        stream = [event async for event in graph.astream_events(given, config, version="v2")]
        events = list(events_in(stream, converter.workers, seen))
        if can_pause and (paused := paused_calls(await graph.aget_state(config))):
            return {"paused": paused, "events": events}
        state = stream[-1]["data"]["output"]
        outputs = list(state.get("outputs", {}).values())
        stored = {"state": dump(checkpointer, params["conversation"])} if "store" in params else {}
        return {"output": str(outputs[0] if outputs else state["messages"][-1].text), "events": events, **stored}

    async def run(turn: kit.Json) -> kit.Json:
        if "state" in turn:
            load(checkpointer, turn["conversation"], turn["state"])
            earlier = (await graph.aget_state(config_for(turn))).values.get("messages", [])
            seen.update(getattr(message, "tool_call_id", message.id) for message in earlier)
        start: kit.Json = {"messages": [user_message(turn["user"])] if turn["user"] else []}
        if is_flow:
            start["inputs"] = turn.get("inputs", {})
        return await go_on(start, turn)

    async def resume(params: kit.Json) -> kit.Json:
        verdicts = {each["id"]: "approve" if each["approved"] else "reject" for each in params["decisions"]}
        answers = {call: {"decisions": [{"type": verdict}]} for call, verdict in verdicts.items()}
        return await go_on(Command(resume=answers), params)

    return kit.Built(run, calls=converter.calls, ports=ports(component) if is_flow else None, resume=resume)


def has_managers() -> bool:
    """The build that brought managers also brought flow steps whose output is their final text."""
    model = LlmConfig(name="model", model_id="unused", api_provider="openai", url="http://127.0.0.1", api_key="unused")
    lead, worker = (Agent(name=name, system_prompt="Unused.", llm_config=model) for name in ("lead", "worker"))
    try:
        AgentSpecLoader().load_component(ManagerWorkers(name="probe", group_manager=lead, workers=[worker]))
    except NotImplementedError:
        return False
    return True


if __name__ == "__main__":
    # Each agent gets new HTTP clients, which would spend most of a case reading certificates that loopback never needs.
    os.environ.pop("SSL_CERT_FILE", None)
    os.environ["SSL_CERT_DIR"] = os.devnull
    kinds, features = ["agent", "swarm"], ["stream", "images", "turns", "concurrent", "approval", "recovery"]
    features += ["stored-history", "long-runs"]
    if has_managers():
        kinds += ["manager", "flow"]
        features += ["manager-members", "nested-managers", "ports", "delegation-events"]
    kit.serve(
        build,
        name="agent-spec",
        packages=["pyagentspec", "langgraph", "langgraph-swarm", "langchain", "langchain-openai"],
        kinds=kinds,
        providers=API_TYPES,
        features=features,
        design={"swarm": {"broken_turn": "kept"}},  # the checkpointer saves each step
    )
