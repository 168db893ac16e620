"""The requests in a parsed file. Recorders differ in little but the names of their keys."""

import json
from base64 import b64decode
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from handoff_conformance.captures.model import Capture
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.strict_json import parse_json
from handoff_conformance.providers.decoding import MAX_DEPTH

# Where each thing may be, as dotted paths. The first that holds something wins.
_RECORDS = ("interactions", "http_interactions", "log.entries")  # VCR.py and go-vcr, Ruby's VCR, HAR
_URL = ("uri", "url")
_BODY = ("parsed_body", "postData.text", "body.string", "body")
_STATUS = ("response.status.code", "response.status_code", "response.status", "response.code", "status", "status_code")


def _first(holder: Any, *paths: str) -> Any:
    for path in paths:
        value = holder
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def _url(record: Any) -> Any:
    return _first(_first(record, "request") or record, *_URL)


def _records(document: Any) -> Any:
    return document if isinstance(document, list) and any(map(_url, document)) else _first(document, *_RECORDS)


def is_recording(document: Any) -> bool:
    return isinstance(_records(document), list)


def captures_in(document: Any, name: str) -> Iterator[Capture]:
    """The requests of a cassette or a HAR, the one request of a record, or else the document as a request's body."""
    if not is_recording(document):
        yield _recorded(document, name) or Capture(name, json.dumps(document))
        return
    for number, record in enumerate(_records(document), 1):
        # A record without a URL is of another protocol, such as a WebSocket's frame.
        yield _recorded(record, f"{name}#{number}") or Capture(f"{name}#{number}", None, path="")


def _recorded(record: Any, name: str) -> Capture | None:
    if not isinstance(url := _url(record), str):
        return None
    request = _first(record, "request") or record
    try:
        address = urlsplit(url)
        encoded = _first(request, "body.base64_string")
        body = b64decode(encoded) if isinstance(encoded, str) else _first(request, *_BODY)
    except ValueError as error:
        raise DocumentError(name, f"the request's URL or base64 cannot be read ({error})") from None
    method = str(_first(request, "method") or "POST").upper()
    status = str(_first(record, *_STATUS)).removesuffix(".0")  # a table with gaps exports its numbers as floats
    is_status = len(status) == 3 and status.isdecimal()  # a HAR has 0 where no response came
    host = address.hostname or address.path.partition("/")[0]  # a recorder may have put a placeholder in its place
    return Capture(name, body, host, address.path, method, int(status) if is_status else None)


def json_body(capture: Capture) -> Any:
    body = capture.body
    if body is None or body == "":
        raise DocumentError("", "the request was recorded without its body")
    try:
        return parse_json(body if isinstance(body, str | bytes) else json.dumps(body), MAX_DEPTH)
    except (TypeError, ValueError, RecursionError) as error:  # YAML can hold what JSON cannot
        raise DocumentError("", f"the request's body is not JSON ({error})") from None
    except DocumentError as error:
        raise DocumentError("", f"in the request's body, {error}") from None
