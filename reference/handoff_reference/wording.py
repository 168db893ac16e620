"""Tool names, and the text around an agent's instructions."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from .description import Agent, Manager

# Unicode's White_Space, which is neither Python's \s nor JavaScript's.
WHITE_SPACE = re.compile("[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+")


def identifier(name: str) -> str:
    if found := re.sub("[^a-z0-9]+", "_", name.lower()).strip("_"):
        return found
    raise ValueError(f"the name {name!r} has no ASCII letter or digit to make a tool name of")


@dataclass(frozen=True)
class Style:
    """How a member of a graph differs from a member of a swarm."""

    spell: Callable[[str], str]  # a target, in the name of its transfer tool
    routed: str
    ignored: str
    neutral_history: bool = False


GRAPH = Style(
    lambda name: re.sub("[^A-Za-z0-9_-]", "_", name),
    "Handed off to {}.",
    "Ignored: only the first transfer in a turn routes.",
    neutral_history=True,
)
SWARM = Style(identifier, "Successfully transferred to {}", "Not executed: the conversation was handed off to {}.")


def is_delegation_tool(name: str) -> bool:
    """Whether some worker's tool could have this name: for telling delegations from other calls in a stream."""
    return re.fullmatch("delegate_to(_[a-z0-9]+)+", name) is not None


def is_blank(text: str) -> bool:
    return not WHITE_SPACE.sub("", text)


def roster(workers: Iterable[Agent | Manager]) -> str:
    lines = "".join(f"\n- {identifier(w.name)}: {WHITE_SPACE.sub(' ', w.description).strip(' ')}" for w in workers)
    return lines and f"\n\nAvailable workers:{lines}"


def render(instructions: str, inputs: Mapping[str, str]) -> str:
    """One pass, so that a placeholder inside a value stays."""
    return re.sub(r"\{\{(\w+)\}\}", lambda found: inputs.get(found[1], found[0]), instructions)
