"""One recorded request. Headers hold credentials and no rule needs them, so they are never read."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Capture:
    name: str  # the file, and the request's place in it
    body: Any  # JSON, or text or bytes that are still to be parsed, since other traffic need not be JSON
    host: str = ""
    path: str | None = None  # None for a body that was saved alone
    method: str = "POST"
    status: int | None = None
