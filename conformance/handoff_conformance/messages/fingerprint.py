"""A short name for some messages, which outlasts a change of ids or of an error's wording."""

import re
from typing import Any

from handoff_conformance.messages.difference import canonical, digest, plain_numbers

_GENERATED_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-z]*\d)[a-z\d]{12,}", re.IGNORECASE)
_TELLS_OF_ERROR = re.compile(r"error|exception|fail|invalid|unknown|not found|not a valid", re.IGNORECASE)


def fingerprint(value: Any) -> str:
    return digest(_lasting(plain_numbers(value)))[:8]


def _lasting(value: Any) -> Any:
    match value:
        case {"role": "tool", "call_id": _, "content": content} if _TELLS_OF_ERROR.search(canonical(content)):
            return "an error result"
        case dict():
            return {key: _lasting(item) for key, item in value.items() if key not in ("call_id", "id")}
        case list() | tuple():
            return list(map(_lasting, value))
        case str():
            return _GENERATED_ID.sub("", value)
        case _:
            return value
