"""The verdicts of a check, as `--json` stores them. Reports read nothing else."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

from handoff_conformance import SPEC_VERSION, __version__
from handoff_conformance.documents.files import MB, write_file
from handoff_conformance.documents.schemas import FORMAT, read_document
from handoff_conformance.messages.transcript import Transcript
from handoff_conformance.protocol.model import Event, Hello

MAX_RESULTS_BYTES = 1024 * MB
MAX_RESULTS_DEPTH = 300  # room for the deepest request that the stand-in reads
# In published SDKs the wrong target wins a quarter to a half of races, so this many runs all but never miss one.
RACE_RUNS = 20

Status = Literal["pass", "warn", "fail", "known", "skip", "error"]


class Finding(TypedDict):
    rule: str
    level: Literal["fail", "warn"]
    message: str
    evidence: NotRequired[list[str]]  # each line starts with "  ", "- " (missing, expected) or "+ " (unwanted, actual)
    request: NotRequired[int]  # an index into the transcript's requests
    known: NotRequired[str]  # the baseline's reason, which may be empty


class Result(TypedDict):
    case: str
    digest: str
    description: str
    provider: str
    stream: bool
    status: Status
    reason: NotRequired[str]  # for a skip or an error
    findings: list[Finding]
    checked: list[str]
    runs: NotRequired[int]  # how often it was played, if more than once
    racy: NotRequired[bool]
    seconds: NotRequired[float]
    transcript: NotRequired[Transcript]
    expected: NotRequired[dict[str, Any]]  # the snapshot, where the run differs from it
    other: NotRequired[Transcript]  # for parity: the second build's, where the two differ
    raw: NotRequired[list[str]]
    events: NotRequired[list[list[Event]]]
    errors: NotRequired[list[str]]
    logs: NotRequired[list[str]]


class Results(TypedDict):
    format: int
    version: str
    spec: str
    complete: bool
    filtered: NotRequired[bool]  # by --case
    shard: NotRequired[list[int]]
    selection: NotRequired[str]  # the same in all shards of one run
    command: str  # with `--case`, `--provider` and `--stream` added, it reruns one result
    driver: Hello
    against: NotRequired[Hello]  # for parity: the second build
    problems: list[str]
    results: list[Result]


def new_results(driver: Hello, command: str, results: list[Result], complete: bool = True) -> Results:
    return {
        "format": FORMAT,
        "version": __version__,
        "spec": SPEC_VERSION,
        "complete": complete,
        "command": command,
        "driver": driver,
        "problems": [],
        "results": results,
    }


def status_of(findings: list[Finding], unfinished: bool) -> Status:
    """What the findings amount to. A run that could not be played to its end is never a pass."""
    new = {finding["level"] for finding in findings if "known" not in finding}
    if "fail" in new:
        return "fail"
    if any("known" in finding for finding in findings):
        return "known"
    return "warn" if new else "skip" if unfinished else "pass"


def tally(results: Results) -> Counter[Status]:
    return Counter(result["status"] for result in results["results"])


def exit_status(results: Results) -> int:
    counts = tally(results)
    if counts["fail"] or counts["error"] or results["problems"] or not results["complete"]:
        return 1
    return 0 if counts.total() > counts["skip"] else 2


def load_results(path: Path) -> Results:
    return cast(Results, read_document(path, "results", max_bytes=MAX_RESULTS_BYTES, max_depth=MAX_RESULTS_DEPTH))


def save_results(path: Path, results: Results) -> None:
    write_file(path, json.dumps(results) + "\n")
