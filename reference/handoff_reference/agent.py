"""The agent loop: ask the model, answer all its calls at once, and ask again. A manager is an agent with workers."""

import logging
import operator
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

from . import events, history, wording
from .description import Agent, Manager, by_name
from .node import Node, Work

MOST_MODEL_CALLS = 50
NO_PARAMETERS = {"type": "object", "properties": {}}
TASK_PARAMETERS = {"type": "object", "properties": {"task": {"type": "string"}}, "required": ["task"]}


class State(TypedDict, total=False):
    """A built team keeps nothing. To go on with a conversation, pass back what came out, with a new `user`."""

    user: str | list[str | dict[str, Any]]
    inputs: dict[str, str]
    messages: list[BaseMessage]  # the conversation
    active: str  # the member that answered last
    output: str
    model_calls: int  # along this chain


class Visit(State):
    own: list[BaseMessage]  # since entry, without the latest reply and its results
    reply: AIMessage
    target: str | None  # where the reply hands off to
    results: Annotated[dict[str, ToolMessage], operator.or_]  # by call id


class Member:
    """An agent or a manager, compiled."""

    def __init__(self, team: Agent | Manager, targets: Sequence[str] = (), style: wording.Style = wording.SWARM):
        self.team, self.style = team, style
        self.agent = team.lead if isinstance(team, Manager) else team
        workers = by_name(team, team.workers, Agent, Manager) if isinstance(team, Manager) else {}
        self.roster = wording.roster(workers.values())
        self.offered: dict[str, dict[str, Any]] = {}
        self.tools = {self.offer(t.name, t.description, t.parameters): t for t in self.agent.tools}
        self.workers = {self.offer_delegation(worker): worker for worker in workers}
        self.targets = {self.offer_transfer(target): target for target in targets}
        schemas = [{"type": "function", "function": function} for function in self.offered.values()]
        self.model = self.agent.model.bind_tools(schemas) if schemas else self.agent.model

        loop = StateGraph(Visit).add_node("model", Node(self.ask)).add_edge(START, "model")
        loop.add_node("collect", collect).add_node("tool", Node(self.run_tool)).add_edge("tool", "collect")
        for name, worker in workers.items():
            node = events.node_name("worker", name)
            loop.add_node(node, Node(partial(delegate, Member(worker)))).add_edge(node, "collect")
        self.loop = loop.compile()

    def offer(self, name: str, description: str, parameters: dict[str, Any]) -> str:
        if name in self.offered:
            rival = self.offered[name]["description"]
            raise ValueError(f"{self.agent.name!r} would have two tools named {name}: {rival!r} and {description!r}")
        if len(name) > 64:
            raise ValueError(f"{self.agent.name!r} would have a tool name over 64 characters, for {description!r}")
        self.offered[name] = {"name": name, "description": description, "parameters": parameters}
        return name

    def offer_delegation(self, worker: str) -> str:
        name = f"delegate_to_{wording.identifier(worker)}"
        return self.offer(name, f"Give {worker} a task and get its answer.", TASK_PARAMETERS)

    def offer_transfer(self, target: str) -> str:
        name = f"transfer_to_{self.style.spell(target)}"
        return self.offer(name, f"Hand the conversation to {target}.", NO_PARAMETERS)

    def visit(self, state: State) -> Work[tuple[State, str | None]]:
        """Run until an answer or a hand-off. Gives the update to the state, and the hand-off's target."""
        is_manager = isinstance(self.team, Manager)
        outer = events.span("manager", self.team.name) if is_manager else nullcontext()
        with outer, events.span("agent", self.agent.name):
            end = yield self.loop, {**state, "own": []}
        private = is_manager and end["target"]  # a manager that hands off shares only its last reply and the results
        shared = end["own"][-1 - len(end["reply"].tool_calls) :] if private else end["own"]
        messages = [*state["messages"], *history.close_visit(shared)]
        return State(messages=messages, output=str(end["reply"].text), model_calls=end["model_calls"]), end["target"]

    def prompt(self, visit: Visit) -> list[BaseMessage]:
        earlier = history.neutralize(visit["messages"]) if self.style.neutral_history else visit["messages"]
        messages = history.neutralize(earlier + visit["own"]) if self.refuses_tool_history() else earlier + visit["own"]
        return [SystemMessage(wording.render(self.agent.instructions, visit["inputs"]) + self.roster), *messages]

    def refuses_tool_history(self) -> bool:
        return not self.offered and self.agent.model.get_name() == "ChatBedrockConverse"

    def ask(self, visit: Visit) -> Work[Command[Any]]:
        if visit["model_calls"] >= MOST_MODEL_CALLS:
            raise RuntimeError(f"{self.agent.name!r} was stopped: no answer after {MOST_MODEL_CALLS} model calls")
        reply: AIMessage = yield self.model, self.prompt(visit)
        transfer = self.routing_transfer(reply.tool_calls)
        actions = [self.dispatch(call, transfer) for call in reply.tool_calls]
        results = {action.tool_call_id: action for action in actions if isinstance(action, ToolMessage)}
        target = self.targets[transfer["name"]] if transfer else None
        update = {"reply": reply, "target": target, "results": results, "model_calls": visit["model_calls"] + 1}
        return Command(update=update, goto=[action for action in actions if isinstance(action, Send)] or "collect")

    def routing_transfer(self, calls: Sequence[ToolCall]) -> ToolCall | None:
        """Chosen before any call runs, so that transfers cannot race."""
        return next((call for call in calls if call["name"] in self.targets), None)

    def dispatch(self, call: ToolCall, transfer: ToolCall | None) -> Send | ToolMessage:
        """Send a call to the node that runs it, or answer it on the spot."""
        if call["name"] not in self.offered:
            return answer(call, f"Error: there is no tool named {call['name']}.", "error")
        if call["name"] in self.tools:
            return Send("tool", call)
        if transfer:
            text = self.style.routed if call is transfer else self.style.ignored
            return answer(call, text.format(self.targets[transfer["name"]]))
        if not isinstance(task := call["args"].get("task"), str) or wording.is_blank(task):
            return answer(call, "Error: the task is empty.", "error")
        return Send(events.node_name("worker", self.workers[call["name"]]), call)

    def run_tool(self, call: ToolCall) -> Work[dict[str, Any]]:
        try:
            text = yield RunnableLambda(self.tools[call["name"]].run, name=call["name"]), call["args"]
            result = answer(call, text or "(no output)")
        except Exception as error:
            result = answer(call, f"Error: {error}", "error")
        return {"results": {call["id"]: result}}


def delegate(worker: Member, call: ToolCall) -> Work[dict[str, Any]]:
    try:
        end, _ = yield from worker.visit(State(messages=[HumanMessage(call["args"]["task"])], inputs={}, model_calls=0))
        result = answer(call, "(no answer)" if wording.is_blank(end["output"]) else end["output"])
    except Exception as error:
        logging.getLogger(__name__).warning("The worker %r failed: %s", worker.team.name, error)
        result = answer(call, f"Error: {worker.team.name} could not finish the task.", "error")
    return {"results": {call["id"]: result}}


def collect(state: Visit) -> Command[Any]:
    """Put the results in call order, whichever came first."""
    results = [state["results"][str(call["id"])] for call in state["reply"].tool_calls]
    goes_on = results and not state["target"]
    return Command(update={"own": [*state["own"], state["reply"], *results]}, goto="model" if goes_on else END)


def answer(call: ToolCall, text: str, status: Literal["success", "error"] = "success") -> ToolMessage:
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status=status)
