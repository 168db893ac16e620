"""Finding capture files, and reading each by its format."""

import json
from collections.abc import Iterator
from io import StringIO
from pathlib import Path

from handoff_conformance.captures.model import Capture
from handoff_conformance.captures.records import captures_in, is_recording
from handoff_conformance.captures.yaml_text import parse_yaml
from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.files import MB
from handoff_conformance.documents.strict_json import parse_json
from handoff_conformance.providers.decoding import MAX_DEPTH

MAX_FILE_BYTES = 256 * MB  # a browser's HAR holds every image that it loaded
_MAX_DEPTH = MAX_DEPTH + 10  # a body, and the record around it
_YAML = (".yaml", ".yml")
_JSON_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (*_YAML, *_JSON_LINES, ".har", ".json")


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES and not file.is_dir())
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts))


def read_captures(path: Path) -> Iterator[Capture]:
    try:
        yield from _captures(_read(path), path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except DocumentError as error:
        raise UserError(f"{path}: {error}") from None


def _read(path: Path) -> bytes:
    with path.open("rb") as file:  # a pipe has no size to ask for, so the read is bounded as well
        if path.stat().st_size > MAX_FILE_BYTES or len(data := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise DocumentError("", f"larger than the limit of {MAX_FILE_BYTES // MB} MB")
    return data


def _captures(data: bytes, path: Path) -> Iterator[Capture]:
    if path.suffix.lower() in _JSON_LINES:
        yield from _lines(data, path)
    elif path.suffix.lower() not in _YAML:
        yield from captures_in(parse_json(data, _MAX_DEPTH), str(path))
    elif is_recording(cassette := parse_yaml(data)):
        yield from captures_in(cassette, str(path))
    else:
        raise DocumentError("", "not a VCR cassette, since it has no list of `interactions` or `http_interactions`")


def _lines(data: bytes, path: Path) -> Iterator[Capture]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise DocumentError(f"byte {error.start}", "the text is not UTF-8 or UTF-16; save it as UTF-8") from None
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if line.strip():
            try:
                record = parse_json(line.rstrip(), _MAX_DEPTH)
            except DocumentError as error:
                raise DocumentError(f"line {number}", str(error).replace("at line 1, ", "", 1)) from None
            yield from captures_in(record, f"{path}:{number}")
