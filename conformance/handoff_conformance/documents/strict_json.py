"""Parsing JSON strictly: no NaN, no key given twice, and no nesting past a limit."""

import json
import math
import re
from collections import Counter
from typing import Any

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.text import place, quote

MAX_DEPTH = 100

_TRAILING_COMMA = re.compile(r",\s*[]}]")
_ONE_BRACKET_KIND = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_ESCAPE = re.compile(rb'\\[\\"]')
_STRING = re.compile(rb'"[^"]*"')


class _Forbidden(Exception):
    """Something that Python's parser would let through. The parser knows no places, so a later walk finds it."""


class _Pairs(list[tuple[str, Any]]):
    """An object, with every key that it gives."""


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _Forbidden
    return number


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise _Forbidden
    return value


_LAST_KEY_WINS = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
_UNIQUE_KEYS = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, object_pairs_hook=_unique)


def parse_json(data: bytes | str, max_depth: int = MAX_DEPTH, *, as_server: bool = False) -> Any:
    """Raises DocumentError. A provider's server, unlike our files, takes only UTF-8 and lets a key come twice."""
    try:
        if isinstance(data, bytes):
            text = data.decode() if as_server else data.decode(json.detect_encoding(data), "surrogatepass")
        else:
            text = data
        try:
            value = (_LAST_KEY_WINS if as_server else _UNIQUE_KEYS).decode(text)
        except _Forbidden:
            _raise_at_its_place(json.loads(text, object_pairs_hook=_Pairs), (), unique_keys=not as_server)
            raise
        could_be_deep = len(text) > 2 * max_depth
        if could_be_deep and _too_deep(text.encode(errors="replace"), max_depth):
            raise RecursionError
    except json.JSONDecodeError as error:
        raise _syntax_error(error) from None
    except UnicodeDecodeError as error:
        cause = "the text is not UTF-8" if as_server else "the text is not UTF-8 or UTF-16; save it as UTF-8"
        raise DocumentError(f"byte {error.start}", cause) from None
    except RecursionError:
        raise DocumentError("", f"nested deeper than the limit of {max_depth} levels") from None
    except ValueError:
        raise DocumentError("", "a number has too many digits") from None
    return value


def _too_deep(valid_json: bytes, max_depth: int) -> bool:
    """Removes the innermost brackets, one level at a time: several times quicker than walking the parsed value."""
    if b"\\" in valid_json:
        valid_json = _ESCAPE.sub(b"", valid_json)
    brackets = _STRING.sub(b"", valid_json.translate(_ONE_BRACKET_KIND, _NOT_STRUCTURE).replace(b'""', b""))
    for _ in range(max_depth):
        if not brackets:
            break
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)


def _raise_at_its_place(value: Any, path: tuple[str | int, ...], unique_keys: bool) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise DocumentError(place(path), "JSON has no NaN or infinite numbers")
    if unique_keys and isinstance(value, _Pairs):
        for key, times in Counter(key for key, _ in value).items():
            if times > 1:
                raise DocumentError(place(path) or "the top level", f"the key {quote(key)} is given twice")
    if isinstance(value, list):
        for step, item in value if isinstance(value, _Pairs) else enumerate(value):
            _raise_at_its_place(item, (*path, step), unique_keys)


def _syntax_error(error: json.JSONDecodeError) -> DocumentError:
    comma = _TRAILING_COMMA.match(error.doc, error.doc.rfind(",", 0, error.pos + 1))
    is_trailing_comma = comma and comma.end() > error.pos
    cause = "JSON allows no trailing comma" if is_trailing_comma else f"not valid JSON ({error.msg})"
    return DocumentError(f"line {error.lineno}, column {error.colno}", cause)
