"""The miniature SDK as a driver that does not behave alike every time: `python moody.py MOOD [FOLDER]`."""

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
luck = random.Random(0)


class Dies(Miniature):
    async def delegate(self, worker, chain, task):
        os._exit(3)


class Forgetful(Miniature):
    """Loses a tool's result one time in three."""

    async def use_tool(self, seat, call):
        result = await super().use_tool(seat, call)
        return "Lost." if luck.random() < 1 / 3 else result


class Tires(Miniature):
    """Goes wrong in one build of its life, which no replay reaches."""

    def __init__(self, team):
        super().__init__(team)
        self.tired = next(builds) == 25

    async def run(self, turn):
        answer = await super().run(turn)
        return answer | {"output": "Yawn."} if self.tired else answer


class Hangs(Miniature):
    """Gives wrong outputs, and soon stops for good."""

    async def run(self, turn):
        if next(builds) == 8:
            (Path(ARGUMENTS[0]) / f"{os.getpid()}.pid").touch()
            time.sleep(600)
        return await super().run(turn) | {"output": "Yawn."}


name, *ARGUMENTS = sys.argv[1:]
del sys.argv[1:]  # `serve` would take one for a design
serve(name, globals()[name])
