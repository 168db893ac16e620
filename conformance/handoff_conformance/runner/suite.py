"""Many cases on several jobs, keeping what is finished if the run is cut short."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any

import psutil
from msgspec.structs import replace

from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import Hint, Result, Results, new_results
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.hints import explanations, with_hints
from handoff_conformance.runner.replays import Replays
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.trial import Trial, TrialRecord, run_trial, trials
from handoff_conformance.snapshots.shared import require_comparable
from handoff_conformance.standin.server import StandIn

# By default, a further driver is started only where it has enough cases to pay for its imports.
_CASES_PER_JOB = 10
_MAX_DEFAULT_JOBS = 8

Progress = Callable[[int, int], None]  # trials and replays done, of how many


class Interrupted(KeyboardInterrupt):
    """A signal stopped the suite. A caller that does not ask for the partial results is stopped too."""

    def __init__(self, results: Results) -> None:
        self.results = results


def until_interrupted(work: Coroutine[Any, Any, None]) -> bool:
    """Run `work`, cancelling it on a signal to stop. True if it ran to its end."""

    async def main() -> bool:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Only once: a second signal must not cut short the stopping of drivers.
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        try:
            await task
        except asyncio.CancelledError:
            return False
        return True

    return asyncio.run(main())


def _default_jobs(cases: int) -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    return min(cores, _MAX_DEFAULT_JOBS, cases // _CASES_PER_JOB)


def greet(*builds: Settings) -> list[Hello]:
    """What each driver declares."""
    hellos: dict[int, Hello] = {}

    async def ask(index: int, stand_in: StandIn) -> None:
        async with CaseRunner(builds[index], stand_in) as runner:
            hellos[index] = runner.hello

    async def work() -> None:
        async with StandIn() as stand_in:
            await run_together([ask(index, stand_in) for index in range(len(builds))])

    if not until_interrupted(work()):
        raise KeyboardInterrupt
    return [hellos[index] for index in range(len(builds))]


def can_play_any(cases: list[Case], driver: Hello, providers: list[str]) -> bool:
    return any(
        not RunConfig(driver, each.provider).skip_reason(each.case.plan) for each in trials(cases, driver, providers)
    )


def run_suite(cases: list[Case], settings: Settings, rerun: str, progress: Progress | None = None) -> Results:
    """Judge one driver. `rerun` is the start of the command that repeats a case."""
    suite = _Suite(cases, settings, progress or (lambda *_: None))
    complete = until_interrupted(suite.run())
    if not suite.runners:
        raise KeyboardInterrupt
    results = new_results(suite.runners[0].hello, rerun, with_hints(suite.results, suite.explained))
    if not complete:
        raise Interrupted(replace(results, complete=False))
    return results


class _Suite:
    def __init__(self, cases: list[Case], settings: Settings, progress: Progress) -> None:
        self._cases = cases
        self._settings = settings
        self._progress = progress
        self._finished: dict[int, TrialRecord] = {}
        self._queue: asyncio.Queue[Callable[[CaseRunner], Awaitable[None]] | None] = asyncio.Queue()
        self._has_runner = asyncio.Event()
        self._queued = self._done = 0
        self.runners: list[CaseRunner] = []  # those that have started
        self.explained: dict[str, list[Hint]] = {}

    @property
    def records(self) -> list[TrialRecord]:
        return [self._finished[index] for index in sorted(self._finished)]

    @property
    def results(self) -> list[Result]:
        return [result for record in self.records for result in record.results]

    async def run(self) -> None:
        jobs = max(min(self._settings.jobs or _default_jobs(len(self._cases)), len(self._cases)), 1)
        async with StandIn() as stand_in:
            await run_together([self._assign(jobs), *(self._work(stand_in) for _ in range(jobs))])

    async def _work(self, stand_in: StandIn) -> None:
        async with CaseRunner(self._settings, stand_in) as runner:
            self.runners.append(runner)
            self._has_runner.set()
            while task := await self._queue.get():
                await task(runner)
                self._done += 1
                self._progress(self._done, self._queued)
                self._queue.task_done()

    async def _assign(self, jobs: int) -> None:
        settings = self._settings
        await self._has_runner.wait()
        require_comparable(settings.snapshots, driver := self.runners[0].hello)
        todo = trials(self._cases, driver, settings.providers, settings.compared, settings.quick)
        await self._do([partial(self._play, index, trial) for index, trial in enumerate(todo)])
        replays = Replays(settings.baseline) if settings.baseline else None
        while replays and (tasks := replays.next_round(self.records)):
            await self._do(tasks)
        if settings.hints:
            await self._do([self._test_guesses])
        for _ in range(jobs):
            self._queue.put_nowait(None)

    async def _do(self, tasks: Sequence[Callable[[CaseRunner], Awaitable[None]]]) -> None:
        self._queued += len(tasks)
        for task in tasks:
            self._queue.put_nowait(task)
        await self._queue.join()
        await asyncio.gather(*(runner.wait_for_late_calls() for runner in self.runners))

    async def _test_guesses(self, runner: CaseRunner) -> None:
        self.explained = await explanations(runner, self._cases, self.results, self._settings)

    async def _play(self, index: int, trial: Trial, runner: CaseRunner) -> None:
        self._finished[index] = await run_trial(runner, trial, self._settings)


async def run_together(workers: list[Coroutine[Any, Any, None]]) -> None:
    """Run them all. If one fails, the others are stopped and its error is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for worker in workers:
                group.create_task(worker)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
