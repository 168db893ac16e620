"""One case on one provider: its runs, plain and streamed, and their results."""

import dataclasses
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.judge import agreement
from handoff_conformance.plan.control import plainly_named
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.terms import Terms
from handoff_conformance.protocol.model import Hello
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.results.model import RACE_RUNS, Finding, Result
from handoff_conformance.results.shapes import beyond, charged_to
from handoff_conformance.runner import shapes
from handoff_conformance.runner.assess import assess
from handoff_conformance.runner.job import Job, Played
from handoff_conformance.runner.settings import Settings
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.recording import Recording


class Trial(NamedTuple):
    case: Case
    provider: str
    races: bool = False  # whether a race, if the case invites one, is looked for here


@dataclass
class TrialRecord:
    """A trial's results as they stand now. That an SDK goes on calling is found out only after its trial."""

    judged: list[Result] = field(default_factory=list)
    late: set[tuple[bool, str | None]] = field(default_factory=set)  # the stream and shape of runs after which it did

    @property
    def results(self) -> list[Result]:
        blame = "the SDK went on calling the stand-in after the case was over"
        return [each.as_error(blame) if (each.stream, each.shape) in self.late else each for each in self.judged]


def chosen_providers(driver: Hello, wanted: list[str]) -> list[str]:
    """All that the driver declares, unless some are wanted."""
    declared = [name for name in PROVIDERS if name in driver.providers]
    for name in wanted:
        if name not in declared:
            raise UserError(f"--provider {name}: the driver declares only {', '.join(declared)}")
    return [name for name in declared if not wanted or name in wanted]


def trials(cases: list[Case], driver: Hello, wanted: list[str], compared: bool = False) -> list[Trial]:
    """`compared`: with another build or with snapshots, which need every case on the wanted providers."""
    providers = chosen_providers(driver, wanted)
    first_declared = chosen_providers(driver, [])[0]

    def providers_for(case: Case) -> list[str]:
        if not case.plan.structure:  # the neutral rewrite involves no provider
            return [name for name in providers[:1] if compared or name == first_declared]
        # An endless cycle takes up to 100 model calls, and where it ends does not depend on the provider.
        return providers[:1] if case.plan.is_endless else providers

    return [Trial(case, name, races=name == providers[0]) for case in cases for name in providers_for(case)]


class _Verdict(NamedTuple):
    result: Result
    recording: Recording  # of the last run


_Play = Callable[[bool, str | None], Awaitable[_Verdict]]  # streamed or not, and under a shape or not


async def run_trial(job: Job, trial: Trial, settings: Settings) -> TrialRecord:
    """The plain result comes first, then the streamed one, and then any under shapes."""
    record = TrialRecord()

    async def play(stream: bool, shape: str | None) -> _Verdict:
        terms = Terms(job.hello, trial.provider, stream, shape, own_wording=settings.own_wording)
        return await _repeated(job, trial, terms, settings, partial(record.late.add, (stream, shape)))

    plain = await play(False, None)
    usual = [plain]
    is_worth_streaming = trial.case.plan.structure and not trial.case.plan.is_endless
    if settings.stream and is_worth_streaming and "stream" in job.hello.features:
        streamed = await play(True, None)
        usual.append(streamed._replace(result=_held_to_plain(streamed.result, plain.result)))
    record.judged = [verdict.result for verdict in usual] + await _under_shapes(play, usual, trial, settings)
    return record


async def _under_shapes(play: _Play, usual: list[_Verdict], trial: Trial, settings: Settings) -> list[Result]:
    pinned, plain = trial.case.document.shape, usual[0].result
    wanted = settings.shape or pinned
    if wanted in (None, shapes.NONE) or plain.status == "skip":
        return []
    models = Playback(trial.case.plan, trial.provider, settings.model).models
    # Where the usual run races or hangs, nothing could be put down to a shape.
    steady = [] if plain.racy else [verdict for verdict in usual if verdict.result.status != "error"]
    results = []
    for result, recording in steady:
        for shape in shapes.that_matter(recording, models):
            if wanted in (shapes.ALL, shape.name):
                shaped = beyond((await play(result.stream, shape.name)).result, [result])
                results.append(charged_to(shape, shaped, binding=settings.strict or shape.name == pinned))
    if results or wanted == shapes.ALL:
        return results
    why = "changes no reply here" if steady else "is not played where the usual run races or is unfinished"
    return [replace(_blank(trial, False, wanted), reason=f"the shape {wanted} {why}")]


