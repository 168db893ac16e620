"""How a difference begins. Reports show the differences that begin alike as one."""

import re
from operator import eq
from typing import Any

from handoff_conformance.messages.alignment import common_start
from handoff_conformance.messages.difference import canonical

_WORDS = 3


def gist(left: list[Any], right: list[Any]) -> str:
    """The first words in which the two sides differ, with every number as 0."""
    one, other = _first_words(left), _first_words(right)
    start = common_start(one, other, eq)
    return " / ".join(" ".join(side[start : start + _WORDS]) for side in (one, other))


def _first_words(side: list[Any]) -> list[str]:
    lines = (item if isinstance(item, str) else canonical(item) for item in side)
    return re.findall(r"[\w<>]+", re.sub(r"\d+", "0", next((line for line in lines if line.strip()), "")))
