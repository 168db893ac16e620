"""The routes other than the model call, such as token counts. They need no script."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass

from handoff_conformance.providers.base import Issued, Objection
from handoff_conformance.providers.decoding import Object


class Refused(Exception):
    def __init__(self, objection: Objection) -> None:
        self.objection = objection


@dataclass(frozen=True)
class SideRequest:
    ids: dict[str, str]  # the named groups of the route's path
    query: dict[str, str]
    body: Object
    size: int  # of the body, in bytes
    issued: Issued
    disputed: Set[str]

    def refuse_unless_disputed(self, objection: Objection) -> None:
        if objection.rule not in self.disputed:
            raise Refused(objection)

    @property
    def tokens(self) -> int:
        """A plausible count, which grows with the request."""
        return 1 + self.size // 4


@dataclass(frozen=True)
class SideRoute:
    method: str
    path: str  # a pattern
    answer: Callable[[SideRequest], Object]  # may raise `Refused` or `Unreadable`

    def match(self, method: str, path: str) -> re.Match[str] | None:
        return re.fullmatch(self.path, path) if method == self.method else None
