"""Baselines of formats 1 and 2, converted on reading. Each entry excuses at least what it excused."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_PLACES_IN_A_RACE = {"in some runs", "in any run"}


def converted(document: Json) -> Json:
    entries = _of_format_1(document["entries"]) if document["format"] == 1 else _of_format_2(document["causes"])
    kept = {key: document[key] for key in ("$schema", "format", "declared") if key in document}
    return kept | {"entries": list(entries)}


def _entries(reason: str, seen: list[tuple[str, str, bool]]) -> Iterator[Json]:
    """`seen` holds a kind, a case, and whether the case races.

    The stand-in's fixed order can make an outcome of a race constant, so a race's kinds are excused as constant too.
    """
    for race, rows in ((False, seen), (True, [row for row in seen if row[2]])):
        if rows:
            kinds, cases, _ = (list(dict.fromkeys(column)) for column in zip(*rows, strict=True))
            yield {"reason": reason, "race": race, "kinds": kinds, "cases": sorted(cases)}


def _of_format_1(listed: list[Json]) -> Iterator[Json]:
    """An entry was one requirement in one run, whatever the kind of finding."""
    groups: dict[tuple[str, str], list[tuple[str, str, bool]]] = {}
    for entry in listed:
        reason = entry.get("reason", "")
        row = entry["rule"], entry["case"], entry.get("flaky", False)
        groups.setdefault((reason, "" if reason else entry["rule"]), []).append(row)
    for (reason, _), seen in groups.items():
        yield from _entries(reason, seen)


def _of_format_2(causes: list[Json]) -> Iterator[Json]:
    for cause in causes:
        seen = [
            (kind, case, not _PLACES_IN_A_RACE.isdisjoint(places))
            for part in ("first", "then")
            for row in cause["seen"]
            for kind in row.get(part, ())
            for case, places in row["cases"].items()
        ]
        yield from _entries(cause.get("reason", ""), seen)
