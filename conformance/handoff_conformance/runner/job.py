"""One warm driver, restarted whenever a case leaves it unfit for the next."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from msgspec import convert

from handoff_conformance.driver.output import BrokenInstall, DriverFault
from handoff_conformance.driver.process import Driver
from handoff_conformance.plan.model import Plan, Turn
from handoff_conformance.protocol.model import PROTOCOL, Built, Failure, Hello, outcome_of
from handoff_conformance.runner.settings import Settings
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.recording import Recording
from handoff_conformance.standin.server import Stage, StandIn

# A short --timeout is meant for cases, and should not cut off an SDK's imports.
MIN_START_SECONDS = 20.0
MAX_FAILED_STARTS = 3
SHOWN_LOG_LINES = 15


@dataclass
class Played:
    recording: Recording
    fault: str | None = None  # why the case could not be finished
    logs: list[str] = field(default_factory=list)


class Job:
    hello: Hello

    def __init__(self, settings: Settings, stand_in: StandIn) -> None:
        self._launch = settings.launch
        self._stand_in = stand_in
        self._timeout = settings.timeout
        self._driver: Driver | None = None
        self._failed_starts = 0
        self._needs_restart = False
        self._stray = stand_in.open(None, lambda _: self._abort("a model client did not use its agent's base_url"))

    async def __aenter__(self) -> Self:
        try:
            await self._start()
        except BaseException as error:
            logs = self._driver.output.logs[-SHOWN_LOG_LINES:] if self._driver else []
            await self._stop(gently=False)
            if isinstance(error, DriverFault):
                raise self._launch.would_not_start(error, logs) from None
            raise
        return self

    async def __aexit__(self, error_type: object, *_: object) -> None:
        await self._stop(gently=not error_type)

    async def play(
        self,
        plan: Plan,
        provider: str,
        stream: bool,
        model: str | None = None,
        on_late: Callable[[], None] | None = None,
    ) -> Played:
        """Play a plan once. `on_late` is called if the SDK turns out to go on calling after a run that it finished."""
        playback = Playback(plan, provider, model)
        played = Played(playback.recording)
        stage = self._stand_in.open(playback, self._abort)
        driver_is_fit = False
        try:
            driver = await self._warm_driver()
            driver.output.reset()
            async with asyncio.timeout(self._timeout):
                await _perform(driver, stage, playback, stream)
        except TimeoutError:
            played.fault = f"the driver did not finish the case within {self._timeout:g} s"
        except DriverFault as fault:
            played.fault, driver_is_fit = str(fault), isinstance(fault, BrokenInstall)
        played.logs = self._driver.output.logs if self._driver else []
        # A turn that fails may leave requests in flight, and they are nobody's fault.
        finished = not played.fault and all(not outcome.failure for outcome in played.recording.outcomes.values())
        stage.playback, stage.alarm = None, lambda _: self._late(on_late) if finished else None
        if played.fault and not driver_is_fit:
            await self._stop(gently=False)
        return played

    def _abort(self, why: str) -> None:
        if self._driver:
            self._driver.abort(DriverFault(why))

    def _late(self, on_late: Callable[[], None] | None) -> None:
        self._needs_restart = True  # restarted before the next case, so that the one under way is not disturbed
        if on_late:
            on_late()

    async def _warm_driver(self) -> Driver:
        if self._driver and not (self._driver.fault or self._needs_restart):
            return self._driver
        await self._stop(gently=False)
        if self._failed_starts >= MAX_FAILED_STARTS:
            raise DriverFault(f"the driver failed to restart {MAX_FAILED_STARTS} times in a row")
        self._failed_starts += 1
        driver = await self._start()
        self._failed_starts = 0
        return driver

    async def _start(self) -> Driver:
        self._needs_restart = False
        self._driver = driver = await Driver.start(self._launch, self._stray.url)
        patience = max(self._timeout, MIN_START_SECONDS)
        try:
            hello = await asyncio.wait_for(driver.call("hello", {"protocol": PROTOCOL}), patience)
        except TimeoutError:
            raise DriverFault(f"the driver did not answer hello within {patience:g} s") from None
        if isinstance(hello, Failure):
            raise DriverFault(f"hello failed: {hello.message}")
        self.hello = convert(hello, Hello, strict=False)
        return driver

    async def _stop(self, gently: bool) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.stop(gently)


async def _perform(driver: Driver, stage: Stage, playback: Playback, stream: bool) -> None:
    plan, recording = playback.plan, playback.recording
    method, params = (
        ("build", {"team": stage.wire(playback)}) if plan.structure else ("neutralize", {"messages": plan.messages})
    )
    answer = await driver.call(method, params)
    if isinstance(answer, Failure):
        recording.refusal = answer
        return
    if not plan.structure:
        recording.messages = answer["messages"]
        return
    recording.built = convert(answer, Built)
    for _, batch in groupby(plan.turns, key=lambda turn: turn.batch):
        turns = list(batch)
        playback.begin([turn.index for turn in turns])
        answers = await asyncio.gather(
            *(driver.call("run", turn.params | ({"stream": True} if stream else {})) for turn in turns)
        )
        for turn, answer in zip(turns, answers, strict=True):
            if isinstance(answer, Failure) and answer.kind != "failed" and not recording.exchanges:
                recording.refusal = answer  # from an SDK that builds at the first run
                return
            recording.outcomes[turn.index] = outcome_of(answer)
        # Later turns build on these, and would only repeat their faults.
        if not all(_went_by_script(turn, playback) for turn in turns):
            return


def _went_by_script(turn: Turn, playback: Playback) -> bool:
    failed = bool(playback.recording.outcomes[turn.index].failure)
    return playback.finished(turn.index) and failed == (turn.ending != "output")
