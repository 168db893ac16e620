"""The driver's part in one run of a case: building its team, and taking, resuming and cancelling its turns."""

import asyncio
import math
from collections.abc import Iterator
from itertools import groupby
from tempfile import TemporaryDirectory

from msgspec import convert
from msgspec.structs import replace

from handoff_conformance.cases.model import JsonObject
from handoff_conformance.driver.output import DriverFault
from handoff_conformance.driver.process import Driver
from handoff_conformance.plan.adapt import adapt
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.model import SHORT_CHAIN, Turn
from handoff_conformance.protocol.model import Built, Failure, Outcome, outcome_of
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.server import CaseEndpoint

# The stand-in holds back a reply or a tool's result while a turn is cancelled. An SDK may wait for that answer, so it
# is sent once the driver has answered `cancel`, the turn has ended and the driver is idle. These bound the first two.
CANCEL_ANSWER_SECONDS = 5.0
CANCELLED_RUN_SECONDS = 0.3
# A cancelled turn counts as hung if it has not ended this long after that answer was sent.
HUNG_SECONDS = 15.0
# Pauses that a turn may make beyond one for each call that needs approval.
SPARE_PAUSES = 3
# The step limit, in model calls, for cases with long runs. Other cases set none, so that an endless cycle still meets
# the SDK's default limit.
STEP_LIMIT = 90


