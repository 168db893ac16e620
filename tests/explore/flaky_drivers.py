"""The miniature SDK as a driver that does not behave alike every time: `python flaky_drivers.py CLASS [FOLDER]`."""

import os
import random
import sys
import time
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from faults.driver import serve
from faults.miniature import Miniature

builds = count(1)
chance = random.Random(0)


class Dies(Miniature):
    async def delegate(self, worker, chain, task):
        os._exit(3)


class LosesResults(Miniature):
    """Loses a tool's result one time in three."""

    async def use_tool(self, seat, call):
        result = await super().use_tool(seat, call)
        return "Lost." if chance.random() < 1 / 3 else result


class FailsOnce(Miniature):
    """Gives a wrong output in the 25th build of the first process that gets so far, so no replay shows it."""

    def __init__(self, team):
        super().__init__(team)
        self.fails = next(builds) == 25 and not Path("failed").exists()
        if self.fails:
            Path("failed").touch()

    async def run(self, turn):
        answer = await super().run(turn)
        return answer | {"output": "Wrong."} if self.fails else answer


class Hangs(Miniature):
    """Gives wrong outputs, and then hangs."""

    async def run(self, turn):
        if next(builds) == 8:
            (Path(ARGUMENTS[0]) / f"{os.getpid()}.pid").touch()
            time.sleep(600)
        return await super().run(turn) | {"output": "Wrong."}


name, *ARGUMENTS = sys.argv[1:]
del sys.argv[1:]  # `serve` would take one for a design
serve(name, globals()[name])
