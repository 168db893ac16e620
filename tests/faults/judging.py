"""Judging a variant, as `check` would. The miniature's variants share one warm driver, and tests share results."""

import asyncio
import atexit
import shlex
import tempfile
from contextlib import AsyncExitStack
from functools import cache
from pathlib import Path

from msgspec import convert

from faults.driver import declarations, miniature_variant
from faults.variants import command
from handoff_conformance.gate.decide import decide
from handoff_conformance.plan.load import load_cases
from handoff_conformance.protocol.model import PROTOCOL, Hello
from handoff_conformance.results.observations import Observations
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.suite import run_suite
from handoff_conformance.runner.trial import run_trial, trials
from handoff_conformance.snapshots.shared import load_snapshots
from handoff_conformance.standin.server import StandIn

# Only a hang gets this far, however loaded the machine is.
PATIENCE = 600

_judged = {}


@cache
def corpus():
    return {case.id: case for case in load_cases()}


def judge(name, case_ids=None, provider="openai-chat", stream=False, repeat=1):
    """The results of a variant on these bundled cases, or on all. Each case is played once in a test session."""
    case_ids, judged = case_ids or corpus(), _judged.setdefault((name, provider, stream, repeat), {})
    if new := [case_id for case_id in case_ids if case_id not in judged]:
        results = judge_cases(name, [corpus()[case_id] for case_id in new], provider, stream, repeat)
        judged |= {case_id: [result for result in results if result.case == case_id] for case_id in new}
    return [result for case_id in case_ids for result in judged[case_id]]


def judge_cases(name, cases, provider="openai-chat", stream=False, repeat=1):
    snapshots = load_snapshots(cases, None, None)
    snapshots.without = {case.id for case in cases} - corpus().keys()
    settings = Settings(command(name), PATIENCE, [provider], stream=stream, repeat=repeat, jobs=1, snapshots=snapshots)
    if miniature_variant(name):
        return _shared_driver().judge(name, cases, settings)
    return run_suite(cases, settings, rerun="").results


class _SwitchingRunner(CaseRunner):
    hello = None  # that of the chosen variant, in place of what the process said when it started

    async def _charge_ending(self, seconds):
        """No variant ends its process, so the hundreds of tests need not each wait for that."""
        self._recent.clear()


class _SharedDriver:
    """One process, which reads from a file which variant to be."""

    def __init__(self):
        self._loop, self._stack = asyncio.Runner(), AsyncExitStack()
        self._choice = Path(self._stack.enter_context(tempfile.TemporaryDirectory())) / "variant"
        self._runner = self._loop.run(self._start())
        atexit.register(self._close)

    async def _start(self):
        settings = Settings(f"{command()} --chosen-in {shlex.quote(str(self._choice))}", PATIENCE)
        stand_in = await self._stack.enter_async_context(StandIn())
        return await self._stack.enter_async_context(_SwitchingRunner(settings, stand_in))

    def _close(self):
        with self._loop:
            self._loop.run(self._stack.aclose())

    def judge(self, name, cases, settings):
        self._choice.write_text(name)
        known = {"protocol": PROTOCOL, "name": name, "language": "python", "packages": {}}
        self._runner.hello = convert(known | declarations(miniature_variant(name)), Hello)
        return self._loop.run(self._play(cases, settings))

    async def _play(self, cases, settings):
        todo = trials(cases, self._runner.hello, settings.providers)
        records = [await run_trial(self._runner, trial, settings) for trial in todo]
        await self._runner.settle()
        runs = [run for record in records for run in record.runs]
        observed = Observations(command="", driver=self._runner.hello, runs=runs)
        return decide(observed, None, settings.options).results.results


_shared_driver = cache(_SharedDriver)
