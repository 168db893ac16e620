"""The driver's part in one run of a case: building its team, and taking its turns."""

import asyncio
from itertools import groupby

from msgspec import convert

from handoff_conformance.driver.process import Driver
from handoff_conformance.plan.adapt import adapt
from handoff_conformance.plan.model import Turn
from handoff_conformance.plan.terms import Terms
from handoff_conformance.protocol.model import Built, Failure, outcome_of
from handoff_conformance.standin.playback import Playback
from handoff_conformance.standin.server import Stage


async def perform(driver: Driver, stage: Stage, playback: Playback, terms: Terms) -> None:
    recording = playback.recording
    if playback.plan.structure:
        answer = await driver.call("build", {"team": stage.wire(playback)})
    else:
        answer = await driver.call("neutralize", {"messages": playback.plan.messages})
    if isinstance(answer, Failure):
        recording.refusal = answer
    elif not playback.plan.structure:
        recording.messages = answer["messages"]
    else:
        recording.built = convert(answer, Built)
        playback.plan = adapt(playback.plan, terms, recording.built)
        await _take_turns(driver, playback, terms.stream)


async def _take_turns(driver: Driver, playback: Playback, stream: bool) -> None:
    recording, streaming = playback.recording, {"stream": True} if stream else {}
    for _, batch in groupby(playback.plan.turns, key=lambda turn: turn.batch):
        turns = list(batch)
        playback.begin([turn.index for turn in turns])
        answers = await asyncio.gather(*(driver.call("run", turn.params | streaming) for turn in turns))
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
