"""One case on one provider: its runs, plain and streamed, and their results."""

import dataclasses
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.control import plainly_named
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Shape
from handoff_conformance.results.model import Result
from handoff_conformance.results.shapes import attributed_to, without_repeats
from handoff_conformance.runner import shapes
from handoff_conformance.runner.assess import assess
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.judged_run import JudgedRun
from handoff_conformance.runner.merge import merged
from handoff_conformance.runner.played import Played
from handoff_conformance.runner.quick import quick_selection
from handoff_conformance.runner.settings import Settings
from handoff_conformance.snapshots.agreement import DETERMINISTIC, between_plain_and_streamed
from handoff_conformance.spec.requirements import REQUIREMENTS
from handoff_conformance.standin.playback import Playback


class Trial(NamedTuple):
    case: Case
    provider: str
    streams: bool = True  # it is played streamed too, if the driver and the options allow


def chosen_providers(driver: Hello, wanted: list[str]) -> list[str]:
    """All that the driver declares, unless some are wanted."""
    declared = [name for name in PROVIDERS if name in driver.providers]
    for name in wanted:
        if name not in declared:
            raise UserError(f"--provider {name}: the driver declares only {', '.join(declared)}")
    return [name for name in declared if not wanted or name in wanted]


def trials(
    cases: list[Case], driver: Hello, wanted: list[str], compared: bool = False, quick: bool = False
) -> list[Trial]:
    """`compared`: with another build or with snapshots, which need every case on the wanted providers."""
    providers = chosen_providers(driver, wanted)
    first_declared = chosen_providers(driver, [])[0]

    def providers_for(case: Case) -> list[str]:
        if not case.plan.structure:  # the neutral rewrite involves no provider
            return [name for name in providers[:1] if compared or name == first_declared]
        # A long run or an endless cycle takes up to 100 model calls, and where it ends does not depend on the provider.
        return providers[:1] if case.plan.is_long else providers

    def able_to_play(case: Case) -> list[str]:
        """If no provider is, the case is still reported as skipped."""
        names = providers_for(case)
        return [name for name in names if not RunConfig(driver, name).skip_reason(case.plan)] or names

    if quick:
        return [Trial(case, *way) for case in cases for way in quick_selection(case, able_to_play(case))]
    return [Trial(case, name) for case in cases for name in providers_for(case)]


@dataclass
class _Variant:
    """The runs of a case played in the same way."""

    config: RunConfig
    blank: Result  # the result, as long as there is no run
    runs: list[JudgedRun] = field(default_factory=list)
    seconds: float = 0
    plainer: "_Variant | None" = None  # the same without its shape, or else without streaming
    shape: Shape | None = None


