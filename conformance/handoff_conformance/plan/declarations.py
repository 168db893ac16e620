"""Holding what `build` returns to the design that `hello` declared."""

from collections.abc import Iterator

from handoff_conformance.cases.structure import Structure
from handoff_conformance.protocol.design import Design
from handoff_conformance.protocol.model import Built


def contradictions(design: Design, structure: Structure, built: Built) -> Iterator[str]:
    """Each is a fault of the driver's, and not of the SDK's."""
    groups = [design[role.setting] for role in structure.roles.values() if role.group]
    for field, given, trait, declared in (
        ("edges", built.edges, "edges", any(traits.edges == "own" for traits in groups)),
        ("keeps_turn", built.keeps_turn, "next_turn", any(traits.next_turn == "own" for traits in groups)),
    ):
        if declared and given is None:
            yield f'the design has "{trait}": "own", so build must return {field}'
        elif groups and given is not None and not declared:
            yield f'build returns {field}, which needs "{trait}": "own" in the design'
    for name in {*(end for edge in built.edges or () for end in edge), *(built.keeps_turn or ())}:
        if name not in structure.teams:
            yield f"build names {name}, which is not in the team"
    for name, role in structure.roles.items():
        traits, ways = design[role.setting], built.calls.get(name, {})
        if traits.answer == "tool" and name not in built.answers:
            yield f'the design has "answer": "tool", so build must return answers for {name}'
        elif name in built.answers and not (built.answers[name].text_arg or role.agent.output_schema):
            yield f"{name} has no output_schema, so its entry in answers needs a text_arg"
        for target in role.siblings if traits.carries == "message" else ():
            if not (target in ways and ways[target].message_arg):
                yield f'the design has "carries": "message", so the call from {name} to {target} needs a message_arg'
