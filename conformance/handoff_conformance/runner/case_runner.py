"""Playing one plan after another on a warm driver. `--jobs` sets how many of these run at once."""

import asyncio
import dataclasses
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import chain, cycle
from typing import NamedTuple, Self

from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.driver.output import BrokenInstall, DriverEnded, DriverFault
from handoff_conformance.plan.adapt import Contradiction, Meaningless
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.control import plainly_named
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.model import Plan
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.kinds import PROCESS_ENDS
from handoff_conformance.runner.activity import Watch
from handoff_conformance.runner.played import SHOWN_LOG_LINES, Played
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.surroundings import surroundings
from handoff_conformance.runner.turns import TurnRunner
from handoff_conformance.runner.warm_driver import WarmDriver
from handoff_conformance.standin.ordering import DriverPace
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.server import HTTP2_ADVICE, StandIn

# After a cancel, the driver is kept alive for at least this long, so that any call that the SDK still makes is seen.
LATE_CALL_SECONDS = 2.0
# If the driver's process ends within this time after a case, that case may be blamed.
LATE_END_SECONDS = 1.0
# How long an idle driver is watched after a job's last case. Every job pays for this wait.
LAST_CASE_SECONDS = 0.1
_MAX_SUSPECTS = 10


class _Recent(NamedTuple):
    """A finished play that may still be blamed if the driver's process ends soon."""

    played: Played
    again: Callable[[], Awaitable[Played]]
    case: str
    finished: float


