"""JSON from a client, which may be anything: parse it within limits, and take fields of a known type from it."""

import json
import math
import re
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
Object = dict[str, Any]

MAX_DEPTH = 200  # far above real use, and low enough for whatever walks a request recursively later
_TYPE_NAMES = {dict: "an object", list: "an array", str: "a string", bool: "a boolean", int: "an integer"}
_ONE_BRACKET_KIND = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_ESCAPE = re.compile(rb'\\[\\"]')
_STRING = re.compile(rb'"[^"]*"')


class Unreadable(ValueError):
    """The request has a shape that its API cannot have."""


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise Unreadable(f"{text[:40]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _too_deep(valid_json: bytes) -> bool:
    """Peels the innermost brackets off, a level at a time: several times quicker than walking the parsed value."""
    if b"\\" in valid_json:
        valid_json = _ESCAPE.sub(b"", valid_json)
    brackets = _STRING.sub(b"", valid_json.translate(_ONE_BRACKET_KIND, _NOT_STRUCTURE).replace(b'""', b""))
    for _ in range(MAX_DEPTH):
        if not brackets:
            break
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)


def parse_body(body: bytes) -> Any:
    try:
        value = _DECODER.decode(body.decode())
        if not _too_deep(body):
            return value
    except RecursionError:
        pass
    except ValueError as error:
        raise Unreadable(f"the body is not valid JSON: {error}") from None
    raise Unreadable(f"the body is nested more than {MAX_DEPTH} deep")


def parse_arguments(text: str) -> Any:
    """A call's arguments. Text that is not JSON stays text."""
    if len(text) <= 2 * MAX_DEPTH:
        return _remembered(text)
    value = _value_or_text(text)
    return text if value is text or _too_deep(text.encode(errors="replace")) else value


def _value_or_text(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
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
    """An object that may be absent, as may those on the way to it."""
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
