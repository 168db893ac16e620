"""How a difference begins. Reports show the differences that begin alike as one."""

import re
from operator import eq
from typing import Any

from handoff_conformance.messages.alignment import common_start
from handoff_conformance.messages.difference import canonical

_WORDS = 3
_NAME = re.compile(r"\S*(_|<agent>|<tool>)\S*")
_BREAKS = re.compile(r"\[next part]|\[reasoning: |]$|\\n|\s")


def gist(left: list[Any], right: list[Any]) -> str:
    """The first words in which the two sides differ, with every number as 0 and every name as _."""
    if left and right and _unspaced(left) == _unspaced(right):
        return "spacing"
    one, other = _first_words(left), _first_words(right)
    start = common_start(one, other, eq)
    return " / ".join(_NAME.sub("_", " ".join(side[start : start + _WORDS])) for side in (one, other))


def _unspaced(side: list[Any]) -> str:
    """Without white space, and without the marks of where a text is cut into parts."""
    return "".join(_BREAKS.sub("", item) if isinstance(item, str) else canonical(item) for item in side)


def _first_words(side: list[Any]) -> list[str]:
    lines = (item if isinstance(item, str) else canonical(item) for item in side)
    return re.findall(r"[\w<>]+", re.sub(r"\d+", "0", next((line for line in lines if _BREAKS.sub("", line)), "")))
