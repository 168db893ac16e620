"""One case on one provider: its runs, plain and streamed, and their results."""

import dataclasses
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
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
from handoff_conformance.providers.base import Shape
from handoff_conformance.results.model import Finding, Result
from handoff_conformance.results.shapes import beyond, charged_to
from handoff_conformance.runner import shapes
from handoff_conformance.runner.assess import assess
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.job import Played
from handoff_conformance.runner.judged_run import JudgedRun
from handoff_conformance.runner.settings import Settings
from handoff_conformance.standin.playback import Playback


class Trial(NamedTuple):
    case: Case
    provider: str


@dataclass
class TrialRecord:
    """A trial's results are collected anew at each reading, since a late call changes the verdict on its run."""

    collect: Callable[[], list[Result]]

    @property
    def results(self) -> list[Result]:
        return self.collect()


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

    return [Trial(case, name) for case in cases for name in providers_for(case)]


@dataclass
class _Variant:
    """The runs of a case on the same terms."""

    blank: Result
    runs: list[JudgedRun]
    seconds: float | None = None

    @property
    def result(self) -> Result:
        return replace(_merged([run.result for run in self.runs]), seconds=self.seconds) if self.runs else self.blank


_Play = Callable[..., Awaitable[_Variant]]  # takes fields of `Terms`


async def run_trial(runner: CaseRunner, trial: Trial, settings: Settings) -> TrialRecord:
    """The plain result comes first, then the streamed one, the reversed one, and any under shapes."""

    async def play(stream: bool = False, shape: str | None = None, reversed: bool = False) -> _Variant:
        terms = Terms(runner.hello, trial.provider, stream, shape, reversed, own_wording=settings.own_wording)
        # A snapshot is taken in the script's order.
        return await _repeated(
            runner, trial, terms, dataclasses.replace(settings, snapshots=None) if reversed else settings
        )

    plan, plain = trial.case.plan, await play()
    streams = settings.stream and "stream" in runner.hello.features and plan.structure and not plan.is_endless
    streamed = [await play(stream=True)] if streams else []
    is_about_order = plan.invites_race and plain.result.status not in ("skip", "error")
    other_order = [await play(reversed=True)] if is_about_order else []
    shaped = await _under_shapes(play, [plain, *streamed], trial, settings)

    def collect() -> list[Result]:
        return [
            plain.result,
            *(_held_to_plain(each.result, plain.result) for each in streamed),
            *(each.result for each in other_order),
            *(result() for result in shaped),
        ]

    return TrialRecord(collect)


async def _under_shapes(
    play: _Play, usual: list[_Variant], trial: Trial, settings: Settings
) -> list[Callable[[], Result]]:
    pinned, plain = trial.case.document.shape, usual[0].result
    wanted = settings.shape or pinned
    if wanted in (None, shapes.NONE) or plain.status == "skip":
        return []

    def added_by(shape: Shape, shaped: _Variant, unshaped: _Variant) -> Result:
        binding = settings.strict or shape.name == pinned
        return charged_to(shape, beyond(shaped.result, [unshaped.result]), binding)

    models = Playback(trial.case.plan, trial.provider, settings.model).models
    # Where the usual run races or hangs, nothing could be put down to a shape.
    steady = [] if plain.racy else [each for each in usual if each.runs and each.result.status != "error"]
    results: list[Callable[[], Result]] = []
    for variant in steady:
        for shape in shapes.that_matter(variant.runs[-1].played.recording, models):
            if wanted in (shapes.ALL, shape.name):
                results.append(partial(added_by, shape, await play(variant.blank.stream, shape.name), variant))
    if results or wanted == shapes.ALL:
        return results
    why = "changes no reply here" if steady else "is not played where the usual run races or is unfinished"
    return [lambda: replace(_blank(trial), shape=wanted, reason=f"the shape {wanted} {why}")]


def _held_to_plain(streamed: Result, plain: Result) -> Result:
    if streamed.racy or "error" in (plain.status, streamed.status) or not (plain.transcript and streamed.transcript):
        return streamed
    finding = agreement.between_plain_and_streamed(plain.transcript, streamed.transcript)
    return streamed.with_findings(finding).with_checked("run.deterministic")


def _blank(trial: Trial) -> Result:
    return Result(
        case=trial.case.id,
        digest=trial.case.digest,
        description=trial.case.description,
        provider=trial.provider,
        stream=False,
        status="skip",
        findings=[],
        checked=[],
    )


async def _repeated(runner: CaseRunner, trial: Trial, terms: Terms, settings: Settings) -> _Variant:
    case = trial.case
    blank = replace(_blank(trial), stream=terms.stream, shape=terms.shape, reversed=terms.reversed)
    if reason := terms.skip_reason(case.plan):
        return _Variant(replace(blank, reason=reason), [])

    wanted, started, variant = settings.repeat, time.perf_counter(), _Variant(blank, [])
    while len(variant.runs) < wanted:
        played = await runner.play(case.plan, terms, settings.model)
        if played.plan.may_refuse and played.recording.refusal:
            played = await _controlled(runner, played, terms, settings)
        variant.runs.append(run := JudgedRun(played, lambda played: assess(blank, case, played, terms, settings)))
        if run.result.status in ("error", "skip"):
            break
        if len(variant.runs) == wanted and settings.more_runs and settings.more_runs(variant.result):
            wanted += max(wanted // 2, 1)
    variant.seconds = round(time.perf_counter() - started, 3)
    return variant


async def _controlled(runner: CaseRunner, played: Played, terms: Terms, settings: Settings) -> Played:
    """A refused case loses its leave to be refused if the SDK refuses this team whatever the names."""
    control = await runner.play(plainly_named(played.plan), terms, settings.model)
    plan = dataclasses.replace(played.plan, may_refuse=not control.recording.refusal)
    return dataclasses.replace(played, plan=plan, fault=control.fault)


def _merged(runs: list[Result]) -> Result:
    """One result for all the runs: the worst of them, with every kind of finding that any has."""
    if error := next((run for run in runs if run.status == "error"), None):
        return error
    if len(runs) == 1:
        return runs[0]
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
