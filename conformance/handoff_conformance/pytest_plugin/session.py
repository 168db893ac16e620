"""The cases as pytest items, played by the same runner as `check` on one warm driver."""

import asyncio
import warnings
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest

from handoff_conformance.cases.files import case_files
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import printable
from handoff_conformance.judge.verdict import skip_reason
from handoff_conformance.plan.load import load_cases
from handoff_conformance.reports import trouble
from handoff_conformance.reports.phrases import build_name, caveats, reason
from handoff_conformance.results.baseline import Baseline
from handoff_conformance.results.expected import snapshot_to_keep
from handoff_conformance.results.model import COMPARED_PROVIDER, Result, Results, exit_status, new_results
from handoff_conformance.results.snapshots import load_snapshots, writable_folder
from handoff_conformance.runner.job import Job
from handoff_conformance.runner.settings import Settings, rerun_command
from handoff_conformance.runner.trial import Trial, TrialRecord, run_trial, trials
from handoff_conformance.standin.server import StandIn


class HandoffWarning(UserWarning):
    """A breach of a requirement at level S."""


@contextmanager
def _usage_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise pytest.UsageError("\n".join(map(printable, str(error).split("\n")))) from None


class Conformance:
    def __init__(self, config: pytest.Config) -> None:
        options = config.option
        folders = options.handoff_cases, options.handoff_snapshots
        with _usage_errors():
            updating = getattr(options, "update_snapshots", False) and options.handoff_snapshots
            self._updated = writable_folder(*folders) if updating else None
            self._cases = load_cases(options.handoff_cases)
            self._baseline = Baseline(options.handoff_baseline) if options.handoff_baseline else None
            if self._baseline:
                self._baseline.aside = case_files(None).keys() - {case.id for case in self._cases}
            self._settings = Settings(
                options.handoff_driver,
                options.handoff_timeout,
                providers=options.handoff_provider,
                stream=options.handoff_stream,
                strict=options.handoff_strict,
                snapshots=self._updated or load_snapshots(self._cases, *folders),
            )
        self._rerun = rerun_command(
            driver=options.handoff_driver, cases=folders[0], snapshots=folders[1], strict=options.handoff_strict
        )
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # leaves the user's own loop alone
        self._open = AsyncExitStack()
        self._reported: list[TrialRecord] = []
        self._trials: list[Trial] = []

    @pytest.hookimpl(tryfirst=True)  # before -k deselects
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        with _usage_errors():
            self._job = self._loop.run(self._start())
            self._trials = trials(self._cases, self._job.hello, self._settings.providers)
            if all(skip_reason(trial.case.plan, trial.provider, False, self._job.hello) for trial in self._trials):
                raise UserError("the driver can play none of the cases")
        tests = {f"case[{trial.case.id}-{trial.provider}]": self._test_of(trial) for trial in self._trials}
        if self._baseline:
            tests["baseline"] = self._test_baseline
        name = "handoff-conformance"
        items += session.genitems(_Tests.from_parent(session, name=name, nodeid=name, path=Path(__file__), tests=tests))

    def pytest_report_collectionfinish(self) -> list[str]:
        notes = [build_name(self._job.hello), *caveats(self._results([]))] if self._trials else []
        return list(map(printable, notes))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        """An SDK that goes on calling after its case is found out only once that test has been reported."""
        if nextitem is None and (
            late := [result for record in self._reported for result in record.results if result.status == "error"]
        ):
            self._fail(self._results(late))

    def pytest_unconfigure(self) -> None:
        with self._loop:
            self._loop.run(self._open.aclose())

    async def _start(self) -> Job:
        stand_in = await self._open.enter_async_context(StandIn())
        return await self._open.enter_async_context(Job(self._settings, stand_in))

    def _results(self, results: list[Result]) -> Results:
        return new_results(self._job.hello, self._rerun, results)

    def _test_of(self, trial: Trial) -> Callable[..., None]:
        def case(request: pytest.FixtureRequest) -> None:
            record = self._loop.run(run_trial(self._job, trial, self._settings))
            played = list(map(self._baseline.marked, record.results)) if self._baseline else record.results
            results = self._results(played).with_problems(*(self._baseline.stale(played) if self._baseline else ()))
            if exit_status(results) == 1:
                self._fail(results)
            self._reported.append(record)
            self._store_snapshot(trial, played[0], request)
            _conclude(played)

        return case

    def _test_baseline(self) -> None:
        assert self._baseline
        problems = self._baseline.lost(self._results([]))
        if not self._settings.providers:
            runs = {(trial.case.id, trial.provider) for trial in self._trials}
            problems += self._baseline.orphaned(runs, self._settings.stream)
        if problems:
            pytest.fail("\n".join(map(printable, problems)), pytrace=False)

    def _store_snapshot(self, trial: Trial, result: Result, request: pytest.FixtureRequest) -> None:
        folder, case = self._updated, trial.case
        if (
            folder
            and trial.provider == COMPARED_PROVIDER
            and (snapshot := snapshot_to_keep(result))
            and folder.binds(case, self._job.hello)
        ):
            from handoff_conformance.pytest_plugin.extension import stored_at  # syrupy is there only if it updates

            stored = request.getfixturevalue("snapshot").use_extension(stored_at(folder.path(case.id).resolve()))
            stored.assert_match(snapshot)

    def _fail(self, results: Results) -> None:
        lines: list[trouble.Line] = [[problem] for problem in results.problems]
        for troubled in trouble.by_case(results):
            lines += [trouble.heading(troubled), *trouble.account(results, troubled)]
        pytest.fail(trouble.plain(lines), pytrace=False)


def _conclude(played: list[Result]) -> None:
    """End a test that has not failed."""
    findings = [finding for result in played for finding in result.findings]
    for text in dict.fromkeys(f"{f.rule}: {f.message}" for f in findings if f.known is None):
        warnings.warn(printable(text), HandoffWarning, stacklevel=1)
    if known := dict.fromkeys(finding.known or finding.rule for finding in findings if finding.known is not None):
        pytest.xfail(printable("; ".join(known)))
    if all(result.status == "skip" for result in played):
        pytest.skip(printable(reason(played[0])))


class _Tests(pytest.Collector):
    def __init__(self, tests: dict[str, Callable[..., None]], **node: Any) -> None:
        super().__init__(**node)
        self._tests = tests

    def collect(self) -> list[pytest.Item]:
        return [pytest.Function.from_parent(self, name=name, callobj=test) for name, test in self._tests.items()]
