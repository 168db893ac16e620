"""Validating files and protocol messages against their JSON Schemas, with errors that name the place and the cause."""

import difflib
import json
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any
from unicodedata import normalize

import jsonschema_rs

from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.files import read_json
from handoff_conformance.documents.locations import SCHEMAS
from handoff_conformance.documents.text import place, quote, shorten

FORMAT = 1
_MAX_LISTED = 12  # names beside a suggestion


@cache
def _schema(name: str) -> Any:
    return json.loads((SCHEMAS / f"{name}.schema.json").read_bytes())


@cache
def _validator(name: str, part: str | None) -> Any:
    schema = _schema(name)
    if part:
        schema = {"$ref": f"#/$defs/{part}", "$defs": schema["$defs"]}
    return jsonschema_rs.validator_for(schema, offline=True)


def validate(value: Any, name: str, part: str | None = None) -> None:
    """Raise a DocumentError unless `value` fits the schema, or that part of its `$defs`."""
    validator = _validator(name, part)
    try:
        errors = [] if validator.is_valid(value) else list(validator.iter_errors(value))
    except ValueError:  # the validator cannot hold a lone surrogate, which JSON can
        errors = list(validator.iter_errors(json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))))
    if errors:
        # A misspelt field also shows as a missing one, and the misspelling is the better clue.
        error = max(errors, key=lambda error: (error.kind.name == "additionalProperties", len(error.instance_path)))
        raise DocumentError(place(error.instance_path) or "the top level", _cause(error, _schema(name)))


def _cause(error: Any, schema: Any) -> str:
    details = error.kind.as_dict()
    match error.kind.name:
        case "additionalProperties":
            field = details["unexpected"][0]
            known = list(reduce(getitem, error.schema_path[:-1], schema)["properties"])
            return f"unknown field {quote(field)}; {suggest(field, known)}"
        case "enum":
            return f"{quote(error.instance)} is not one of {', '.join(map(quote, details['options']))}"
        case "type":
            return f"expected {' or '.join(details['types'])}, found {quote(error.instance)}"
        case _:
            return shorten(error.message, 300)


def suggest(word: str, known: list[str]) -> str:
    if any(normalize("NFKC", word) == normalize("NFKC", other) for other in known):
        return "one that looks the same is written with other Unicode characters, so copy it from there"
    close = difflib.get_close_matches(word[:100], known, n=1)
    listed = f"known here: {shorten(', '.join(known), 400) or 'none'}"
    if not close:
        return listed
    return f"did you mean {quote(close[0])}?" + (f" ({listed})" if 1 < len(known) <= _MAX_LISTED else "")


def _newest_format(name: str) -> int:
    """Each kind of document has its own format number, which its schema gives."""
    allowed = _schema(name)["properties"].get("format", {})
    return int(max(allowed.get("enum", [FORMAT])))


def read_document(path: Path, name: str, **limits: int) -> Any:
    """Read a case, snapshot, baseline or results file."""
    document = read_json(path, **limits)
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > (newest := _newest_format(name)):
        raise UserError(
            f"{path}: format {version} is newer than this release reads (format {newest}); upgrade handoff-conformance"
        )
    try:
        validate(document, name)
    except DocumentError as error:
        raise UserError(f"{path}: not a valid {name} file: {error}") from None
    return document
