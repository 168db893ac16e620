"""Results as one self-contained page. The matrix is written here; the scripts draw a case when it is opened."""

import gzip
import json
import re
from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from msgspec import to_builtins

from handoff_conformance.documents.text import printable
from handoff_conformance.reports import phrases
from handoff_conformance.reports.page import matrix, pairs
from handoff_conformance.results.model import Result, Results, exit_status, tally

_FOLDER = Path(__file__).parent
_STYLES = "base", "overview", "cases", "messages", "diagram"
_SCRIPTS = "dom", "compare", "diagram", "conversation", "detail", "cases", "main"  # each after its imports
_IMPORT = re.compile(r"^import .*\n", re.MULTILINE)


def render(runs: list[Results]) -> str:
    cases: dict[str, list[tuple[int, Result]]] = defaultdict(list)
    for build, results in enumerate(runs):
        for result in results.results:
            cases[result.case].append((build, result))
    index = {
        "signs": matrix.SIGNS,
        "builds": list(map(_build, runs)),
        "cases": [_case(played) for played in cases.values()],
    }
    # Packed case by case, so that the page unpacks only the one that is opened.
    details = [
        _pack(
            [
                to_builtins(result) | {"pairs": pairs.of(result), "rerun": phrases.rerun(runs[build], result)}
                for build, result in played
            ]
        )
        for played in cases.values()
    ]
    # Modules in one page cannot import one another, so they are joined into one.
    script = "\n".join(_IMPORT.sub("", _read(f"scripts/{name}.js")) for name in _SCRIPTS)
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.from_string(_read("page.html.jinja")).render(
        runs=runs,
        builds=index["builds"],
        phrases=phrases,
        tally=tally,
        exit_status=exit_status,
        cases_with=_address,
        signs=matrix.SIGNS,
        matrix=matrix.of(runs),
        data={"index": _pack(index), "details": details},
        style=Markup("\n".join(_read(f"styles/{name}.css") for name in _STYLES)),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _address(**filters: str | int) -> str:
    return "#" + urlencode({"view": "cases", **filters}, errors="replace")


def _pack(value: object) -> str:
    return b64encode(gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _build(results: Results) -> dict[str, Any]:
    sides = [f"{driver.name} ({driver.language})" for driver in results.builds]
    return {
        "name": " vs ".join(sides),
        "sides": sides,
        "drivers": to_builtins(results.builds),
        "words": phrases.tally_words(results),
    }


def _case(played: list[tuple[int, Result]]) -> dict[str, Any]:
    """What the list of cases shows and searches."""
    return {
        "id": played[0][1].case,
        "description": played[0][1].description,
        "runs": [
            {
                "build": build,
                "provider": result.provider,
                "stream": result.stream,
                "variant": phrases.variant(result),
                "status": result.status,
                "marks": matrix.marks(result),
                "text": " ".join([result.reason or "", *(finding.message for finding in result.findings)]),
            }
            for build, result in played
        ],
    }
