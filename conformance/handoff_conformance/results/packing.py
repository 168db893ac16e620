"""Long runs in a results file. Each request repeats those before it, so their size is quadratic until compressed."""

import json
from base64 import b64decode, b64encode
from typing import Any

import zstandard

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.files import MB, encode
from handoff_conformance.documents.schemas import validate
from handoff_conformance.documents.strict_json import parse_json

Stored = dict[str, Any]  # a result's JSON

# An ordinary run has a handful of requests, and stays readable to scripts.
MAX_PLAIN_REQUESTS = 24
_BULK = (
    *("transcript", "raw", "raw_ids", "http", "events", "expected", "shared_snapshot"),
    *("other", "other_raw", "other_raw_ids", "other_http", "other_plays", "alone"),
)


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def pack(result: Stored) -> Stored:
    lengths = (len(result[side]["requests"]) for side in ("transcript", "other") if side in result)
    if max(lengths, default=0) * (1 + len(result.get("other_plays", ()))) <= MAX_PLAIN_REQUESTS:
        return result
    bulk = compact({field: result[field] for field in _BULK if field in result})
    packed = b64encode(zstandard.compress(encode(bulk))).decode()
    return {field: value for field, value in result.items() if field not in _BULK} | {"packed": packed}


def unpack(results: list[Stored], max_bytes: int, max_depth: int) -> None:
    """In place. Raises a DocumentError on damage, or if together they unpack to more than `max_bytes`."""
    room = max_bytes
    for index, result in enumerate(results):
        if "packed" not in result:
            continue
        try:
            data = _decompressed(result.pop("packed"), room)
            if (room := room - len(data)) < 0:
                raise DocumentError("", f"unpacked, the file is larger than the limit of {max_bytes // MB} MB")
            bulk = parse_json(data, max_depth)
            if not (isinstance(bulk, dict) and bulk.keys() <= set(_BULK)):
                raise DocumentError("", "it holds something other than a run")
            result.update(bulk)
            validate(result, "results", "result")
        except (DocumentError, ValueError, zstandard.ZstdError) as error:
            raise DocumentError(f"results[{index}].packed", str(error)) from None


def _decompressed(packed: str, room: int) -> bytes:
    """Stops soon after `room` bytes."""
    data = bytearray()
    with zstandard.ZstdDecompressor().stream_reader(b64decode(packed, validate=True)) as reader:
        while len(data) <= room and (chunk := reader.read(MB)):
            data += chunk
    return bytes(data)