class CaseRunner:
    def __init__(self, settings: Settings, stand_in: StandIn) -> None:
        self._launch = settings.launch
        self._stand_in = stand_in
        self._timeout = settings.timeout
        self._surroundings = surroundings(self._launch, stand_in.port)
        self._late_calls_until = 0.0
        self._stray = stand_in.open(None, lambda _: self._abort("a model client did not use its agent's base_url"))
        # The second driver is started only for a turn that must be resumed in another process. A third one is the
        # previous release, which then plays the case up to that point.
        launches = self._launch, self._launch, self._launch.previous
        self._drivers = [WarmDriver(launch, self._stray.url, self._timeout) for launch in launches if launch]
        self._pace = DriverPace(lambda: Watch([each for driver in self._drivers for each in driver.processes]))
        self._recent: deque[_Recent] = deque(maxlen=_MAX_SUSPECTS)
        entries = settings.baseline.contents.entries if settings.baseline else ()
        # After these cases the runner waits for the process to end, so that the next case is not disturbed.
        self._ending_cases = {case for entry in entries if PROCESS_ENDS in entry.kinds for case in entry.cases}

    @property
    def hello(self) -> Hello:
        return self._drivers[0].hello

    @property
    def process(self) -> str:
        return self._drivers[0].process

    async def __aenter__(self) -> Self:
        for driver in (self._drivers[0], *self._drivers[2:]):
            try:
                await driver.start()
            except BaseException as error:
                logs = driver.logs[-SHOWN_LOG_LINES:]
                await self._stop(gently=False)
                if isinstance(error, DriverFault):
                    raise driver.launch.would_not_start(error, logs) from None
                raise
        return self

    async def __aexit__(self, error_type: object, *_: object) -> None:
        await self._stop(gently=not error_type)

    def restart(self) -> None:
        """Have the next case played in a new process."""
        for driver in self._drivers:
            driver.needs_restart = True

    async def settle(self) -> None:
        """Wait for late effects of the plays so far: calls after a cancel, or the end of the driver's process."""
        await asyncio.sleep(max(self._late_calls_until - time.monotonic(), 0))
        if self._recent:
            await self._charge_ending(max(self._recent[-1].finished + LAST_CASE_SECONDS - time.monotonic(), 1e-3))

    async def play(self, case: Case, config: RunConfig, model: str | None = None) -> Played:
        """Play a case once.

        An SDK may accept a malformed call and run its evident target. The case is then played again, with a plan that
        expects this.
        """
        played = await self._watched(case.id, case.plan, config, model)
        if case.plan.if_accepted and _accepts_malformed_call(played):
            played = await self._watched(case.id, case.plan.if_accepted, config, model)
        if played.plan.may_refuse and played.recording.refusal:
            # If the SDK refuses the team under plain names too, the names were not the reason.
            retry = await self._watched(case.id, plainly_named(played.plan), config, model)
            played.plan = dataclasses.replace(played.plan, may_refuse=not retry.recording.refusal)
            played.fault, played.ending = retry.fault, retry.ending
        return played

    async def _watched(self, case: str, plan: Plan, config: RunConfig, model: str | None) -> Played:
        """Play once. If the process ends, find the case that is to blame, which may be an earlier one."""
        again = partial(self._play, case, plan, config, model)
        await self._charge_ending(0)
        if self._drivers[0].needs_restart:
            await self.settle()
            self._recent.clear()
        played = await again()
        if played.ending and (suspects := self._suspects()):
            interrupted, played = played, await again()
            is_to_blame = bool(played.ending)
            await self._watch(played, LATE_END_SECONDS)
            if not (is_to_blame or await self._charge_any(suspects) or played.ending):
                played = interrupted
        elif case in self._ending_cases:
            await self._watch(played, LATE_END_SECONDS)
        if played.ending:
            self._ending_cases.add(case)
        elif not played.fault:
            self._recent.append(_Recent(played, again, case, time.monotonic()))
        return played

    async def _charge_ending(self, seconds: float) -> None:
        """If the process has ended since the last case, or ends within `seconds`, blame the case that did it."""
        if self._recent and await self._watch((last := self._recent[-1]).played, seconds):
            ending, last.played.ending = last.played.ending, None
            if len(suspects := self._suspects()) <= 1 or not await self._charge_any(suspects):
                last.played.ending = ending
                self._ending_cases.add(last.case)

    def _suspects(self) -> list[_Recent]:
        recent = [each for each in self._recent if time.monotonic() - each.finished < LATE_END_SECONDS]
        self._recent.clear()
        return recent

    async def _charge_any(self, suspects: list[_Recent]) -> bool:
        """Play each suspect again, and blame those after which the process ends again.

        Return whether any was blamed.
        """
        for suspect in suspects:
            replay = await suspect.again()
            took = suspects[-1].finished - suspect.finished + LAST_CASE_SECONDS
            if await self._watch(replay, LATE_END_SECONDS if suspect.case in self._ending_cases else 2 * took):
                suspect.played.ending, suspect.played.logs = replay.ending, replay.logs
                self._ending_cases.add(suspect.case)
        return any(suspect.played.ending for suspect in suspects)

    async def _watch(self, played: Played, seconds: float) -> bool:
        """Whether the driver's process ended during this play, or ends within `seconds`.

        If so, `played` records that.
        """
        if seconds and not played.ending:
            await self._pace.until_idle()
        for driver in () if played.ending else self._drivers:
            if ending := await driver.ending(seconds if driver is self._drivers[0] else 0):
                played.ending, played.logs = f"{ending}, just after the case", driver.logs
                await self._stop(gently=False)
        return bool(played.ending)

    async def _play(self, case: str, plan: Plan, config: RunConfig, model: str | None) -> Played:
        """Play a plan once. After a cancelled turn the endpoint stays open, so that any late call is recorded."""
        playback = Playback(plan, config.provider, model, config.shape, config.reversed, self._pace, config.disputed)
        endpoint = self._stand_in.open(playback, self._abort)
        played = Played(plan, playback.recording, endpoint)
        drivers = self._drivers if plan.restarts else self._drivers[:1]
        driver_is_fit = False
        try:
            processes = [await driver.ready() for driver in drivers]
            for previous in drivers[2:]:
                if reason := RunConfig(previous.hello, config.provider).skip_reason(plan):
                    raise DriverFault(f"the previous driver cannot play this case: {reason}")
            played.after_other_cases = bool(drivers[0].cases - {case})
            drivers[0].cases.add(case)
            async with asyncio.timeout(self._timeout):
                in_turn = chain(processes[2:], cycle(processes[:2]))
                await TurnRunner(in_turn, endpoint, playback, config, self._timeout).run()
        except Meaningless as why:
            played.skipped = str(why)
        except Contradiction as contradiction:
            played.fault, driver_is_fit = f"the driver contradicts itself: {contradiction}", True
        except TimeoutError:
            played.fault = f"the driver did not finish the case within {self._timeout:g} s"
        except DriverEnded as ending:
            played.ending = str(ending)
        except DriverFault as fault:
            played.fault, driver_is_fit = str(fault), isinstance(fault, BrokenInstall)
        if self._stand_in.met_http2.is_set():  # the failed turn must not be taken for a fault of the SDK
            raise UserError(HTTP2_ADVICE)
        played.plan, played.logs = playback.plan, [line for driver in drivers for line in driver.logs]
        played.surroundings = replace(
            self._surroundings,
            process=self.process,
            started=math.floor(min(driver.started for driver in drivers)),
            ended=math.ceil(time.time()),
        )
        # A turn that fails may leave requests in flight, and they are nobody's fault.
        was_cut_short = bool(played.fault or played.ending or played.recording.hung)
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
        played.fault = "the SDK went on calling the stand-in after the case was over"
        self.restart()  # the restart waits for the next case, so that the present one is not disturbed

    async def _stop(self, gently: bool) -> None:
        await asyncio.gather(*(driver.stop(gently) for driver in self._drivers))


def _accepts_malformed_call(played: Played) -> bool:
    """Whether the call's target was asked for a reply before the caller had made the call again.

    A worker whose provider refuses the malformed task has not run, so its lead can still try again.
    """
    for position, step in enumerate(replies := list(played.recording.replies), 1):
        for call in (action for action in step.actions if action.malformed):
            retried = replies.index(step.next) if step.next in replies else len(replies)
            return any(
                played.plan.roles[each.agent].member == call.target and not each.step
                for each in played.recording.exchanges
                if position <= each.replies_before <= retried
                and not (each.refusal and call.target in step.role.workers)
            )
    return False
