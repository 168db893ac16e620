"""A team's structure: who may reach whom, what is malformed, and what an SDK has to refuse."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import quote
from handoff_conformance.protocol.model import FailureKind
from handoff_conformance.spec import wording

Team = dict[str, Any]

PLACEHOLDER = re.compile(r"\{\{([A-Za-z_][A-Za-z0-9_]*)\}\}")
_MAY_HOLD = {
    "graph": ("agent",),
    "swarm": ("agent", "manager", "swarm", "flow"),
    "manager": ("agent", "manager"),
    "flow": ("agent", "manager", "swarm"),
}
_PARTS = {"graph": "members", "swarm": "members", "manager": "workers", "flow": "steps"}
PART_FIELDS = tuple(dict.fromkeys(_PARTS.values()))


@dataclass
class Role:
    """An agent in its place."""

    agent: Team
    place: str
    member: str  # the name that it goes by, which for a lead is its manager's
    group: str | None = None  # "graph" or "swarm", for a member of one
    siblings: dict[str, Team] = field(default_factory=dict)  # the ends of its edges
    workers: dict[str, Team] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.agent["name"])

    @property
    def tools(self) -> list[str]:
        return list(self.agent.get("tools", ()))

    @property
    def targets(self) -> list[str]:
        return [*self.workers, *self.siblings]

    def spec_tools(self, target: str) -> list[str]:
        """The names that the spec allows for the tool that reaches `target`."""
        if target in self.workers:
            return [wording.delegation_tool(target)]
        return wording.transfer_tools(self.group, target)


class Defect(NamedTuple):
    """Why the spec has a team refused."""

    rule: str
    refusal: FailureKind
    cause: str


def entry_agent(team: Team) -> Team:
    match team["kind"]:
        case "agent":
            return team
        case "manager":
            return entry_agent(team["lead"])
        case "flow":
            return entry_agent(team["steps"][0])
        case _:
            return entry_agent(next(member for member in team["members"] if member["name"] == team["entry"]))


def with_parts(team: Team, change: Callable[[Team], Team]) -> Team:
    """A copy of the team with `change` made to its lead and to each member, worker or step."""
    parts = {field: list(map(change, team[field])) for field in PART_FIELDS if field in team}
    return team | parts | ({"lead": change(team["lead"])} if "lead" in team else {})


def ports(step: Team) -> dict[str, list[str]]:
    return {side: entry_agent(step).get(side, []) for side in ("inputs", "outputs")}


class Structure:
    def __init__(self, team: Team, tools: list[str]) -> None:
        self.team = team
        self.roles: dict[str, Role] = {}
        self.teams: dict[str, Team] = {}  # everything that has a name
        self.kinds: set[str] = {team["kind"]}
        self.features: set[str] = set()
        self.defects: list[Defect] = []
        self._tools = tools
        self._survey(team, "team")
        for role in self.roles.values():
            self._check_inputs(role)
            self.defects.extend(Defect("names.legal", "invalid", cause) for cause in _name_faults(role))

    def role_of(self, team: Team) -> Role:
        return self.roles[entry_agent(team)["name"]]

    def _survey(self, team: Team, place: str) -> None:
        name, kind = team["name"], team["kind"]
        if self.teams.setdefault(name, team) is not team:
            raise DocumentError(f"{place}.name", f"the name {quote(name)} is used twice in the team")
        if kind == "agent":
            self.roles[name] = Role(team, place, name)
            for tool in team.get("tools", ()):
                _require(tool, self._tools, f"{place}.tools", "tool")
            return
        self.kinds.add(kind)
        if kind == "manager":
            self._survey(team["lead"], f"{place}.lead")
        parts = {part["name"]: part for part in team[_PARTS[kind]]}
        for index, part in enumerate(team[_PARTS[kind]]):
            at = f"{place}.{_PARTS[kind]}[{index}]"
            if part["kind"] not in _MAY_HOLD[kind]:
                raise DocumentError(f"{at}.kind", f"a {kind} cannot hold a {part['kind']}")
            self._survey(part, at)
            if part["kind"] == "manager" and kind != "flow":
                self.features.add("manager-members" if kind == "swarm" else "nested-managers")
        if kind == "manager":
            self.role_of(team).member, self.role_of(team).workers = name, parts
        elif kind == "flow":
            self._wire(team, parts, place)
        else:
            self._connect(team, parts, place)

    def _connect(self, group: Team, members: dict[str, Team], place: str) -> None:
        _require(group["entry"], members, f"{place}.entry", "member")
        for name, member in members.items():
            self.role_of(member).group = group["kind"]
            if member["kind"] in ("swarm", "flow"):
                self.defects.append(Defect("swarm.member-kinds", "unsupported", f"{name} is a {member['kind']}"))
        for index, (source, target) in enumerate(group["edges"]):
            for end in (source, target):
                _require(end, members, f"{place}.edges[{index}]", "member")
            if source == target:
                raise DocumentError(f"{place}.edges[{index}]", f"{quote(source)} cannot hand off to itself")
            self.role_of(members[source]).siblings[target] = members[target]

    def _wire(self, flow: Team, steps: dict[str, Team], place: str) -> None:
        if "inputs" in steps:
            raise DocumentError(
                f"{place}.steps", 'a step cannot be named "inputs", which data edges use for the flow\'s own'
            )
        outputs = {"inputs": flow.get("inputs", [])} | {name: ports(step)["outputs"] for name, step in steps.items()}
        order = list(outputs)
        fed: set[str] = set()
        for index, (source, target) in enumerate(flow.get("data", ())):
            at = f"{place}.data[{index}]"
            (giver, _, output), (taker, _, input_) = source.rpartition("."), target.rpartition(".")
            _require(giver or source, outputs, at, "step")
            _require(taker or target, steps, at, "step")
            if not (giver and taker):
                raise DocumentError(at, 'each end of a data edge is "<step>.<port>"')
            if order.index(giver) >= order.index(taker):
                raise DocumentError(at, f"{quote(giver)} does not run before {quote(taker)}")
            if target in fed:
                raise DocumentError(at, f"{quote(target)} is fed twice")
            fed.add(target)
            for end, exists in ((source, output in outputs[giver]), (target, input_ in ports(steps[taker])["inputs"])):
                if not exists:
                    self.defects.append(Defect("flow.ports", "invalid", f"there is no port {end}"))
        for name, step in steps.items():
            for port in ports(step)["inputs"]:
                if f"{name}.{port}" not in fed and not self.defects:
                    raise DocumentError(f"{place}.data", f"no data edge feeds {quote(f'{name}.{port}')}")

    def _check_inputs(self, role: Role) -> None:
        inputs = role.agent.get("inputs", [])
        if inputs and not self.defects and all(entry_agent(s) is not role.agent for s in self.team.get("steps", ())):
            raise DocumentError(f"{role.place}.inputs", "only the entry agent of a flow's step can have inputs")
        for name in PLACEHOLDER.findall(role.agent["instructions"]):
            _require(name, inputs, f"{role.place}.instructions", "input")


def _require(name: str, known: list[str] | dict[str, Any], place: str, noun: str) -> None:
    if name not in known:
        raise DocumentError(place, f"there is no {noun} {quote(name)}; {suggest(name, list(known))}")


def _name_faults(role: Role) -> Iterator[str]:
    reaches = {tool: f"the tool {tool}" for tool in role.tools}
    for target in role.targets:
        tool = role.spec_tools(target)[0]
        if tool in reaches:
            yield f"{reaches[tool]} and {quote(target)} share the tool name {tool}"
        elif len(tool) > wording.MAX_TOOL_NAME:
            yield f"the tool name for {quote(target)} is over {wording.MAX_TOOL_NAME} characters"
        elif not wording.identifier(target) and (target in role.workers or role.group == "swarm"):
            yield f"{quote(target)} has an empty identifier"
        reaches[tool] = quote(target)
