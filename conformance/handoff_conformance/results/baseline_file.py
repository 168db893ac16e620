"""A baseline as it is stored. In memory it is flat; the file says once what many sightings share."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import LINE_WIDTH, layout
from handoff_conformance.documents.schemas import read_document
from handoff_conformance.protocol.design import Declared as Design
from handoff_conformance.results.sightings import ANYWHERE, IN_ANY_RUN, KnownCause, Sighting, Variant

FORMAT = 2

Declared = dict[str, list[str]]  # kinds, providers, features and exact
Json = dict[str, Any]


@dataclass
class Contents:
    schema: str | None = None
    declared: Declared = field(default_factory=dict)
    design: Design = field(default_factory=dict)
    causes: list[KnownCause] = field(default_factory=list)
    judged: set[tuple[str, Variant]] = field(default_factory=set)
    own: set[str] = field(default_factory=set)  # the judged cases that are not bundled


def read(path: Path) -> Contents:
    document = read_document(path, "baseline")
    declared = dict(document.get("declared", {}))
    contents = Contents(document.get("$schema"), design=declared.pop("design", {}), declared=declared)
    if document["format"] == 1:
        contents.causes = _migrated(document["entries"], path)
        return contents
    for entry in document["causes"]:
        seen = (pair for row in entry["seen"] for pair in _unpacked(row, declared))
        contents.causes.append(KnownCause(entry.get("reason", ""), dict(seen)))
    for row in document.get("judged", ()):
        contents.judged |= {(case, variant) for case in row["cases"] for variant in _variants(row, declared)}
        contents.own.update(row["cases"] if row.get("own") else ())
    return contents


def _migrated(entries: list[Json], path: Path) -> list[KnownCause]:
    """An entry of format 1 excuses its whole rule, and still does."""
    causes: dict[tuple[str, str], KnownCause] = {}
    listed: set[Sighting] = set()
    for index, entry in enumerate(entries):
        sighting = Sighting(entry["case"], Variant(entry["provider"], entry["stream"]), entry["rule"], ANYWHERE)
        if sighting in listed:
            what = f"{sighting.rule} in {sighting.case} on {sighting.variant}"
            raise UserError(f"{path}: at entries[{index}]: {what} is listed twice")
        listed.add(sighting)
        reason = entry.get("reason", "")
        cause = causes.setdefault((reason, "" if reason else sighting.rule), KnownCause(reason))
        cause.sightings[sighting._replace(place=IN_ANY_RUN) if entry.get("flaky") else sighting] = True
    return list(causes.values())


def _unpacked(row: Json, declared: Declared) -> Iterator[tuple[Sighting, bool]]:
    symptoms = dict.fromkeys(row.get("then", ()), False) | dict.fromkeys(row.get("first", ()), True)
    for case, places in row["cases"].items():
        for place, times in Counter(places).items():
            for variant in _variants(row, declared):
                for symptom, is_first in symptoms.items():
                    yield from ((Sighting(case, variant, symptom, place, repeat), is_first) for repeat in range(times))


def _usual_variants(provider: str, declared: Declared) -> set[Variant]:
    return {Variant(provider, False), Variant(provider, "stream" in declared.get("features", ()))}


def _variants(row: Json, declared: Declared) -> set[Variant]:
    """Those that the row is `on`, or else all that are declared."""
    variants: set[Variant] = set()
    for name in row.get("on", declared.get("providers", ())):
        provider, *rest = name.split(" ", 2)
        variants |= (
            {Variant(provider, rest[0] == "streamed", *rest[1:])} if rest else _usual_variants(provider, declared)
        )
    return variants


def _on(variants: Set[Variant], declared: Declared) -> Json:
    if variants == _variants({}, declared):
        return {}
    names = []
    for variant in sorted(variants):
        if not variant.shape and _usual_variants(variant.provider, declared) <= variants:
            names.append(variant.provider)
        else:
            names.append(f"{variant.provider} {'streamed' if variant.stream else 'plain'} {variant.shape}".strip())
    return {"on": list(dict.fromkeys(names))}


def text(contents: Contents) -> str:
    declared = contents.declared
    head = {
        **({"$schema": contents.schema} if contents.schema else {}),
        "format": FORMAT,
        "declared": {**declared, **({"design": contents.design} if contents.design else {})},
        "causes": [
            {"reason": cause.reason, "seen": _rows(cause, declared)}
            for cause in sorted(contents.causes, key=lambda cause: (min(cause.first_symptoms, default=""), cause.cases))
        ],
    }
    judged = ",".join(map(_judged_row, _judged_rows(contents)))
    return layout(head).removesuffix("\n}\n") + f',\n  "judged": [{judged}\n  ]\n}}\n'


def _rows(cause: KnownCause, declared: Declared) -> list[Json]:
    """Merges places, then variants, then symptoms, then cases."""
    places: dict[tuple[str, str, Variant], list[str]] = defaultdict(list)
    for sighting in sorted(cause.sightings):
        places[sighting.case, sighting.symptom, sighting.variant].append(sighting.place)
    variants: dict[tuple[str, tuple[str, ...], str], set[Variant]] = defaultdict(set)
    for (case, symptom, variant), where in places.items():
        variants[case, tuple(where), symptom].add(variant)
    symptoms: dict[tuple[str, tuple[str, ...], frozenset[Variant]], list[str]] = defaultdict(list)
    for (case, at, symptom), on in variants.items():
        symptoms[case, at, frozenset(on)].append(symptom)
    cases: dict[tuple[tuple[str, ...], frozenset[Variant]], Json] = defaultdict(dict)
    for (case, at, played_on), shown in symptoms.items():
        cases[tuple(sorted(shown)), played_on][case] = list(at)

    first = cause.first_symptoms
    rows = []
    for (names, played_on), by_case in cases.items():
        parts = {
            "first": [each for each in names if each in first],
            "then": [each for each in names if each not in first],
        }
        rows.append(
            {**{key: part for key, part in parts.items() if part}, **_on(played_on, declared), "cases": by_case}
        )
    return sorted(rows, key=lambda row: ("first" not in row, "on" in row, json.dumps(row)))


def _judged_rows(contents: Contents) -> list[Json]:
    variants: dict[str, set[Variant]] = defaultdict(set)
    for case, variant in contents.judged:
        variants[case].add(variant)
    cases: dict[tuple[bool, frozenset[Variant]], list[str]] = defaultdict(list)
    for case in sorted(variants):
        cases[case in contents.own, frozenset(variants[case])].append(case)
    rows = [
        {**({"own": True} if own else {}), **_on(on, contents.declared), "cases": ids}
        for (own, on), ids in cases.items()
    ]
    return sorted(rows, key=lambda row: ("own" in row, row.get("on", [])))


def _judged_row(row: Json) -> str:
    """Nobody reviews these one by one, so they fill their lines."""
    opening = json.dumps(row | {"cases": []}).removesuffix("]}")
    lines = ",\n".join(" " * 6 + ", ".join(line) for line in _filled(row["cases"]))
    return f"\n    {opening}\n{lines}\n    ]}}"


def _filled(cases: Iterable[str]) -> list[list[str]]:
    """Each folder starts a line, so that a new case moves few others."""
    lines: list[list[str]] = []
    last_folder = None
    for case in cases:
        quoted, folder = json.dumps(case, ensure_ascii=False), case.rpartition("/")[0]
        if folder != last_folder or len(", ".join([*lines[-1], quoted])) > LINE_WIDTH - 7:
            lines.append([])
        lines[-1].append(quoted)
        last_folder = folder
    return lines
