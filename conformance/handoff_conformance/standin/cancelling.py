"""The moment at which a turn is cancelled: a reply or a tool's result is held until the cancel is done."""

import asyncio


class CancelPoint:
    def __init__(self) -> None:
        self.reached = asyncio.Event()
        self.released = asyncio.Event()

    async def hold(self) -> None:
        self.reached.set()
        await self.released.wait()
