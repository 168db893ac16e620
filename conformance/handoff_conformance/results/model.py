"""The verdicts of a check, as `--json` stores them. Reports read nothing else."""

import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, convert, field, to_builtins
from msgspec.structs import replace

from handoff_conformance import __version__
from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.files import MB, write_file
from handoff_conformance.documents.schemas import read_document
from handoff_conformance.documents.secrets import MaskedCommand, without
from handoff_conformance.messages.transcript import Transcript
from handoff_conformance.protocol.model import Hello, RawEvent
from handoff_conformance.protocol.undeclared import Undeclared
from handoff_conformance.results.packing import compact, pack, unpack
from handoff_conformance.spec.model import SPEC

MAX_RESULTS_BYTES = 1024 * MB
MAX_RESULTS_DEPTH = 300  # room for the deepest request that the stand-in reads
FORMAT = 3
# In place of a requirement, for a finding that a run differs from the build's own snapshot.
CHANGE = "change"

Status = Literal["pass", "warn", "fail", "known", "skip", "error"]
# By request: the ids that the SDK sent, for the calls that have others in the transcript. Empty if none has.
RawIds = Sequence[Mapping[str, str]]


class Hint(Struct, frozen=True):
    """A trait that the driver does not declare, and that would explain a finding."""

    kind: str
    trait: str
    value: str | bool


Sides = tuple[list[Any], list[Any]]  # what only the first has, and what only the second has


