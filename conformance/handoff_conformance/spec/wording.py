"""The spec's own words: tool names, answers and the roster."""

import re
from collections.abc import Iterable

MAX_TOOL_NAME = 64
TASK_ARG = "task"
IGNORED = "Ignored: only the first transfer in a turn routes."
# Not required of anyone, but a case's own texts must not be mistaken for them.
CUSTOMARY = ("[Tool call]", "[Tool result]", "Available workers:", "Continue.", "Begin.", "(no answer)", "(no output)")

_WHITE_SPACE = re.compile("[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+")


def identifier(name: str) -> str:
    return re.sub("[^a-z0-9]+", "_", name.lower()).strip("_")


def transfer_tools(group: str | None, target: str) -> list[str]:
    """The names that this transfer may have. JavaScript sees a character beyond U+FFFF as two."""
    if group == "swarm":
        return [f"transfer_to_{identifier(target)}"]
    spellings = (target, re.sub("[\U00010000-\U0010ffff]", "__", target))
    return list(dict.fromkeys("transfer_to_" + re.sub("[^A-Za-z0-9_-]", "_", name) for name in spellings))


def delegation_tool(worker: str) -> str:
    return f"delegate_to_{identifier(worker)}"


def routed(group: str | None, target: str) -> str:
    return f"Successfully transferred to {target}" if group == "swarm" else f"Handed off to {target}."


def passed_over(group: str | None, winner: str) -> str:
    return f"Not executed: the conversation was handed off to {winner}." if group == "swarm" else IGNORED


def roster(workers: Iterable[tuple[str, str]]) -> str:
    lines = (f"- {identifier(name)}: {_WHITE_SPACE.sub(' ', about).strip(' ')}" for name, about in workers)
    return "\n\nAvailable workers:\n" + "\n".join(lines)
