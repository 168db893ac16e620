"""How much of `explore --budget` one finding takes, where every play of it is slow."""

import asyncio
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmark.cost import Bench, Row
from handoff_conformance.explore.search import Counterexample, Search
from handoff_conformance.explore.worker import Worker
from handoff_conformance.runner.settings import Settings

BUDGET = 20.0
SEED = 1
# The tests' miniature SDK with no limit on cycles, taking 5 ms over a model call as a real SDK might.
_SLOW_AND_UNBOUNDED = f"""
import asyncio, sys
sys.path.insert(0, {str(Path(__file__).parents[2] / "tests")!r})
from faults import chat, driver
post = chat.post
async def slowly(*request):
    await asyncio.sleep(0.005)
    return await post(*request)
chat.post = slowly
driver.main("unbounded")
"""


class _TimedSearch(Search):
    longest = 0.0

    async def _shrink_and_replay(self, worker: Worker, found: Counterexample) -> None:
        started = time.perf_counter()
        try:
            await super()._shrink_and_replay(worker, found)
        finally:
            self.longest = max(self.longest, time.perf_counter() - started)


def measure(_: Bench) -> Iterator[Row]:
    search = _TimedSearch([Settings(shlex.join([sys.executable, "-S", "-c", _SLOW_AND_UNBOUNDED]), 30)], SEED)
    asyncio.run(search.run(10**6, BUDGET, lambda *_: None))
    if not search.longest:
        sys.exit("explore found nothing within its budget, so there is nothing to measure.")
    sides = f"{search.longest:.1f} s of {BUDGET:g} s; {search.played} cases played"
    yield Row("`explore --budget`: the share that one finding takes", "≤ 25%", f"{search.longest / BUDGET:.0%}", sides)
