"""The requests in a parsed file. Recorders differ in little but the names of their keys."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any
from urllib.parse import urlsplit

from handoff_conformance.captures.model import Capture
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.strict_json import parse_json
from handoff_conformance.providers.decoding import MAX_DEPTH

# Where each field may be, as dotted paths. The first path that has a value is used.
_RECORDS = ("interactions", "http_interactions", "log.entries")  # VCR.py and go-vcr, Ruby's VCR, HAR
_URL = ("uri", "url")
_BODY = ("parsed_body", "postData.text", "body.string", "body")
_STATUS = ("response.status.code", "response.status_code", "response.code", "response.status", "status", "status_code")
# Also in "400 Bad Request", and in 400.0 from an exported table. A HAR has 0 where no response came.
_STATUS_CODE = re.compile(r"[1-5][0-9]{2}\b")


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
    if isinstance(document, list) and any(map(_url, document)):
        return document
    requests, responses = _first(document, "requests"), _first(document, "responses")
    if isinstance(requests, list) and isinstance(responses, list):  # LangChain's layout
        return [{"request": request, "response": response} for request, response in zip_longest(requests, responses)]
    return _first(document, *_RECORDS)


def is_recording(document: Any) -> bool:
    return isinstance(_records(document), list)


def captures_in(document: Any, name: str) -> Iterator[Capture]:
    """The requests of a cassette or a HAR, the one request of a record, or else the document as a request's body."""
    if not is_recording(document):
        yield _recorded(document, name) or Capture(name, document)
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
    status = _STATUS_CODE.match(str(_first(record, *_STATUS)))
    host = address.hostname or address.path.partition("/")[0]  # a recorder may have put a placeholder in its place
    return Capture(name, body, host, address.path, method, int(status[0]) if status else None)


def looks_like_a_request(capture: Capture) -> bool:
    """Whether a JSON document without a URL has the main field of a model call's body."""
    return isinstance(capture.body, dict) and not capture.body.keys().isdisjoint(("messages", "contents", "input"))


def json_body(capture: Capture) -> Any:
    body = capture.body
    if capture.path is None:
        return body
    if body is None or body == "":
        raise DocumentError("", "the request was recorded without its body")
    try:
        return parse_json(body if isinstance(body, str | bytes) else json.dumps(body), MAX_DEPTH)
    except (TypeError, ValueError, RecursionError) as error:  # YAML can hold what JSON cannot
        raise DocumentError("", f"the request's body is not JSON ({error})") from None
    except DocumentError as error:
        raise DocumentError("", f"in the request's body, {error}") from None