def _held_to_plain(streamed: Result, plain: Result) -> Result:
    if streamed.racy or "error" in (plain.status, streamed.status) or not (plain.transcript and streamed.transcript):
        return streamed
    finding = agreement.between_plain_and_streamed(plain.transcript, streamed.transcript)
    return streamed.with_findings(finding).with_checked("run.deterministic")


def _blank(trial: Trial, stream: bool, shape: str | None) -> Result:
    return Result(
        case=trial.case.id,
        digest=trial.case.digest,
        description=trial.case.description,
        provider=trial.provider,
        stream=stream,
        shape=shape,
        status="skip",
        findings=[],
        checked=[],
    )


async def _repeated(job: Job, trial: Trial, terms: Terms, settings: Settings, on_late: Callable[[], None]) -> _Verdict:
    case, blank = trial.case, _blank(trial, terms.stream, terms.shape)
    if reason := terms.skip_reason(case.plan):
        return _Verdict(replace(blank, reason=reason), Recording())

    is_home_of_races = trial.races and not terms.stream and not terms.shape
    wanted = max(settings.repeat, RACE_RUNS if case.plan.invites_race and is_home_of_races else 1)
    started = time.perf_counter()
    runs: list[Result] = []
    while len(runs) < wanted:
        played = await job.play(case.plan, terms, settings.model, on_late)
        if played.plan.may_refuse and played.recording.refusal:
            played = await _controlled(job, played, terms, settings)
        runs.append(assess(blank, case, played, terms, settings))
        if runs[-1].status in ("error", "skip"):
            break
        if len(runs) == wanted and settings.more_runs and settings.more_runs(_merged(runs)):
            wanted += max(wanted // 2, 1)
    return _Verdict(replace(_merged(runs), seconds=round(time.perf_counter() - started, 3)), played.recording)


async def _controlled(job: Job, played: Played, terms: Terms, settings: Settings) -> Played:
    """A refused case loses its leave to be refused if the SDK refuses this team whatever the names."""
    control = await job.play(plainly_named(played.plan), terms, settings.model)
    plan = dataclasses.replace(played.plan, may_refuse=not control.recording.refusal)
    return dataclasses.replace(played, plan=plan, fault=control.fault)


def _merged(runs: list[Result]) -> Result:
    """One result for all the runs: the worst of them, with every kind of finding that any has."""
    if len(runs) == 1 or runs[-1].status == "error":
        return runs[-1]
    worst = max(runs, key=lambda run: len(run.findings))
    merged = replace(worst, runs=len(runs)).with_checked("run.deterministic")
    for run in runs:
        broken = {(finding.rule, finding.kind) for finding in merged.findings}
        others = (finding for finding in run.findings if (finding.rule, finding.kind) not in broken)
        merged = merged.with_findings(*(replace(finding, request=None, other_run=True) for finding in others))
    merged = merged.with_only(_counted(merged.findings, runs))
    assert worst.transcript
    transcripts = (run.transcript for run in runs if run.transcript)
    differences = (agreement.between_runs(worst.transcript, other) for other in transcripts)
    if difference := next(filter(None, differences), None):
        return replace(merged, racy=True).with_findings(difference)
    return merged


def _counted(findings: Sequence[Finding], runs: list[Result]) -> list[Finding]:
    shown_in = Counter(kind for run in runs for kind in {(finding.rule, finding.kind) for finding in run.findings})
    counts = (shown_in[finding.rule, finding.kind] for finding in findings)
    return [replace(each, shown_in=n if n < len(runs) else None) for each, n in zip(findings, counts, strict=True)]
