"""JSON from a client, which may be anything: parse it within limits, and take fields of a known type from it."""

from functools import lru_cache
from typing import Any, TypeVar

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.strict_json import parse_json

T = TypeVar("T")
Object = dict[str, Any]

MAX_DEPTH = 200  # far above real use, and low enough for whatever walks a request recursively later
_MAX_REMEMBERED_LENGTH = 400
_TYPE_NAMES = {dict: "an object", list: "an array", str: "a string", bool: "a boolean", int: "an integer"}


class Unreadable(ValueError):
    """The request has a shape that its API cannot have."""


def parse_body(body: bytes) -> Any:
    try:
        return parse_json(body, MAX_DEPTH, as_server=True)
    except DocumentError as error:
        raise Unreadable(f"the body cannot be read: {error}") from None


def parse_arguments(text: str) -> Any:
    """A call's arguments. Text that is not JSON stays text."""
    return _remembered(text) if len(text) <= _MAX_REMEMBERED_LENGTH else _value_or_text(text)


def _value_or_text(text: str) -> Any:
    try:
        return parse_json(text, MAX_DEPTH, as_server=True)
    except DocumentError:
        return text


# Every request sends its conversation's calls again. The values are shared, so nothing may change them.
_remembered = lru_cache(maxsize=4096)(_value_or_text)


def required(holder: Object, key: str, kind: type[T]) -> T:
    value = holder.get(key)
    if isinstance(value, kind):
        return value
    raise Unreadable(f"'{key}' is required" if value is None else f"'{key}' must be {_TYPE_NAMES[kind]}")


def optional(holder: Object, key: str, default: T) -> T:
    """The field, which must have the type of `default`. Null counts as absent."""
    value = holder.get(key)
    if value is None:
        return default
    if isinstance(value, type(default)):
        return value
    raise Unreadable(f"'{key}' must be {_TYPE_NAMES[type(default)]}")


def section(holder: Object, *path: str) -> Object:
    """An object that may be absent, as may the objects that contain it."""
    for key in path:
        holder = optional(holder, key, Object())
    return holder


def objects(holder: Object, key: str) -> list[Object]:
    """An array of objects that may be absent."""
    values = holder.get(key)
    if values is None:
        return []
    if type(values) is not list:
        raise Unreadable(f"'{key}' must be an array")
    for value in values:
        if type(value) is not dict:
            raise Unreadable(f"'{key}' must hold only objects")
    return values
