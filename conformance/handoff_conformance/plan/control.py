"""The control for a case that may be refused for its names: the same team under names that no SDK objects to."""

from dataclasses import replace

from handoff_conformance.cases.team import Structure, Team, with_parts
from handoff_conformance.plan.model import Plan

_LETTERS = str.maketrans("0123456789", "abcdefghij")


def plainly_named(plan: Plan) -> Plan:
    """It has no script, since all that it asks is whether the team is refused."""
    assert plan.structure
    names = {name: f"plain_{str(number).translate(_LETTERS)}" for number, name in enumerate(plan.structure.teams)}

    def port(end: str) -> str:
        step, _, name = end.rpartition(".")
        return end if step == "inputs" else f"{names[step]}.{name}"

    def renamed(team: Team) -> Team:
        team = with_parts(team, renamed) | {key: names[team[key]] for key in ("name", "entry") if key in team}
        team |= {"edges": [[names[end] for end in edge] for edge in team["edges"]]} if "edges" in team else {}
        return team | ({"data": [list(map(port, edge)) for edge in team["data"]]} if "data" in team else {})

    structure = Structure(renamed(plan.structure.team), list(plan.tools))
    return Plan(structure, tools=plan.tools, turns=[replace(plan.turns[0], steps=[])])
