"""The drivers of one job: one build that is checked against the requirements, or two that are compared."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Self

from msgspec import structs

from handoff_conformance.explore.example import Example
from handoff_conformance.parity.compare import compare_case, compared_providers
from handoff_conformance.parity.sides import SideRun
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.results.model import Result
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.trial import Trial, TrialRecord, chosen_providers, run_trial
from handoff_conformance.standin.server import StandIn


@dataclass
class _Compared:
    case: Case
    left: TrialRecord
    right: TrialRecord
    settings: Settings

    @property
    def results(self) -> list[Result]:
        comparison = self.settings.comparison
        comparison.set_case(self.case.id, self.case.data)
        lefts, rights = (list(map(SideRun, side.results)) for side in (self.left, self.right))
        return compare_case(lefts, rights, comparison, self.settings.strict)


Record = TrialRecord | _Compared


class Worker:
    def __init__(self, runners: list[CaseRunner], settings: Settings) -> None:
        self._runners = runners
        self._settings = settings
        self.builds = [runner.hello for runner in runners]
        self.driver = _common(self.builds, settings.providers)  # what a generated case may use

    @classmethod
    @asynccontextmanager
    async def start(cls, builds: list[Settings]) -> AsyncIterator[Self]:
        async with StandIn() as stand_in, AsyncExitStack() as stack:
            runners = [await stack.enter_async_context(CaseRunner(each, stand_in)) for each in builds]
            yield cls(runners, builds[0])

    async def play(self, example: Example, repeat: int = 1) -> Record:
        settings = replace(self._settings, stream=example.stream, shape=example.shape, repeat=repeat)
        trial = Trial(example.case, example.provider)
        if len(self._runners) == 1:
            return await run_trial(self._runners[0], trial, settings)
        left, right = await asyncio.gather(*(run_trial(runner, trial, settings) for runner in self._runners))
        return _Compared(example.case, left, right, settings)

    async def wait_for_late_calls(self) -> None:
        await asyncio.gather(*(runner.wait_for_late_calls() for runner in self._runners))


def _common(builds: list[Hello], wanted: list[str]) -> Hello:
    first, last = builds[0], builds[-1]
    if len(builds) > 1:
        providers = compared_providers(first.providers, last.providers, wanted)
    else:
        providers = chosen_providers(first, wanted)
    return structs.replace(
        first,
        kinds=[kind for kind in first.kinds if kind in last.kinds],
        providers=providers,
        features=sorted({*first.features} & {*last.features}),
        exact=[kind for kind in exact_kinds(first) if kind in exact_kinds(last)],
    )