class Difference(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Between a snapshot and a run, or between two builds."""

    path: str
    values: Sides
    pattern: Sides | None = None  # with placeholders for the case's own names and texts, if it holds any

    @property
    def forms(self) -> list[Sides]:
        return [self.values, self.pattern] if self.pattern else [self.values]


class Finding(Struct, frozen=True, omit_defaults=True, kw_only=True):
    rule: str
    kind: str = ""  # which way the rule was broken, the same in every case and release
    level: Literal["fail", "warn"]
    message: str
    evidence: Sequence[str] = ()  # each line starts with "  ", "- " (missing, expected) or "+ " (unwanted, actual)
    request: int | None = None  # an index into the transcript's requests
    known: str | None = None  # the baseline's reason, which may be empty
    by_design: str | None = None  # from the baseline: where the SDK documents this behaviour
    hint: Hint | None = None  # an untested guess
    shown_in: int | None = None  # how many of the result's runs show its kind, if not all
    difference: Difference | None = None
    other_run: bool = False  # seen in another run of the case than the one whose transcript is kept

    @property
    def comes_and_goes(self) -> bool:
        return self.shown_in is not None


class Result(Struct, frozen=True, omit_defaults=True, kw_only=True):
    case: str
    digest: str
    description: str
    provider: str
    stream: bool
    shape: str | None = None  # of the replies, where it is not the provider's usual one
    reversed: bool = False  # the stand-in answered calls that ran side by side in reverse order
    status: Status
    findings: Sequence[Finding]
    checked: Sequence[str]
    transcript: Transcript | None = None
    raw: Sequence[str] = ()
    raw_ids: RawIds = ()
    events: Sequence[Sequence[RawEvent]] = ()
    errors: Sequence[str] = ()
    reason: str | None = None  # for a skip or an error
    undeclared: Undeclared = {}  # for a skip that further declarations would end
    expected: Mapping[str, Any] | None = None  # the snapshot's JSON, where the run differs from it
    other: Transcript | None = None  # for parity: the second build's, where the two differ
    other_raw: Sequence[str] = ()
    other_raw_ids: RawIds = ()
    logs: Sequence[str] = ()
    hints: Sequence[Hint] = ()  # under which a replay of the case lost its failures
    runs: int = 1  # how often it was played
    racy: bool = False
    seconds: float | None = None

    @property
    def variant(self) -> str:
        """Tells the runs of one case apart, as in "anthropic streamed"."""
        words = self.provider, self.stream and "streamed", self.reversed and "reversed", self.shape
        return " ".join(word for word in words if word)

    @property
    def changes(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.rule == CHANGE]

    @property
    def is_unchanged(self) -> bool:
        return CHANGE in self.checked and not self.changes

    def uncompared(self) -> "Result":
        """As it was before it was compared with the build's own snapshot."""
        checked = [rule for rule in self.checked if rule != CHANGE]
        result = replace(self, checked=checked, expected=None if self.changes else self.expected)
        return result.with_only([each for each in self.findings if each.rule != CHANGE]) if self.changes else result

    @property
    def asked_a_model(self) -> bool:
        return bool(self.transcript and self.transcript["requests"])

    def masking(self, secrets: Collection[str]) -> "Result":
        if not secrets:
            return self
        findings = [
            replace(each, message=without(secrets, each.message), evidence=without(secrets, each.evidence))
            for each in self.findings
        ]
        from_the_sdk = "transcript", "raw", "raw_ids", "events", "reason"
        texts = {name: without(secrets, getattr(self, name)) for name in from_the_sdk}
        return replace(self, findings=findings, **texts)

    def with_findings(self, *found: Finding | None) -> "Result":
        return self.with_only([*self.findings, *filter(None, found)])

    def with_only(self, findings: Sequence[Finding]) -> "Result":
        """With these findings in place of its own, and the status that they amount to."""
        status = "error" if self.status == "error" else status_of(findings, unfinished=self.reason is not None)
        return replace(self, findings=findings, status=status)

    def with_checked(self, rule: str) -> "Result":
        return replace(self, checked=sorted({*self.checked, rule}))

    def as_error(self, reason: str) -> "Result":
        return replace(self, status="error", reason=reason)


class Results(Struct, frozen=True, omit_defaults=True, kw_only=True):
    format: int
    version: str
    spec: str
    complete: bool
    command: str  # with `--case`, `--provider` and `--stream` added, it reruns one result
    driver: Hello
    problems: Sequence[str]
    results: Sequence[Result]
    notes: Sequence[str] = ()  # what a green result does not show
    model: str | None = None  # that --model chose
    filtered: bool = False  # by --case or --exclude
    excluded: int = 0  # cases that --exclude left out
    narrowed: bool = False  # its cases were not played in every way, as under --provider or --quick
    shard: tuple[int, int] | None = None
    selection: str | None = None  # the same in all shards of one run
    is_empty_shard: bool = field(default=False, name="spare")  # it had nothing to judge, though another shard has
    smoke_checked: bool = field(default=False, name="controlled")  # the build asked a model only in the smoke check
    against: Hello | None = None  # for parity: the second build

    @property
    def silent_teams(self) -> list[Result]:
        """The verdicts on teams, if no model was asked in the whole run."""
        if any(result.asked_a_model for result in self.results):
            return []
        judged = (result for result in self.results if result.status not in ("skip", "error"))
        return [result for result in judged if result.transcript and "messages" not in result.transcript]

    @property
    def never_ran(self) -> bool:
        """Whether the build failed without ever asking a model, as one does that cannot be imported."""
        return not (self.smoke_checked or self.against) and any(result.findings for result in self.silent_teams)

    @property
    def builds(self) -> list[Hello]:
        return [self.driver, self.against] if self.against else [self.driver]

    def with_problems(self, *problems: str) -> "Results":
        return replace(self, problems=[*self.problems, *problems])


def new_results(driver: Hello, command: str, results: Sequence[Result], complete: bool = True) -> Results:
    return Results(
        format=FORMAT,
        version=__version__,
        spec=SPEC.version,
        complete=complete,
        command=command,
        driver=driver,
        problems=[],
        results=results,
    )


def made_strict(findings: Sequence[Finding]) -> list[Finding]:
    return [replace(finding, level="fail") for finding in findings]


def status_of(findings: Sequence[Finding], unfinished: bool) -> Status:
    """What the findings amount to. A run that could not be played to its end is never a pass."""
    new = {finding.level for finding in findings if finding.known is None}
    if "fail" in new:
        return "fail"
    if any(finding.known is not None for finding in findings):
        return "known"
    return "warn" if new else "skip" if unfinished else "pass"


def tally(results: Results) -> Counter[Status]:
    return Counter(result.status for result in results.results)


def exit_status(results: Results) -> int:
    counts = tally(results)
    if results.complete and results.never_ran:
        return 2
    if counts["fail"] or counts["error"] or results.problems or not results.complete:
        return 1
    has_no_case = results.shard is not None and results.shard[0] > 1 and not results.results
    return 0 if counts.total() > counts["skip"] or results.is_empty_shard or has_no_case else 2


def load_results(path: Path) -> Results:
    document = read_document(path, "results", max_bytes=MAX_RESULTS_BYTES, max_depth=MAX_RESULTS_DEPTH)
    try:
        unpack(document["results"], MAX_RESULTS_BYTES, MAX_RESULTS_DEPTH)
    except DocumentError as error:
        raise UserError(f"{path}: not a valid results file: {error}") from None
    if document["format"] < FORMAT:
        _upgrade(document)
    results = convert(document, Results, strict=False)  # to the schema, 1.0 is an integer
    return replace(results, format=FORMAT, command=MaskedCommand(results.command).text)


def _upgrade(document: dict[str, Any]) -> None:
    """Formats 1 and 2 have the model only in their command, and do not say whether every run was played."""
    with suppress(ValueError, IndexError):
        words = shlex.split(document["command"])
        document["model"] = words[words.index("--model") + 1]
    played = {result["provider"] for result in document["results"]}
    document["narrowed"] = played != set(document["driver"]["providers"]) or "--no-stream" in document["command"]


def save_results(path: Path, results: Results) -> None:
    document = to_builtins(results)
    document["results"] = list(map(pack, document["results"]))
    write_file(path, compact(document) + "\n")