class TrialRecord:
    def __init__(self, trial: Trial, settings: Settings) -> None:
        self._trial = trial
        self._settings = settings
        self._variants: list[_Variant] = []
        self._collected: tuple[list[Result], list[Result]] = [], []  # each run's result, and what they amount to

    @property
    def results(self) -> list[Result]:
        """The plain one first. A replay or a late call changes them."""
        runs = [run.result for variant in self._variants for run in variant.runs]
        earlier, results = self._collected
        if not results or list(map(id, runs)) != list(map(id, earlier)):
            self._collected = runs, self._collect()
        return self._collected[1]

    def _collect(self) -> list[Result]:
        own: dict[int, Result] = {}  # by the identity of each variant
        results = []
        for variant in self._variants:
            runs = [run.result for run in variant.runs]
            result = merged(runs, self._settings.comparison) if runs else variant.blank
            result = own[id(variant)] = replace(result, seconds=round(variant.seconds, 3) if runs else None)
            if variant.plainer and variant.shape:
                is_binding = self._settings.strict or variant.shape.name == self._trial.case.document.shape
                result = attributed_to(variant.shape, without_repeats(result, [own[id(variant.plainer)]]), is_binding)
            elif variant.plainer:
                result = self._held_to_plain(result, own[id(variant.plainer)])
            results.append(result)
        return results

    def _held_to_plain(self, streamed: Result, plain: Result) -> Result:
        if any(each.racy or each.status == "error" or not each.transcript for each in (plain, streamed)):
            return streamed
        finding = between_plain_and_streamed(plain, streamed, self._settings.comparison)
        is_exact = self._trial.case.plan.kinds <= self._variants[0].config.exact
        if finding and REQUIREMENTS[finding.rule].only_warns(finding.kind, is_exact) and not self._settings.strict:
            finding = replace(finding, level="warn")
        return streamed.with_findings(finding).with_checked(DETERMINISTIC)

    async def play(self, runner: CaseRunner) -> None:
        plan, settings = self._trial.case.plan, self._settings
        usual = [plain := await self._add(runner)]
        is_worth_streaming = self._trial.streams and plan.structure and not plan.is_long
        if settings.stream and is_worth_streaming and "stream" in runner.hello.features:
            usual.append(await self._add(runner, plain, stream=True))
        if plan.invites_race and _was_finished(plain):
            await self._add(runner, reversed=True)
        wanted = settings.shape or self._trial.case.document.shape
        if wanted not in (None, shapes.NONE) and plain.runs and plain.runs[0].result.transcript:
            await self._add_shapes(runner, usual, wanted)

    async def _add_shapes(self, runner: CaseRunner, usual: list[_Variant], wanted: str | None) -> None:
        models = Playback(self._trial.case.plan, self._trial.provider, self._settings.model).models
        finished = list(filter(_was_finished, usual))  # where the usual run hangs, nothing could be put down to a shape
        added = [
            await self._add(runner, variant, shape, stream=variant.config.stream)
            for variant in finished
            for shape in shapes.that_matter(variant.runs[0].played.recording, models)
            if wanted in (shapes.ALL, shape.name)
        ]
        if not added and wanted != shapes.ALL:
            why = "changes no reply here" if finished else "is not played where the usual run is unfinished"
            blank = replace(usual[0].blank, shape=wanted, reason=f"the shape {wanted} {why}")
            self._variants.append(_Variant(usual[0].config, blank))

    async def _add(
        self,
        runner: CaseRunner,
        plainer: _Variant | None = None,
        shape: Shape | None = None,
        *,
        stream: bool = False,
        reversed: bool = False,
    ) -> _Variant:
        (case, provider, _), name = self._trial, shape.name if shape else None
        config = RunConfig(
            runner.hello,
            provider,
            stream,
            name,
            reversed,
            own_wording=self._settings.own_wording,
            disputed=self._settings.disputed,
        ).for_plan(case.plan)
        blank = Result(
            case=case.id,
            digest=case.digest,
            description=case.description,
            provider=provider,
            stream=stream,
            shape=name,
            reversed=reversed,
            status="skip",
            findings=[],
            checked=[],
            reason=config.skip_reason(case.plan),
            undeclared=config.undeclared(case.plan),
        )
        variant = _Variant(config, blank, plainer=plainer, shape=shape)
        if blank.reason is None:
            await self._play(runner, variant, self._settings.repeat)
        elif self._settings.baseline:
            variant.blank = self._settings.baseline.compared(blank)
        self._variants.append(variant)
        return variant

    async def replay(self, runner: CaseRunner, index: int, runs: int) -> None:
        """Bring one of the results up to this many runs."""
        variant = self._variants[index]
        # A race in the plain run can pass for a difference from the streamed one.
        if variant.plainer and any(finding.rule == DETERMINISTIC for finding in self.results[index].findings):
            await self._play(runner, variant.plainer, runs)
        await self._play(runner, variant, runs)

    async def _play(self, runner: CaseRunner, variant: _Variant, runs: int) -> None:
        case, config, settings = self._trial.case, variant.config, self._settings
        while len(variant.runs) < runs and (not variant.runs or _was_finished(variant)):
            started = time.perf_counter()
            played = await runner.play(case.plan, config, settings.model)
            if played.plan.may_refuse and played.recording.refusal:
                played = await _retried_with_plain_names(runner, played, config, settings)
            variant.runs.append(JudgedRun(played, lambda played: assess(variant.blank, case, played, config, settings)))
            variant.seconds += time.perf_counter() - started


def _was_finished(variant: _Variant) -> bool:
    return bool(variant.runs) and all(run.result.transcript and run.result.status != "error" for run in variant.runs)


async def run_trial(runner: CaseRunner, trial: Trial, settings: Settings) -> TrialRecord:
    record = TrialRecord(trial, settings)
    await record.play(runner)
    return record


async def _retried_with_plain_names(
    runner: CaseRunner, played: Played, config: RunConfig, settings: Settings
) -> Played:
    """If the SDK still refuses the team, the names were not the reason."""
    retry = await runner.play(plainly_named(played.plan), config, settings.model)
    plan = dataclasses.replace(played.plan, may_refuse=not retry.recording.refusal)
    return dataclasses.replace(played, plan=plan, fault=retry.fault)
