"""Variants of the miniature SDK whose behaviour depends on timing. As a driver: `python timed.py CLASS`."""

import asyncio
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from faults.driver import serve  # isort: skip
from faults.interruptible import Interruptible


class PretendsToCancel(Interruptible):
    """The turn raises at once. Its loop goes on, and takes each further step a while later."""

    exact = ()

    async def replay(self, journal):
        self.journal.set(journal)
        journal.loop = asyncio.ensure_future(super(Interruptible, self).run(journal.turn))
        journal.caller = self.running[journal.turn["conversation"]] = asyncio.shield(journal.loop)
        return await journal.caller

    async def dawdle(self):
        await asyncio.sleep(0.4 * self.journal.get().caller.cancelled())

    async def ask(self, *args):
        await self.dawdle()
        return await super().ask(*args)

    async def use_tool(self, *args):
        await self.dawdle()
        return await super().use_tool(*args)


class PretendsUntilTheNextTurn(PretendsToCancel):
    """The cancelled loop takes its next step just before the following turn's first."""

    def __init__(self, team):
        super().__init__(team)
        self.next_turn, self.cancelled_loop = asyncio.Event(), None

    async def dawdle(self):
        journal = self.journal.get()
        if journal.caller.cancelled():
            self.cancelled_loop = journal.loop
            await self.next_turn.wait()
        elif self.cancelled_loop:
            self.next_turn.set()
            await asyncio.wait([self.cancelled_loop])


class CancelRaises(Interruptible):
    async def cancel(self, params):
        raise KeyError("no such run")


if __name__ == "__main__":
    serve(name := sys.argv.pop(1), globals()[name])
