"""The cases as pytest items, played by the same runner as `check` on one warm driver."""

import asyncio
import signal
import threading
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

import pytest
from msgspec.structs import replace

from handoff_conformance.baseline import declared
from handoff_conformance.baseline.build import Baseline
from handoff_conformance.cli.selection import comparison_for, select
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import for_a_log
from handoff_conformance.plan.load import load_files
from handoff_conformance.reports import failure_text
from handoff_conformance.reports.phrases import HOW_TO_ACCEPT, build_name, caveats, hints, reason
from handoff_conformance.results.model import Result, Results, exit_status, new_results
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.hints import explanations, with_hints
from handoff_conformance.runner.replays import Replays
from handoff_conformance.runner.settings import check_settings, is_narrowed, rerun_command
from handoff_conformance.runner.smoke import require_a_model_call
from handoff_conformance.runner.suite import can_play_any
from handoff_conformance.runner.trial import Trial, TrialRecord, run_trial, trials
from handoff_conformance.snapshots.files import shared_text
from handoff_conformance.snapshots.shared import folder_to_rewrite, load_snapshots, require_comparable, snapshot_name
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
        own = {
            name.removeprefix("handoff_"): value for name, value in vars(config.option).items() if "handoff_" in name
        }
        options = Namespace(**own)
        with _usage_errors():
            self._selection, comparison = select(options), comparison_for(options)
            self._cases = load_files(self._selection.files)
            folders = options.cases, options.snapshots
            updating = getattr(config.option, "update_snapshots", False) and options.snapshots
            self._updated = folder_to_rewrite(self._cases, *folders) if updating else None
            self._baseline = Baseline(options.baseline, comparison) if options.baseline else None
            if self._baseline:
                self._baseline.open_snapshots(self._selection.files)
            shared = self._updated or load_snapshots(self._cases, *folders, options.bundled)
            self._settings = check_settings(options.driver, options, self._baseline, comparison, shared)
        self._replays = Replays(self._baseline) if self._baseline else None
        self._rerun = rerun_command(own)
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # leaves the user's own loop alone
        self._open = AsyncExitStack()
        self._pending: list[tuple[TrialRecord, bool]] = []  # for the last report, each with whether its test failed
        self._judged: list[Result] = []
        self._trials: list[Trial] = []
        self._was_skipped: list[bool] = []  # for each case's test, also those that ran in xdist's workers
        self._signals = _interrupt_on_termination()

    @pytest.hookimpl(tryfirst=True)  # before -k deselects
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        with _usage_errors():
            self._runner = self._loop.run(self._start())
            self._trials = trials(self._cases, self._runner.hello, self._settings.providers, quick=self._settings.quick)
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
        """For what the test `baseline` has not reported, as when it was deselected or ran in another worker."""
        if nextitem is None and self._pending:
            self._report_pending([])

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
        explained = (
            self._loop.run(explanations(self._runner, self._cases, self._judged, self._settings))
            if self._judged
            else {}
        )
        for hint in hints(self._results(with_hints(self._judged, explained))) if explained else ():
            terminalreporter.line(for_a_log(f"{_NAME}: {hint}"))
        for note in self._baseline.notes(self._judged) if self._baseline else ():
            terminalreporter.line(for_a_log(f"{_NAME}: {note}"))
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

    def _replay(self, records: list[TrialRecord], whole_cases: bool) -> None:
        while self._replays and (tasks := self._replays.next_round(records, whole_cases)):
            for task in tasks:
                self._loop.run(task(self._runner))

    def _marked(self, results: list[Result]) -> list[Result]:
        return self._baseline.marked(results) if self._baseline else results

    def _test_of(self, trial: Trial) -> Callable[..., None]:
        def case(request: pytest.FixtureRequest) -> None:
            record = self._loop.run(run_trial(self._runner, trial, self._settings))
            self._replay([record], whole_cases=False)
            marked = self._marked(record.results)
            self._judged += marked
            played = [result.uncompared() for result in marked]  # a change fails one test, however many cases show it
            self._pending.append((record, failed := exit_status(self._results(played)) == 1))
            if failed:
                self._fail(self._results(played))
            self._store_snapshot(trial, played[0], request)
            _conclude(played, warn=not all(result.is_unchanged for result in marked))

        return case

    def _test_baseline(self) -> None:
        assert self._baseline
        problems = declared.problems(self._baseline.contents.declared, self._runner.hello)
        self._report_pending([f"{self._baseline.path}: {problem}" for problem in problems])

    def _report_pending(self, problems: list[str]) -> None:
        """Fail for what no single test can tell: changes, fixed faults, and calls that came after a test had ended."""
        pending, self._pending = self._pending, []
        self._loop.run(self._runner.wait_for_late_calls())
        if self._baseline:
            problems += self._stale_entries(self._baseline, [record for record, _ in pending])
        marked = iter(self._marked([result for record, _ in pending for result in record.results]))
        unreported = [
            result.with_only(result.changes) if failed else result
            for record, failed in pending
            for _, result in zip(record.results, marked, strict=False)
            if not (failed and result.status == "error")
        ]
        results = self._results([each for each in unreported if each.status in ("fail", "error")])
        if results.results or problems:
            self._fail(results.with_problems(*problems))

    def _stale_entries(self, baseline: Baseline, records: list[TrialRecord]) -> list[str]:
        unplayed = Counter(trial.case.id for trial in self._trials) - Counter(each.results[0].case for each in records)
        whole = [record for record in records if record.results[0].case not in unplayed]
        self._replay(whole, whole_cases=True)
        results = replace(
            self._results([result for record in whole for result in record.results]),
            filtered=self._selection.is_filtered or bool(unplayed),
            narrowed=is_narrowed(self._settings, self._runner.hello),
        )
        return [f"{baseline.path}: {problem}" for problem in baseline.entry_problems(results)]

    def _store_snapshot(self, trial: Trial, result: Result, request: pytest.FixtureRequest) -> None:
        if not self._updated:
            return
        if trial.provider not in self._updated.providers_to_take(self._runner.hello, self._settings.providers):
            return
        if snapshot := self._updated.to_store(result, trial.case, self._runner.hello):
            from handoff_conformance.pytest_plugin.extension import stored_at  # syrupy is there only if it updates

            extension = stored_at(self._updated.path(snapshot_name(trial.case.id, trial.provider)).resolve())
            request.getfixturevalue("snapshot").use_extension(extension).assert_match(
                shared_text(trial.case.id, snapshot)
            )

    def _fail(self, results: Results) -> None:
        lines: list[failure_text.StyledLine] = [[problem] for problem in results.problems]
        causes = failure_text.new_causes(results)
        lines += [
            [f"{cause.requirement}: {failure_text.first_sentence(cause)}"] for cause in causes if not cause.is_change
        ]
        for runs in failure_text.by_case(self._results([result.uncompared() for result in results.results])):
            lines += [failure_text.heading(runs), *failure_text.case_details(results, runs)]
        if changes := [
            line for cause in causes if cause.is_change for line in failure_text.explanation(results, cause)
        ]:
            lines += [*changes, [HOW_TO_ACCEPT]]
        pytest.fail(for_a_log(failure_text.plain(lines)), pytrace=False)


def _conclude(played: list[Result], warn: bool) -> None:
    """End a test that has not failed."""
    findings = [finding for result in played for finding in result.findings]
    for text in dict.fromkeys(f"{f.rule}: {f.message}" for f in findings if warn and f.known is None):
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
