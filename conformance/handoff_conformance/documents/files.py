"""Reading JSON files within limits, and writing files whole or not at all."""

import json
import os
from pathlib import Path
from typing import Any

from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.strict_json import MAX_DEPTH
from handoff_conformance.documents.strict_json import parse_json as parse_json

MB = 2**20
MAX_FILE_BYTES = 32 * MB
LINE_WIDTH = 120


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
