"""One case on one provider: its runs, plain and streamed, and their results."""

import dataclasses
import time
from collections.abc import Callable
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
from handoff_conformance.results.model import RACE_RUNS, Result
from handoff_conformance.runner.assess import assess
from handoff_conformance.runner.job import Job, Played
from handoff_conformance.runner.settings import Settings


class Trial(NamedTuple):
    case: Case
    provider: str
    races: bool = False  # whether a race, if the case invites one, is looked for here


@dataclass
class TrialRecord:
    """A trial's results as they stand now. That an SDK goes on calling is found out only after its trial."""

    judged: list[Result] = field(default_factory=list)
    late: set[bool] = field(default_factory=set)  # the `stream` of each result after which it did

    @property
    def results(self) -> list[Result]:
        blame = "the SDK went on calling the stand-in after the case was over"
        return [result.as_error(blame) if result.stream in self.late else result for result in self.judged]


def trials(cases: list[Case], driver: Hello, wanted: list[str]) -> list[Trial]:
    declared = [name for name in PROVIDERS if name in driver.providers]
    for name in wanted:
        if name not in declared:
            raise UserError(f"--provider {name}: the driver declares only {', '.join(declared)}")
    providers = [name for name in declared if not wanted or name in wanted]

    def providers_for(case: Case) -> list[str]:
        if not case.plan.structure:  # the neutral rewrite involves no provider
            return [name for name in providers if name == declared[0]]
        # An endless cycle takes up to 100 model calls, and where it ends does not depend on the provider.
        return providers[:1] if case.plan.is_endless else providers

    return [Trial(case, name, races=name == providers[0]) for case in cases for name in providers_for(case)]


async def run_trial(job: Job, trial: Trial, settings: Settings) -> TrialRecord:
    record = TrialRecord()
    plain = await _repeated(job, trial, settings, False, partial(record.late.add, False))
    record.judged.append(plain)
    is_worth_streaming = trial.case.plan.structure and not trial.case.plan.is_endless
    if settings.stream and is_worth_streaming and "stream" in job.hello.features:
        streamed = await _repeated(job, trial, settings, True, partial(record.late.add, True))
        record.judged.append(_held_to_plain(streamed, plain))
    return record


def _held_to_plain(streamed: Result, plain: Result) -> Result:
    if streamed.racy or "error" in (plain.status, streamed.status) or not (plain.transcript and streamed.transcript):
        return streamed
    finding = agreement.between_plain_and_streamed(plain.transcript, streamed.transcript)
    return streamed.with_findings(finding).with_checked("run.deterministic")


async def _repeated(job: Job, trial: Trial, settings: Settings, stream: bool, on_late: Callable[[], None]) -> Result:
    case, provider, races = trial
    blank = Result(
        case=case.id,
        digest=case.digest,
        description=case.description,
        provider=provider,
        stream=stream,
        status="skip",
        findings=[],
        checked=[],
    )
    terms = Terms(job.hello, provider, stream, own_wording=settings.own_wording)
    if reason := terms.skip_reason(case.plan):
        return replace(blank, reason=reason)

    looks_for_race = case.plan.invites_race and (settings.races_everywhere or (races and not stream))
    started = time.perf_counter()
    runs: list[Result] = []
    while len(runs) < max(settings.repeat, RACE_RUNS if looks_for_race else 1):
        played = await job.play(case.plan, terms, settings.model, on_late)
        if played.plan.may_refuse and played.recording.refusal:
            played = await _controlled(job, played, terms, settings)
        runs.append(assess(blank, case, played, terms, settings))
        if runs[-1].status in ("error", "skip"):
            break
        looks_for_race |= settings.races_everywhere and _forked(runs[-1])
    return replace(_merged(runs), seconds=round(time.perf_counter() - started, 3))


def _forked(result: Result) -> bool:
    """Whether an agent ran out of turn, and so perhaps in a race with the one whose turn it was."""
    return any(finding.rule in ("handoff.source-stops", "handoff.first-wins") for finding in result.findings)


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
        merged = merged.with_findings(*(replace(finding, request=None) for finding in others))  # of another transcript
    assert worst.transcript
    transcripts = (run.transcript for run in runs if run.transcript)
    differences = (agreement.between_runs(worst.transcript, other) for other in transcripts)
    if difference := next(filter(None, differences), None):
        return replace(merged, racy=True).with_findings(difference)
    return merged
