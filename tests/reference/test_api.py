"""The reference as a library: what the driver protocol does not show."""

import asyncio

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from handoff_reference import Agent, Flow, Graph, Manager, Swarm, Tool, build, events_in, is_delegation_tool, wording

TRANSFER, DELEGATE = wording.TRANSFER_PREFIX, wording.DELEGATION_PREFIX


class Scripted(BaseChatModel):
    """Real clients meet the reference in `check`. Here a model only has to answer."""

    replies: list
    prompts: list = []  # noqa: RUF012 (pydantic copies it)
    _llm_type = "scripted"

    def bind_tools(self, tools):
        return self

    def _generate(self, messages, stop=None, run_manager=None):
        self.prompts.append([message.text for message in messages])
        reply = self.replies[(len(self.prompts) - 1) % len(self.replies)]
        if isinstance(reply, Exception):
            raise reply
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])


def agent(name, *replies, instructions="Work.", **fields):
    return Agent(name, instructions, Scripted(replies=list(replies)), **fields)


def calls(*names, **args):
    args = {wording.TASK_ARGUMENT if key == "task" else key: value for key, value in args.items()}
    return AIMessage("", tool_calls=[{"id": f"id_{name}", "name": name, "args": args} for name in names])


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda graph, **state: graph.invoke(state)
    return lambda graph, **state: asyncio.run(graph.ainvoke(state))


@pytest.fixture(params=["sync", "async"])
def stream(request):
    options = {"stream_mode": ["updates", "custom"], "subgraphs": True}

    async def collect(graph):
        return [item async for item in graph.astream({"user": "Go."}, **options)]

    def events(team):
        graph = build(team)
        items = graph.stream({"user": "Go."}, **options) if request.param == "sync" else asyncio.run(collect(graph))
        return [event for item in items for event in events_in(*item)]

    return events


def test_a_conversation_goes_on_from_the_state_that_came_out(invoke):
    refunds = agent("refunds", "Refunded.", "Today.")
    team = build(
        Swarm("desk", "triage", [agent("triage", calls(f"{TRANSFER}refunds")), refunds], [("triage", "refunds")])
    )
    first = invoke(team, user="Charged twice.")
    second = invoke(team, **first | {"user": "When?"})
    assert (first["output"], second["output"], second["active"]) == ("Refunded.", "Today.", "refunds")
    said = ["Work.", "Charged twice.", "", wording.SWARM.routed.format(name="refunds"), "Refunded.", "When?"]
    assert refunds.model.prompts[1] == said
    assert len(first["messages"]) == 4


def test_the_open_wording_of_results(invoke):
    tools = [Tool("quiet", "Says nothing.", {}, lambda args: ""), Tool("broken", "Raises.", {}, lambda args: 1 / 0)]
    first = calls("quiet", "broken", "missing", f"{DELEGATE}mute", f"{DELEGATE}the_weak", task="Try.")
    lead = agent("lead", first, calls(f"{DELEGATE}mute", task="\u3000"), "Done.", tools=tools)
    workers = [agent("mute", " \n"), agent("The Weak", OSError("down"))]
    assert invoke(build(Manager("team", lead, workers)), user="Go.")["output"] == "Done."
    assert lead.model.prompts[-1][3:] == [
        wording.NO_OUTPUT,
        wording.TOOL_FAILED.format(error="division by zero"),
        wording.UNKNOWN_TOOL.format(name="missing"),
        wording.NO_ANSWER,
        wording.WORKER_FAILED.format(name="The Weak"),
        "",
        wording.EMPTY_TASK,
    ]


def test_an_async_tool_is_awaited():
    async def look(args):
        return f"Found {args['config']}."

    clerk = agent("clerk", calls("look", config="A7"), "Done.", tools=[Tool("look", "Looks.", {}, look)])
    asyncio.run(build(clerk).ainvoke({"user": "Go."}))
    assert clerk.model.prompts[1][-1] == "Found A7."


def test_a_cycle_fails_in_place_of_the_91st_model_call(invoke):
    ping, pong = agent("ping", "Ping."), agent("pong", "Pong.")
    with pytest.raises(RuntimeError, match="'ping' was stopped"):
        invoke(build(Graph("game", "ping", [ping, pong], [("ping", "pong"), ("pong", "ping")])), user="Go.")
    assert len(ping.model.prompts) == len(pong.model.prompts) == 45
    assert pong.model.prompts[0] == ["Work.", "Go.", "Ping.", wording.CONTINUE]


def test_no_limit_of_langgraph_comes_before_the_91st_model_call(invoke):
    looker = agent("looker", calls("look"), tools=[Tool("look", "Looks.", {}, str)])
    ping, pong = agent("ping", calls(f"{TRANSFER}pong")), agent("pong", calls(f"{TRANSFER}ping"))
    game = Swarm("game", "ping", [ping, pong], [("ping", "pong"), ("pong", "ping")])
    for step in (looker, game):
        with pytest.raises(RuntimeError, match="was stopped"):
            invoke(build(Flow("job", [step])))
    assert (len(looker.model.prompts), len(ping.model.prompts)) == (90, 45)
    assert invoke(build(Flow("long", [agent(f"s{n}", str(n)) for n in range(30)])))["output"] == "29"


