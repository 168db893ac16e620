"""Playing one plan after another on a warm driver. `--jobs` sets how many of these run at once."""

import asyncio
import time
from typing import Self

from handoff_conformance.driver.output import BrokenInstall, DriverFault
from handoff_conformance.plan.adapt import Contradiction, Meaningless
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.model import Plan
from handoff_conformance.protocol.model import Hello
from handoff_conformance.runner.activity import activity
from handoff_conformance.runner.played import SHOWN_LOG_LINES, Played
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.turns import TurnRunner
from handoff_conformance.runner.warm_driver import WarmDriver
from handoff_conformance.standin.ordering import DriverPace
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.server import StandIn

# How long after a cancel the SDK is kept alive, at the least, to show that its loop goes on.
LATE_CALL_SECONDS = 2.0


class CaseRunner:
    def __init__(self, settings: Settings, stand_in: StandIn) -> None:
        self._launch = settings.launch
        self._stand_in = stand_in
        self._timeout = settings.timeout
        self._late_calls_until = 0.0
        stray = stand_in.open(None, lambda _: self._abort("a model client did not use its agent's base_url"))
        # The second is started only for a turn that must be resumed in another process.
        self._drivers = [WarmDriver(self._launch, stray.url, self._timeout) for _ in range(2)]
        self._pace = DriverPace(lambda: activity([each for driver in self._drivers for each in driver.processes]))

    @property
    def hello(self) -> Hello:
        return self._drivers[0].hello

    async def __aenter__(self) -> Self:
        try:
            await self._drivers[0].start()
        except BaseException as error:
            logs = self._drivers[0].logs[-SHOWN_LOG_LINES:]
            await self._stop(gently=False)
            if isinstance(error, DriverFault):
                raise self._launch.would_not_start(error, logs) from None
            raise
        return self

    async def __aexit__(self, error_type: object, *_: object) -> None:
        try:
            if not error_type:
                await self.wait_for_late_calls()
        finally:
            await self._stop(gently=not error_type)

    async def wait_for_late_calls(self) -> None:
        """Returns at once unless a turn was cancelled recently."""
        await asyncio.sleep(max(self._late_calls_until - time.monotonic(), 0))

    async def play(self, plan: Plan, config: RunConfig, model: str | None = None) -> Played:
        """If a malformed call runs its evident target, the SDK is judged on the plan in which that call is accepted."""
        played = await self._play(plan, config, model)
        if plan.if_accepted and _accepts_malformed_call(played):
            return await self._play(plan.if_accepted, config, model)
        return played

    async def _play(self, plan: Plan, config: RunConfig, model: str | None) -> Played:
        """If a turn is cancelled, the endpoint stays open and the recording takes any late call."""
        playback = Playback(plan, config.provider, model, config.shape, config.reversed, self._pace, config.disputed)
        played = Played(plan, playback.recording)
        endpoint = self._stand_in.open(playback, self._abort)
        drivers = self._drivers if any(turn.given.restart for turn in plan.turns) else self._drivers[:1]
        driver_is_fit = False
        try:
            processes = [await driver.ready() for driver in drivers]
            async with asyncio.timeout(self._timeout):
                await TurnRunner(processes, endpoint, playback, config, self._timeout).run()
        except Meaningless as why:
            played.skipped = str(why)
        except Contradiction as contradiction:
            played.fault, driver_is_fit = f"the driver contradicts itself: {contradiction}", True
        except TimeoutError:
            played.fault = f"the driver did not finish the case within {self._timeout:g} s"
        except DriverFault as fault:
            played.fault, driver_is_fit = str(fault), isinstance(fault, BrokenInstall)
        played.plan, played.logs = playback.plan, [line for driver in drivers for line in driver.logs]
        # A turn that fails may leave requests in flight, and they are nobody's fault.
        was_cut_short = bool(played.fault or played.recording.hung)
        finished = not was_cut_short and all(not outcome.failure for outcome in played.recording.outcomes.values())
        endpoint.on_error = lambda _: self._called_when_closed(played) if finished else None
        if played.recording.cancelled and not was_cut_short:
            self._late_calls_until = time.monotonic() + LATE_CALL_SECONDS
        else:
            endpoint.playback = None
        if was_cut_short and not driver_is_fit:
            await self._stop(gently=False)
        return played

    def _abort(self, why: str) -> None:
        for driver in self._drivers:
            driver.abort(why)

    def _called_when_closed(self, played: Played) -> None:
        played.called_when_closed = True
        for driver in self._drivers:
            driver.needs_restart = True  # before the next case, so that the one under way is not disturbed

    async def _stop(self, gently: bool) -> None:
        await asyncio.gather(*(driver.stop(gently) for driver in self._drivers))


def _accepts_malformed_call(played: Played) -> bool:
    """Whether the call's target was asked for a reply before the caller had made the call again."""
    for position, step in enumerate(replies := list(played.recording.replies), 1):
        for call in (action for action in step.actions if action.malformed):
            retried = replies.index(step.next) if step.next in replies else len(replies)
            return any(
                played.plan.roles[each.agent].member == call.target and not each.step
                for each in played.recording.exchanges
                if position <= each.replies_before <= retried
            )
    return False
