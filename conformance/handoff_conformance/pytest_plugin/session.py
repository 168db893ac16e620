"""The cases as pytest items, played by the same runner as `check` on one warm driver."""

import asyncio
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

import pytest

from handoff_conformance.cases.files import existing_ids
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import for_a_log
from handoff_conformance.plan.load import load_cases
from handoff_conformance.reports import trouble
from handoff_conformance.reports.phrases import build_name, caveats, hints, reason
from handoff_conformance.results.baseline import Baseline, Scope
from handoff_conformance.results.model import Result, Results, exit_status, new_results
from handoff_conformance.results.snapshots import folder_to_rewrite, load_snapshots, require_comparable, snapshot_name
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.control import require_a_model_call
from handoff_conformance.runner.settings import Settings, rerun_command
from handoff_conformance.runner.suite import can_play_any
from handoff_conformance.runner.trial import Trial, TrialRecord, run_trial, trials
from handoff_conformance.standin.server import StandIn

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

_NAME = "handoff-conformance"


class HandoffWarning(UserWarning):
    """A breach of a requirement at level S."""


@contextmanager
def _usage_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise pytest.UsageError(for_a_log(str(error))) from None


def _interrupt_on_termination() -> list[signal.Signals]:
    """By default these end pytest on the spot, which would leave the driver's children. Returns those taken over."""

    def interrupt(_: int, frame: FrameType | None) -> None:
        on_ctrl_c = signal.getsignal(signal.SIGINT)  # asyncio's, while a case is being played
        (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)

    if threading.current_thread() is not threading.main_thread():
        return []
    unhandled = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, interrupt)
    return list(unhandled)


