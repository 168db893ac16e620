"""Results as one self-contained page. The matrix is written here; the scripts draw a case when it is opened."""

import gzip
import json
import re
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from msgspec import to_builtins

from handoff_conformance.documents.text import count, printable, shorten
from handoff_conformance.reports import phrases
from handoff_conformance.reports.page import links, matrix, meanings, pairs
from handoff_conformance.results.causes import Cause, causes
from handoff_conformance.results.model import Result, Results, Status, exit_status, tally

_FOLDER = Path(__file__).parent
_STYLES = "base", "overview", "causes", "matrix", "cases", "messages", "diagram"
# Each after its imports.
_SCRIPTS = "dom", "address", "data", "filters", "runs", "compare", "diagram", "conversation", "detail", "cases", "main"
_IMPORT = re.compile(r"^import .*\n", re.MULTILINE)

CauseMarks = dict[int, dict[str, Status]]  # by a result's `id`: the key and level of each cause that it has


def render(runs: list[Results]) -> str:
    cases: dict[str, list[tuple[int, Result]]] = defaultdict(list)
    for build, results in enumerate(runs):
        for result in results.results:
            cases[result.case].append((build, result))
    found = [causes(results.results) for results in runs]
    cause_marks = _cause_marks(chain(*found))
    index = {
        "signs": matrix.SIGNS,
        "rules": meanings.RULES,
        "builds": _told_apart(list(map(_build, runs))),
        "cases": [_case(played, cause_marks) for played in cases.values()],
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
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template("page.html.jinja").render(
        runs=runs,
        builds=index["builds"],
        phrases=phrases,
        meanings=meanings,
        count=count,
        shorten=shorten,
        tally=tally,
        exit_status=exit_status,
        causes=found,
        cause_key=links.cause_key,
        cause_choices={links.cause_key(cause): cause for cause in chain(*found)},
        cases_with=links.to_cases,
        run_number=lambda result: [id(each) for _, each in cases[result.case]].index(id(result)),
        signs=matrix.SIGNS,
        providers=dict.fromkeys(result.provider for results in runs for result in results.results),
        matrix=matrix.of(runs),
        data={"index": _pack(index), "details": details},
        style=Markup("\n".join(_read(f"styles/{name}.css") for name in _STYLES)),
        stacked_style=Markup(_read("styles/stacked.css")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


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


def _told_apart(builds: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Two runs of one SDK, as before and after an upgrade, are numbered by their place among the files."""
    names = Counter(build["name"] for build in builds)
    return [
        build | {"name": f"{build['name']} #{number}"} if names[build["name"]] > 1 else build
        for number, build in enumerate(builds, 1)
    ]


def _cause_marks(found: Iterable[Cause]) -> CauseMarks:
    marks: CauseMarks = defaultdict(dict)
    for cause in found:
        for occurrence in cause.occurrences:
            marks[id(occurrence.result)][links.cause_key(cause)] = cause.level
    return marks


def _case(played: list[tuple[int, Result]], cause_marks: CauseMarks) -> dict[str, Any]:
    """What the list of cases shows and searches."""
    return {
        "id": played[0][1].case,
        "description": played[0][1].description,
        "runs": [
            {
                "build": build,
                "provider": result.provider,
                "stream": result.stream,
                "shape": result.shape,
                "reversed": result.reversed,
                "variant": result.variant,
                "status": result.status,
                "causes": cause_marks[id(result)],
                "marks": matrix.marks(result),
                "text": " ".join([result.reason or "", *(finding.message for finding in result.findings)]),
            }
            for build, result in played
        ],
    }