def test_a_team_pauses_on_its_users_own_checkpointer():
    paid = []
    clerk = agent("clerk", calls("pay", sum=5), "Paid.", tools=[Tool("pay", "Pays.", {}, paid.append, approval=True)])
    team, thread = build(clerk, InMemorySaver()), {"configurable": {"thread_id": "1"}}
    (pause,) = team.invoke({"user": "Go."}, thread)["__interrupt__"]
    assert (pause.value, paid) == ({"tool": "pay", "args": {"sum": 5}}, [])
    assert team.invoke(Command(resume={pause.id: True}), thread)["output"] == "Paid."
    assert paid == [{"sum": 5}]


def test_a_flow_renders_what_is_wired_and_nothing_else(invoke):
    writer = agent("v1.0", "A {{tone}} draft.", instructions="On {{topic}}.", inputs=["topic"], outputs=["draft"])
    editor = agent("editor", "Edited.", instructions="{{draft}} {{tone}} {{topic}}", inputs=["draft", "tone"])
    flow = Flow("press", [writer, editor], ["topic"], [("inputs.topic", "v1.0.topic"), ("v1.0.draft", "editor.draft")])
    assert invoke(build(flow), inputs={"topic": r"\1"})["output"] == "Edited."
    assert writer.model.prompts == [[r"On \1.", wording.BEGIN]]
    assert editor.model.prompts == [["A {{tone}} draft. {{tone}} {{topic}}", wording.BEGIN]]


def test_workers_show_in_the_stream_under_their_names_as_given(stream):
    inner = Manager(
        "R|D: 1", agent("chief", calls(f"{DELEGATE}start", task="Dig."), "Dug."), [agent("__start__", "Ore.")]
    )
    events = stream(Manager("firm", agent("boss", calls(f"{DELEGATE}r_d_1", task="Find."), "Found."), [inner]))
    assert [(event["type"], event["path"], event.get("name")) for event in events if "path" in event] == [
        ("call", [], f"{DELEGATE}r_d_1"),
        ("call", ["R|D: 1"], f"{DELEGATE}start"),
        ("text", ["R|D: 1", "__start__"], None),
        ("result", ["R|D: 1"], f"{DELEGATE}start"),
        ("text", ["R|D: 1"], None),
        ("result", [], f"{DELEGATE}r_d_1"),
        ("text", [], None),
    ]


def test_spans_nest_and_close_when_a_worker_fails(stream):
    manager = Manager(
        "firm", agent("boss", calls(f"{DELEGATE}weak", task="Try."), "No luck."), [agent("weak", OSError())]
    )
    events = stream(Flow("job", [manager]))
    starts = [event for event in events if event["type"] == "span_start"]
    ids = [event["id"] for event in starts]
    opened = [(event["kind"], event["name"]) for event in starts]
    assert opened == [("flow", "job"), ("manager", "firm"), ("agent", "boss"), ("agent", "weak")]
    assert [event["parent"] for event in starts] == [None, *ids[:-1]]
    assert [event["id"] for event in events if event["type"] == "span_end"] == ids[::-1]


def managing(*workers, **fields):
    return Manager("team", agent("lead", **fields), [agent(name) for name in workers])


@pytest.mark.parametrize(
    ("team", "error", "words"),
    [
        (managing("Billing Team", "billing_team"), ValueError, "'lead'.*Billing Team.*billing_team"),
        (managing("aide", tools=[Tool(f"{DELEGATE}aide", "Mine.", {}, str)]), ValueError, "'lead'.*Mine.*aide"),
        (managing("計費"), ValueError, "計費"),
        (managing("w" * (65 - len(DELEGATE))), ValueError, "'lead'.*over 64.*w{40}"),
        (managing("twin", "twin"), ValueError, "two teams named 'twin'"),
        (Swarm("desk", "a", [agent("a")], [("a", "ghost")]), ValueError, "ghost"),
        (Graph("desk", "ghost", [agent("a")]), ValueError, "ghost"),
        (Flow("loop", [agent("a", inputs=["x"], outputs=["y"])], data=[("a.y", "a.x")]), ValueError, "a.y"),
        (Graph("desk", "team", [managing("aide")]), NotImplementedError, "'team', a manager"),
        (Flow("outer", [Flow("inner", [agent("a")])]), NotImplementedError, "'inner', a flow"),
    ],
)
def test_a_refusal_names_its_cause(team, error, words):
    with pytest.raises(error, match=words):
        build(team)


def test_the_predicate_knows_delegation_tools():
    delegations = [f"{DELEGATE}writer", f"{DELEGATE}r_d_1", f"{DELEGATE}7"]
    others = [DELEGATE, f"{DELEGATE}Writer", f"{DELEGATE}a__b", f"{DELEGATE}a\n", f"my_{DELEGATE}a"]
    assert list(filter(is_delegation_tool, [*delegations, *others, f"{TRANSFER}writer"])) == delegations