class TurnRunner:
    def __init__(
        self, drivers: Iterator[Driver], endpoint: CaseEndpoint, playback: Playback, config: RunConfig, timeout: float
    ) -> None:
        self._has_time_limit = math.isfinite(timeout)  # not under a debugger
        self._drivers = drivers  # each restart takes the next one
        self._driver = next(drivers)  # holds the team that is being played
        self._endpoint = endpoint
        self._playback = playback
        self._recording = playback.recording
        self._config = config
        self._options: JsonObject = {"stream": True} if config.stream else {}  # of each `run` and `resume`
        plan = playback.plan
        passes_default_limit = plan.longest_chain > SHORT_CHAIN and not plan.is_endless
        if "long-runs" in plan.features or (passes_default_limit and config.has("long-runs")):
            self._options["step_limit"] = STEP_LIMIT

    async def run(self) -> None:
        playback, recording = self._playback, self._recording
        if playback.plan.structure:
            answer = await self._build()
        else:
            answer = await self._driver.call("neutralize", {"messages": playback.plan.rewrite_input})
        if isinstance(answer, Failure):
            recording.refusal = answer
        elif not playback.plan.structure:
            recording.messages = answer["messages"]
        else:
            recording.built = convert(answer, Built)
            playback.plan = adapt(playback.plan, self._config, recording.built)
            await (self._take_stored_turns() if "stored-history" in playback.plan.features else self._take_turns())

    async def _build(self) -> JsonObject | Failure:
        return await self._driver.call("build", {"team": self._endpoint.wire(self._playback)})

    async def _restart(self) -> Built | Failure:
        """Build the team anew in the other process."""
        self._driver = next(self._drivers)
        answer = await self._build()
        return replace(answer, kind="failed") if isinstance(answer, Failure) else convert(answer, Built)

    async def _take_stored_turns(self) -> None:
        with TemporaryDirectory(prefix="handoff-store-", ignore_cleanup_errors=True) as folder:
            self._options["store"] = folder
            await self._take_turns()

    def _state_before(self, turn: Turn) -> str | None:
        """The saved state of the conversation's last finished turn. A turn that fails gives no state."""
        return self._recording.outcomes[turn.last_finished.index].state if turn.last_finished else None

    def _options_of(self, turn: Turn) -> JsonObject:
        return self._options | ({"context": turn.context} if self._config.has("context") else {})

    async def _restore(self, turn: Turn) -> bool:
        """Prepare the other process for a turn. False if the script cannot go on there, which the judge reports."""
        if self._state_before(turn) is None:
            return False
        if isinstance(rebuilt := await self._restart(), Failure):
            self._recording.outcomes[turn.index] = Outcome(failure=rebuilt)
            return False
        self._recording.rebuilt = rebuilt
        return rebuilt.calls == self._recording.built.calls

    async def _take_turns(self) -> None:
        recording = self._recording
        for _, batch in groupby(self._playback.plan.turns, key=lambda turn: turn.batch):
            turns = list(batch)
            if turns[0].is_restored and not await self._restore(turns[0]):
                return
            self._playback.begin([turn.index for turn in turns])
            outcomes = await asyncio.gather(*map(self._take_turn, turns))
            if any(outcome.failure for outcome in outcomes) or not self._playback.queue.is_empty:
                await self._playback.queue.drain()  # a turn that fails may leave its other calls running
            for turn, outcome in zip(turns, outcomes, strict=True):
                if outcome.failure and outcome.failure.kind != "failed" and not recording.exchanges:
                    recording.refusal = outcome.failure  # from an SDK that builds at the first run
                    return
                recording.outcomes[turn.index] = outcome
            # If a turn left the script, the later turns would only repeat its faults, so they are not played.
            if not all(map(self._went_by_script, turns)):
                return

    def _went_by_script(self, turn: Turn) -> bool:
        """Whether the turn ended as its script says.

        A turn that is meant to fail may fail early, as when a tool raises.
        """
        failed = bool(self._recording.outcomes[turn.index].failure)
        if turn.ending == "open":
            return self._playback.finished(turn.index)
        return failed if turn.ending != "output" else not failed and self._playback.finished(turn.index)

    async def _take_turn(self, turn: Turn) -> Outcome:
        if turn.ending != "cancelled":
            return await self._run_to_end(turn)
        point = self._playback.cancel_points[turn.index]
        running, reached = asyncio.create_task(self._run_to_end(turn)), asyncio.create_task(point.reached.wait())
        try:
            await asyncio.wait([running, reached], return_when=asyncio.FIRST_COMPLETED)
            if not running.done():
                await self._cancel(turn, running)
            if running.done():
                return running.result()
            self._recording.hung.add(turn.index)
            return Outcome()
        finally:
            point.released.set()
            running.cancel()
            reached.cancel()

    async def _cancel(self, turn: Turn, running: asyncio.Task[Outcome]) -> None:
        cancelling = asyncio.create_task(self._driver.call("cancel", {"conversation": turn.conversation}))
        try:
            await asyncio.wait([cancelling], timeout=CANCEL_ANSWER_SECONDS)
            await asyncio.wait([running], timeout=CANCELLED_RUN_SECONDS)
            self._recording.cancelled.add(turn.index)
            await self._playback.queue.pace.until_idle()  # the SDK's other threads may not have seen the cancel yet
            self._playback.cancel_points[turn.index].released.set()
            await asyncio.wait([running], timeout=HUNG_SECONDS if self._has_time_limit else None)
            if cancelling.done() and isinstance(failure := cancelling.result(), Failure):
                raise DriverFault(f"the driver's cancel failed: {failure.message}")
        finally:
            cancelling.cancel()

    async def _run_to_end(self, turn: Turn) -> Outcome:
        state = {"state": self._state_before(turn)} if turn.is_restored else {}
        params: JsonObject = turn.params | state | self._options_of(turn)
        if "history" in params:
            params["history"] = list(map(self._playback.ids.in_history, params["history"]))
        outcome = await self._outcome("run", params)
        for _ in range(sum(len(step.gated_calls) for step in turn.steps) + SPARE_PAUSES):
            if not outcome.paused:
                break
            resumed = await self._resume(turn, outcome)
            outcome = replace(
                resumed,
                events=[*outcome.events, *resumed.events],
                raw_events=[*outcome.raw_events, *resumed.raw_events],
                streamed=outcome.streamed + (resumed.streamed or "") if outcome.streamed else resumed.streamed,
                observations=[*outcome.observations, *resumed.observations],
            )
        if outcome.paused:
            return Outcome(failure=Failure(kind="failed", message="it pauses again after every resume"))
        return outcome

    async def _resume(self, turn: Turn, paused: Outcome) -> Outcome:
        await self._playback.queue.drain()  # calls beside the paused one may still be running
        has_state = paused.state is not None
        if turn.given.restart and has_state and isinstance(rebuilt := await self._restart(), Failure):
            return Outcome(failure=rebuilt)
        decisions = [
            {"id": call.id, "approved": self._playback.decide(turn.index, call, has_state)}
            for call in self._playback.to_decide(turn.index, paused.paused)
        ]
        params = {"conversation": turn.conversation, "decisions": decisions, **self._options_of(turn)}
        return await self._outcome("resume", params | ({"state": paused.state} if has_state else {}))

    async def _outcome(self, method: str, params: JsonObject) -> Outcome:
        """Call the driver, and put the script's call ids in place of this run's.

        `paused` and `state` keep their ids, since they go back to the driver.
        """
        answer, ids = await self._driver.call(method, params), self._playback.ids
        if isinstance(answer, Failure):
            failure = Failure(kind=answer.kind, message=ids.scripted(answer.message))
            return Outcome(failure=failure, observations=ids.scripted(answer.observations))
        return outcome_of(answer | ids.scripted({key: answer[key] for key in answer.keys() - {"paused", "state"}}))
