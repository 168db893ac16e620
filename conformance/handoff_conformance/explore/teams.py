"""Drawing a team, of the kinds and with the features that a driver declares."""

from copy import deepcopy

from handoff_conformance.explore import words
from handoff_conformance.explore.dice import Dice
from handoff_conformance.explore.drafts import entry_agent
from handoff_conformance.explore.words import Json

_KINDS = ("agent", *("graph", "swarm") * 4, *("manager",) * 3, *("flow",) * 3)
_DESCRIPTIONS = ("Knows the archive.", "", "  Two\n lines,\u00a0spaced\x85out. ", *("Knows {{topic}}, $&.",) * 2)
_MAX_DEPTH = 3


def draw_team(dice: Dice) -> Json:
    return _one_of(dice, _KINDS, depth=0)


def _one_of(dice: Dice, kinds: tuple[str, ...], depth: int) -> Json:
    kind = dice.pick([kind for kind in kinds if kind in dice.driver.kinds] or ["agent"])
    if kind == "agent":
        return _agent(dice)
    team = {"kind": kind, "name": dice.name(kind)}
    if kind == "manager":
        return team | _manager(dice, depth)
    return team | (_flow(dice) if kind == "flow" else _group(dice, kind, depth))


def _agent(dice: Dice) -> Json:
    agent: Json = {"kind": "agent", "name": dice.name("agent"), "instructions": dice.text("instructions")}
    if dice.chance(65):
        agent["tools"] = dice.some(dice.tools, 40) or dice.tools[:1]
    if dice.twist("mishaps", 40):
        agent["tools"] = [*agent.get("tools", ()), words.FAILING_TOOL]
    if dice.optional_twist("approval", 70):
        agent["tools"] = [*agent.get("tools", ()), words.GATED_TOOL]
    if dice.optional_twist("typed-answers", 60):
        agent["output_schema"] = words.OUTPUT_SCHEMA
    elif dice.optional_twist("ending-tools", 60):
        agent["tools"] = [*agent.get("tools", ()), words.ENDING_TOOL]
    if len(dice.driver.providers) > 1 and dice.twist("providers", 70):
        agent["provider"] = dice.pick(dice.driver.providers)
        if agent["provider"] == "anthropic" and dice.chance(30):
            agent["model"] = "claude-fable-5-1"  # it binds thinking to the conversation that gave it
    return agent


def _part(dice: Dice, feature: str, depth: int) -> Json:
    """A member or a worker, which is a manager only for a driver with that feature."""
    nests = depth < _MAX_DEPTH and dice.feature(feature, 25)
    return _one_of(dice, ("manager",) if nests else (), depth)


def _manager(dice: Dice, depth: int) -> Json:
    lead = _agent(dice)
    workers = [_part(dice, "nested-managers", depth + 1) for _ in range(dice.pick((1, 2) if depth else (1, 2, 2, 3)))]
    for worker in dice.some(workers, 60):
        worker["description"] = dice.pick(_DESCRIPTIONS)
    for manager in (worker for worker in workers if worker["kind"] == "manager"):
        if (agents := [worker for worker in workers if worker["kind"] == "agent"]) and dice.feature(
            "shared-workers", 50
        ):
            manager["workers"].append(deepcopy(dice.pick(agents)))
    for agent in () if dice.feature("worker-approval") else map(entry_agent, workers):
        agent["tools"] = [tool for tool in agent.get("tools", ()) if tool != words.GATED_TOOL]
    return {"lead": lead, "workers": workers}


def _group(dice: Dice, kind: str, depth: int) -> Json:
    size = dice.pick((2, 3) if depth else (2, 3, 3, 4, 5))
    members = [_part(dice, "manager-members", depth + 1) if kind == "swarm" else _agent(dice) for _ in range(size)]
    names = [member["name"] for member in members]
    # Each member can be reached from an earlier one. The other edges make diamonds and cycles.
    edges = [[dice.pick(names[:index]), names[index]] for index in range(1, size)]
    edges += dice.some([[a, b] for a in names for b in names if a != b and [a, b] not in edges], dice.pick((15, 50)))
    if kind == "graph":
        for name in reversed(names):
            if _is_trapped(name, edges):
                edges = [edge for edge in edges if edge[0] != name]
    return {"entry": names[0], "members": dice.shuffled(members), "edges": dice.shuffled(edges)}


def _is_trapped(name: str, edges: list[list[str]]) -> bool:
    """Whether falling through from this agent leads back to it, so that no turn could end."""
    at = name
    for _ in edges:
        targets = [target for source, target in edges if source == at]
        if len(targets) != 1:
            return False
        if (at := targets[0]) == name:
            return True
    return False


def _flow(dice: Dice) -> Json:
    inputs = dice.some(("topic", "tone"), 75)
    sources = [f"inputs.{name}" for name in inputs]
    steps, data = [], []
    for _ in range(dice.pick((1, 2, 2, 3))):
        step = _one_of(dice, ("agent", "agent", "manager", "swarm"), depth=1)
        agent = entry_agent(step)
        for port, source in zip(("topic", "tone", "draft"), dice.shuffled(dice.some(sources, 75)), strict=False):
            agent.setdefault("inputs", []).append(port)
            agent["instructions"] += f" Mind {{{{{port}}}}}." * dice.pick((1, 1, 1, 2, 0))
            data.append([source, f"{step['name']}.{port}"])
        if dice.chance(80):
            agent["outputs"] = ["answer"]
            sources.append(f"{step['name']}.answer")
        steps.append(step)
    if data and dice.feature("ports", 12):  # a team that must be refused
        edge, end = dice.pick(data), dice.pick((0, 1))
        edge[end] = f"{edge[end].rpartition('.')[0]}.{words.MADE_UP}"
    return {"inputs": inputs, "steps": steps, "data": data}
