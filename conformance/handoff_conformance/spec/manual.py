"""The tables of `docs/spec.md`, each written between its two marks."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from handoff_conformance.spec.model import SPEC
from handoff_conformance.spec.requirements import KINDS, REQUIREMENTS

_BLOCK = re.compile(r"(<!-- from spec\.json: ([a-z-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_current_tables(page: str) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}\n{_table(block[2])}\n{block[3]}", page)


def _table(name: str) -> str:
    if name == "traits":
        return _markdown(("For", "Trait", "Value", "Meaning"), _trait_rows())
    rows = [
        (f"`{row.id}`", row.level, f"`{row.feature}`" if row.feature else "", row.sentence)
        for row in REQUIREMENTS.values()
        if row.section == name
    ]
    return _markdown(("Id", "Level", "Feature", "Requirement"), rows)


def _trait_rows() -> Iterator[Sequence[str]]:
    for trait in SPEC.traits:
        kinds = "Any" if set(trait.kinds) == set(KINDS) else ", ".join(f"`{kind}`" for kind in trait.kinds)
        lead = kinds, f"`{trait.name}`"
        for choice in trait.values:
            value = json.dumps(choice.value).strip('"')
            yield *lead, f"`{value}`", choice.meaning
            lead = "", ""


def _markdown(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in (head, *rows))
    return "\n".join([next(lines), "|---" * len(head) + "|", *lines]) + "\n"
