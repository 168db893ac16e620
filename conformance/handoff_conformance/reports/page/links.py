"""Addresses within the page, as its scripts read them."""

import json
from hashlib import sha256
from urllib.parse import urlencode

from handoff_conformance.results.causes import Cause


def to_cases(**filters: str | int) -> str:
    given = {name: value for name, value in filters.items() if value != ""}
    return "#" + urlencode({"view": "cases", **given}, errors="replace")


def cause_key(cause: Cause) -> str:
    """The same in every build that has this cause."""
    reason = cause.example.result.reason if cause.level == "error" else cause.reason
    if not reason and cause.first and cause.first.difference:
        reason = json.dumps([cause.first.message, cause.first.kind])
    name = sha256(reason.encode(errors="replace")).hexdigest()[:8] if reason else cause.symptom
    return f"{cause.level}:{name}"
