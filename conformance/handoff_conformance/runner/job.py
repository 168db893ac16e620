"""One warm driver, restarted whenever a case leaves it unfit for the next."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from msgspec import convert

from handoff_conformance.driver.output import BrokenInstall, DriverFault
from handoff_conformance.driver.process import Driver
from handoff_conformance.plan.adapt import Contradiction, Meaningless
from handoff_conformance.plan.model import Plan
from handoff_conformance.plan.terms import Terms
from handoff_conformance.protocol.model import PROTOCOL, Failure, Hello
from handoff_conformance.runner.performance import perform
from handoff_conformance.runner.settings import Settings
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.recording import Recording
from handoff_conformance.standin.server import StandIn

# A short --timeout is meant for cases, and should not cut off an SDK's imports.
MIN_START_SECONDS = 20.0
MAX_FAILED_STARTS = 3
SHOWN_LOG_LINES = 15


@dataclass
class Played:
    plan: Plan  # as it was adapted to the build
    recording: Recording
    skipped: str | None = None  # why the case has no meaning for this build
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
        terms: Terms,
        model: str | None = None,
        on_late: Callable[[], None] | None = None,
    ) -> Played:
        """Play a plan once. `on_late` is called if the SDK turns out to go on calling after a run that it finished."""
        playback = Playback(plan, terms.provider, model, terms.shape)
        played = Played(plan, playback.recording)
        stage = self._stand_in.open(playback, self._abort)
        driver_is_fit = False
        try:
            driver = await self._warm_driver()
            driver.output.reset()
            async with asyncio.timeout(self._timeout):
                await perform(driver, stage, playback, terms)
        except Meaningless as why:
            played.skipped = str(why)
        except Contradiction as contradiction:
            played.fault, driver_is_fit = f"the driver contradicts itself: {contradiction}", True
        except TimeoutError:
            played.fault = f"the driver did not finish the case within {self._timeout:g} s"
        except DriverFault as fault:
            played.fault, driver_is_fit = str(fault), isinstance(fault, BrokenInstall)
        played.plan, played.logs = playback.plan, self._driver.output.logs if self._driver else []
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
