"""Addresses within the page, as its scripts read them."""

from hashlib import sha256
from urllib.parse import urlencode

from handoff_conformance.reports.skips import SkipGroup
from handoff_conformance.results.causes import Cause


def to_cases(**filters: str | int) -> str:
    given = {name: value for name, value in filters.items() if value != ""}
    return "#" + urlencode({"view": "cases", **given}, errors="replace")


def cause_key(cause: Cause) -> str:
    """Differs between the causes of one build, and is the same in every build that has this cause."""
    return _key(cause.level, cause.key)


def skip_key(group: SkipGroup) -> str:
    """The list of cases is filtered by a reason to skip as it is by a cause."""
    return _key("skip", group.subject)


def _key(prefix: str, name: object) -> str:
    return f"{prefix}:{sha256(ascii(name).encode()).hexdigest()[:8]}"
