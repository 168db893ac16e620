"""Reading and writing a baseline."""

import json
import re
import textwrap
from pathlib import Path

from msgspec import convert, to_builtins

from handoff_conformance.baseline.model import Contents, Entry
from handoff_conformance.baseline.old_formats import converted
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import LINE_WIDTH, layout, write_file
from handoff_conformance.documents.schemas import read_document

FORMAT = 3
_CASES_OF_A_DIFFERENCE = re.compile(r'(?<=^ {10}"cases": \[\n)(?: {12}.*\n)+', re.MULTILINE)


def read(path: Path, of_parity: bool, may_be_new: bool = False) -> Contents:
    if not path.exists():
        if not may_be_new:
            raise UserError(f"{path}: there is no such baseline; --update-baseline writes one")
        return Contents(format=FORMAT, entries=[])
    document = read_document(path, "baseline")
    contents = convert(document if document["format"] == FORMAT else converted(document), Contents, strict=False)
    if any(_is_of_parity(entry) != of_parity for entry in contents.entries) or (of_parity and contents.snapshots):
        owner = "one build's failures" if of_parity else "the differences between two builds"
        raise UserError(f"{path}: this baseline holds {owner}; check and parity each need their own")
    return contents


def _is_of_parity(entry: Entry) -> bool:
    return bool(entry.differences) or any(kind.startswith("parity.") for kind in entry.kinds)


def write(path: Path, contents: Contents) -> None:
    """In a fixed order, and with each case of an entry on a line, so that two branches' changes merge."""
    contents.format = FORMAT
    contents.entries = sorted(_merged(contents.entries), key=_order)
    document = to_builtins(contents)
    entries = document.pop("entries")
    head = layout(document).removesuffix("\n}\n")
    if any(entry.differences for entry in contents.entries):
        tail = _CASES_OF_A_DIFFERENCE.sub(_filled, layout({"entries": entries}))
    else:
        tail = json.dumps({"entries": entries}, indent=2, ensure_ascii=False) + "\n"
    write_file(path, f"{head},{tail[1:]}")


def _merged(entries: list[Entry]) -> list[Entry]:
    """Entries that give the same reason are one."""
    merged: dict[object, Entry] = {}
    for entry in entries:
        first = merged.setdefault((entry.reason, entry.by_design, entry.race) if entry.reason else id(entry), entry)
        first.kinds = list(dict.fromkeys([*first.kinds, *entry.kinds]))
        first.cases = sorted({*first.cases, *entry.cases})
        first.differences += entry.differences if entry is not first else []
    return [entry for entry in merged.values() if entry.differences or (entry.kinds and entry.cases)]


def _order(entry: Entry) -> tuple[list[str], list[str], str]:
    return entry.kinds[:1], [each.path for each in entry.differences[:1]], entry.reason


def _filled(cases: re.Match[str]) -> str:
    """One difference often shows in a hundred cases."""
    items = " ".join(line.strip().replace(" ", "\0") for line in cases[0].splitlines())
    indent = " " * 12
    options = {"initial_indent": indent, "subsequent_indent": indent, "break_on_hyphens": False}
    return textwrap.fill(items, LINE_WIDTH, break_long_words=False, **options).replace("\0", " ") + "\n"  # type: ignore[arg-type]
