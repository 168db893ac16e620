"""Finding capture files, and reading each by its format."""

import gzip
import json
import re
import zlib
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
_GZIP = ".gz"
_YAML = (".yaml", ".yml")
_JSON_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (*_YAML, *_JSON_LINES, ".har", ".json")
# The path of a model call, or the main field of its body.
_MODEL_CALL = re.compile(
    rb'/chat/completions|/responses|/v1/messages|/converse|[gG]enerateContent|"(messages|contents|input)"\s*:'
)


class NotARecording(UserError):
    """The file is valid but of another kind, or is invalid and shows no sign of a model call."""


def files_in(folder: Path) -> list[Path]:
    found = (file for file in folder.rglob("*") if _format_suffix(file) in _SUFFIXES and not file.is_dir())
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(folder).parts))


def read_captures(path: Path) -> Iterator[Capture]:
    data = _read(path)
    try:
        yield from _captures(data, path)
    except DocumentError as error:
        is_damaged_recording = _MODEL_CALL.search(data.replace(b"\0", b""))  # the NULs of UTF-16
        raise (UserError if is_damaged_recording else NotARecording)(f"{path}: {error}") from None


def _format_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(_GZIP)).suffix


def _read(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == _GZIP else path.open("rb") as file:
            # The size of a pipe or of unzipped data is not known in advance, so the read is bounded as well.
            if path.stat().st_size > MAX_FILE_BYTES or len(data := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES // MB} MB")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path}: not valid gzip data ({error})") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    return data


def _captures(data: bytes, path: Path) -> Iterator[Capture]:
    if (suffix := _format_suffix(path)) in _JSON_LINES:
        yield from _lines(data, path)
    elif suffix not in _YAML:
        yield from captures_in(parse_json(data, _MAX_DEPTH), str(path))
    elif cassettes := list(filter(is_recording, parse_yaml(data))):
        for cassette in cassettes:
            yield from captures_in(cassette, str(path))
    else:
        raise NotARecording(f"{path}: not a VCR cassette: it has no `interactions`, `http_interactions` or `requests`")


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