class Conformance:
    def __init__(self, config: pytest.Config) -> None:
        options = config.option
        folders = options.handoff_cases, options.handoff_snapshots
        with _usage_errors():
            self._cases = load_cases(options.handoff_cases)
            self._existing = existing_ids(options.handoff_cases)
            updating = getattr(options, "update_snapshots", False) and options.handoff_snapshots
            self._updated = folder_to_rewrite(self._cases, *folders) if updating else None
            self._baseline = Baseline(options.handoff_baseline) if options.handoff_baseline else None
            self._settings = Settings(
                options.handoff_driver,
                options.handoff_timeout,
                providers=options.handoff_provider,
                stream=options.handoff_stream,
                strict=options.handoff_strict,
                more_runs=self._baseline.more_runs() if self._baseline else None,
                snapshots=self._updated or load_snapshots(self._cases, *folders),
                pass_env=options.handoff_pass_env,
            )
        self._rerun = rerun_command(
            options.handoff_pass_env,
            driver=options.handoff_driver,
            cases=folders[0],
            snapshots=folders[1],
            strict=options.handoff_strict,
            stream=options.handoff_stream,
        )
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # leaves the user's own loop alone
        self._open = AsyncExitStack()
        self._reported: list[TrialRecord] = []
        self._judged: list[Result] = []
        self._trials: list[Trial] = []
        self._was_skipped: list[bool] = []  # for each case's test, also those that ran in xdist's workers
        self._signals = _interrupt_on_termination()

    @pytest.hookimpl(tryfirst=True)  # before -k deselects
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        with _usage_errors():
            self._runner = self._loop.run(self._start())
            self._trials = trials(self._cases, self._runner.hello, self._settings.providers)
            require_comparable(self._settings.snapshots, self._runner.hello)
            if not can_play_any(self._cases, self._runner.hello, self._settings.providers):
                raise UserError("the driver can play none of the cases")
            self._loop.run(require_a_model_call(self._runner, self._settings))
        tests = {f"case[{trial.case.id}-{trial.provider}]": self._test_of(trial) for trial in self._trials}
        if self._baseline:
            tests["baseline"] = self._test_baseline
        items += session.genitems(
            _Tests.from_parent(session, name=_NAME, nodeid=_NAME, path=Path(__file__), tests=tests)
        )

    def pytest_report_collectionfinish(self) -> list[str]:
        notes = [build_name(self._runner.hello), *caveats(self._results([]))] if self._trials else []
        return list(map(for_a_log, notes))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        """An SDK that goes on calling after its case is found out only once that test has been reported."""
        if nextitem is None and self._reported:
            self._loop.run(self._runner.wait_for_late_calls())
            final = (result for record in self._reported for result in self._collect(record).results)
            if late := [result for result in final if result.status in ("fail", "error")]:
                self._fail(self._results(late))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.nodeid.startswith(f"{_NAME}::case["):
            self._was_skipped.append(report.skipped and not hasattr(report, "wasxfail"))

    @property
    def _judged_nothing(self) -> bool:
        return bool(self._was_skipped) and all(self._was_skipped)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_worker = hasattr(session.config, "workerinput")
        if self._judged_nothing and session.exitstatus == pytest.ExitCode.OK and not is_worker:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        for hint in hints(self._results(self._judged)) if self._judged else ():
            terminalreporter.line(for_a_log(f"{_NAME}: {hint}"))
        if self._judged_nothing:
            terminalreporter.line(f"{_NAME}: nothing was judged, since every chosen case was skipped", red=True)

    def pytest_unconfigure(self) -> None:
        with self._loop:
            self._loop.run(self._open.aclose())
        for number in self._signals:
            signal.signal(number, signal.SIG_DFL)

    async def _start(self) -> CaseRunner:
        stand_in = await self._open.enter_async_context(StandIn())
        return await self._open.enter_async_context(CaseRunner(self._settings, stand_in))

    def _results(self, results: list[Result]) -> Results:
        return new_results(self._runner.hello, self._rerun, results)

    def _collect(self, record: TrialRecord) -> Results:
        results = self._results([result.masking(self._settings.launch.credentials()) for result in record.results])
        if not self._baseline:
            return results
        stale = self._baseline.entry_problems(results, Scope(None, every_provider=False, whole=False))
        return self._results(list(map(self._baseline.marked, results.results))).with_problems(*stale)

    def _test_of(self, trial: Trial) -> Callable[..., None]:
        def case(request: pytest.FixtureRequest) -> None:
            record = self._loop.run(run_trial(self._runner, trial, self._settings))
            results = self._collect(record)
            if results.problems:  # a known fault that seems fixed may still show in a late call
                self._loop.run(self._runner.wait_for_late_calls())
                results = self._collect(record)
            played = list(results.results)
            self._judged += played
            if exit_status(results) == 1:
                self._fail(results)
            self._reported.append(record)
            self._store_snapshot(trial, played[0], request)
            _conclude(played)

        return case

    def _test_baseline(self) -> None:
        assert self._baseline
        problems = self._baseline.declaration_problems(self._results([]))
        problems += self._baseline.entry_problems(
            self._results([]), Scope(self._existing, every_provider=False, whole=False)
        )
        if problems:
            self._fail(self._results([]).with_problems(*problems))

    def _store_snapshot(self, trial: Trial, result: Result, request: pytest.FixtureRequest) -> None:
        if not self._updated:
            return
        if trial.provider not in self._updated.providers_to_take(self._runner.hello, self._settings.providers):
            return
        if snapshot := self._updated.to_store(result, trial.case, self._runner.hello):
            from handoff_conformance.pytest_plugin.extension import stored_at  # syrupy is there only if it updates

            extension = stored_at(self._updated.path(snapshot_name(trial.case.id, trial.provider)).resolve())
            request.getfixturevalue("snapshot").use_extension(extension).assert_match(snapshot)

    def _fail(self, results: Results) -> None:
        lines: list[trouble.Line] = [[problem] for problem in results.problems]
        lines += [[f"{cause.rule}: {trouble.requirement(cause)}"] for cause in trouble.new_causes(results)]
        for troubled in trouble.by_case(results):
            lines += [trouble.heading(troubled), *trouble.account(results, troubled)]
        pytest.fail(for_a_log(trouble.plain(lines)), pytrace=False)


def _conclude(played: list[Result]) -> None:
    """End a test that has not failed."""
    findings = [finding for result in played for finding in result.findings]
    for text in dict.fromkeys(f"{f.rule}: {f.message}" for f in findings if f.known is None):
        warnings.warn(for_a_log(text), HandoffWarning, stacklevel=1)
    if known := dict.fromkeys(finding.known or finding.rule for finding in findings if finding.known is not None):
        pytest.xfail(for_a_log("; ".join(known)))
    if all(result.status == "skip" for result in played):
        pytest.skip(for_a_log(reason(played[0])))


class _Tests(pytest.Collector):
    def __init__(self, tests: dict[str, Callable[..., None]], **node: Any) -> None:
        super().__init__(**node)
        self._tests = tests

    def collect(self) -> list[pytest.Item]:
        return [pytest.Function.from_parent(self, name=name, callobj=test) for name, test in self._tests.items()]
