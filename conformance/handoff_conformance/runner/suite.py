"""Many cases on several jobs, keeping what is finished if the run is cut short."""

import asyncio
import signal
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

import psutil

from handoff_conformance.plan.load import Case
from handoff_conformance.plan.terms import Terms
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import Results, new_results
from handoff_conformance.results.snapshots import require_comparable
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.trial import TrialRecord, run_trial, trials
from handoff_conformance.standin.server import StandIn

# By default, a further driver is started only where it has enough cases to pay for its imports.
_CASES_PER_JOB = 10
_MAX_DEFAULT_JOBS = 8

Progress = Callable[[int, int], None]  # trials done, of how many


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
            await _together([ask(index, stand_in) for index in range(len(builds))])

    if not until_interrupted(work()):
        raise KeyboardInterrupt
    return [hellos[index] for index in range(len(builds))]


def can_play_any(cases: list[Case], driver: Hello, providers: list[str]) -> bool:
    return any(
        not Terms(driver, each.provider).skip_reason(each.case.plan) for each in trials(cases, driver, providers)
    )


def run_suite(cases: list[Case], settings: Settings, rerun: str, progress: Progress | None = None) -> Results:
    """Judge one driver. `rerun` is the start of the command that repeats a case."""
    finished: dict[int, TrialRecord] = {}
    hellos: list[Hello] = []

    async def work() -> None:
        async with StandIn() as stand_in:
            queue: deque[int] = deque()
            todo = []

            async def worker() -> None:
                async with CaseRunner(settings, stand_in) as runner:
                    if not hellos:
                        hellos.append(runner.hello)
                        require_comparable(settings.snapshots, runner.hello)
                        todo.extend(trials(cases, runner.hello, settings.providers, settings.compared))
                        queue.extend(range(len(todo)))
                    while queue:
                        index = queue.popleft()
                        finished[index] = await run_trial(runner, todo[index], settings)
                        if progress:
                            progress(len(finished), len(todo))

            jobs = min(settings.jobs or _default_jobs(len(cases)), len(cases))
            await _together([worker() for _ in range(max(jobs, 1))])

    complete = until_interrupted(work())
    if not hellos:
        raise KeyboardInterrupt
    credentials = settings.launch.credentials()
    results = [result.masking(credentials) for index in sorted(finished) for result in finished[index].results]
    if not complete:
        raise Interrupted(new_results(hellos[0], rerun, results, complete=False))
    return new_results(hellos[0], rerun, results)


async def _together(workers: list[Coroutine[Any, Any, None]]) -> None:
    """Run them all. If one fails, the others are stopped and its error is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for worker in workers:
                group.create_task(worker)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
