"""One finding takes at most a quarter of the budget, on a clock that only plays advance."""

import asyncio
import gc

import pytest

from faults.variants import command
from handoff_conformance.explore import deadline
from handoff_conformance.explore import search as search_module
from handoff_conformance.explore.search import Broken, Search
from handoff_conformance.explore.worker import Worker
from handoff_conformance.runner.settings import Settings
from handoff_conformance.standin.recording import Recording

BUDGET = 10_000


@pytest.mark.parametrize(("seconds_a_play", "shows"), [(1, "always"), (500, None)])
def test_a_slow_finding_is_kept_and_leaves_the_rest_of_the_budget(monkeypatch, seconds_a_play, shows):
    now, spent = 0, []
    play, settle = Worker.play, Search._shrink_and_replay

    async def slow_play(*arguments):
        nonlocal now
        now += seconds_a_play
        return await play(*arguments)

    async def timed_settle(*arguments):
        started = now
        await settle(*arguments)
        spent.append(now - started)

    monkeypatch.setattr(deadline, "monotonic", lambda: now)
    monkeypatch.setattr(Worker, "play", slow_play)
    monkeypatch.setattr(Search, "_shrink_and_replay", timed_settle)
    search = Search([Settings(command("source-runs-again"), 600)], seed=1)
    asyncio.run(search.run(10, BUDGET, lambda *_: None))
    assert search.played == 10
    assert search.found[Broken("handoff.source-stops")].shows == shows
    assert 0 < max(spent) <= BUDGET / 4


def test_a_search_keeps_no_recording_of_a_case_that_is_over(monkeypatch):
    monkeypatch.setattr(search_module, "LATE_CALL_SECONDS", 0)
    kept = []

    def count_recordings(played, _):
        if played == 60:
            gc.collect()
            kept.append(sum(isinstance(each, Recording) for each in gc.get_objects()) - before)

    gc.collect()
    before = sum(isinstance(each, Recording) for each in gc.get_objects())
    asyncio.run(Search([Settings(command(), 600)], seed=1).run(60, None, count_recordings))
    assert kept[0] <= 15  # the last ten plays are kept, since one of them may yet end the driver's process
