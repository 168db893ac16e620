"""Reading JSON strictly and within limits, and writing files whole or not at all."""

import json
import math
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.text import place, quote

MB = 2**20
MAX_FILE_BYTES = 32 * MB
MAX_DEPTH = 100
LINE_WIDTH = 120
_TRAILING_COMMA = re.compile(r",\s*[]}]")


class _Repeating(dict[str, Any]):
    """An object that gives a key twice. The parser knows no places, so a later walk reports it."""

    key: str


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        value = _Repeating(value)
        value.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return value


def _inspect(value: Any, path: tuple[str | int, ...], max_depth: int) -> None:
    if isinstance(value, float):
        if not math.isfinite(value):
            raise DocumentError(place(path), "JSON has no NaN or infinite numbers")
    elif isinstance(value, dict | list):
        if len(path) >= max_depth:
            raise RecursionError
        if isinstance(value, _Repeating):
            raise DocumentError(place(path) or "the top level", f"the key {quote(value.key)} is given twice")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(item, str):
                _inspect(item, (*path, key), max_depth)


def parse_json(data: bytes | str, max_depth: int = MAX_DEPTH) -> Any:
    try:
        value = json.loads(data, object_pairs_hook=_object)
        _inspect(value, (), max_depth)
    except json.JSONDecodeError as error:
        comma = error.doc.rfind(",", 0, error.pos + 1)
        trailing = (match := _TRAILING_COMMA.match(error.doc, comma)) and match.end() > error.pos
        cause = "JSON allows no trailing comma" if trailing else f"not valid JSON ({error.msg})"
        raise DocumentError(f"line {error.lineno}, column {error.colno}", cause) from None
    except UnicodeDecodeError as error:
        raise DocumentError(f"byte {error.start}", "the text is not UTF-8 or UTF-16; save it as UTF-8") from None
    except RecursionError:
        raise DocumentError("", f"nested deeper than the limit of {max_depth} levels") from None
    except ValueError:
        raise DocumentError("", "a number has too many digits") from None
    return value


def read_json(path: Path, max_bytes: int = MAX_FILE_BYTES, max_depth: int = MAX_DEPTH) -> Any:
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for, so the read is bounded as well.
            if os.fstat(file.fileno()).st_size > max_bytes or len(data := file.read(max_bytes + 1)) > max_bytes:
                raise DocumentError("", f"larger than the limit of {max_bytes // MB} MB")
        return parse_json(data, max_depth)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except DocumentError as error:
        raise UserError(f"{path}: {error}") from None


def layout(value: Any, rows: bool = False) -> str:
    """JSON for people and for diffs: whatever fits on a line stays on one. With `rows`, every item of a list does."""
    return _layout(value, "", 0, rows) + "\n"


def _layout(value: Any, indent: str, key_width: int, rows: bool) -> str:
    flat = json.dumps(value, ensure_ascii=False)
    fits = indent and (len(indent) + key_width + len(flat) < LINE_WIDTH or (rows and not key_width))
    if fits or not value or not isinstance(value, dict | list):
        return flat
    inner = indent + "  "
    if isinstance(value, dict):
        items = [(json.dumps(key, ensure_ascii=False) + ": ", item) for key, item in value.items()]
    else:
        items = [("", item) for item in value]
    lines = ",\n".join(inner + key + _layout(item, inner, len(key), rows) for key, item in items)
    return f"{flat[0]}\n{lines}\n{indent}{flat[-1]}"


def encode(text: str) -> bytes:
    """UTF-8, with a lone surrogate written as JSON writes it."""
    return text.encode(errors="backslashreplace")


def write_file(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(encode(text))
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            draft.write_bytes(encode(text))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
