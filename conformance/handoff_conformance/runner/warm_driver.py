"""One driver process that is kept warm, and restarted whenever a case leaves it unfit for the next."""

import asyncio
import time
import uuid

import psutil

from handoff_conformance.driver.launch import Launch
from handoff_conformance.driver.output import DriverEnded, DriverFault
from handoff_conformance.driver.process import Driver
from handoff_conformance.protocol.model import PROTOCOL, Failure, Hello, hello_of
from handoff_conformance.runner.activity import process_tree

# A short --timeout is meant for cases, and should not cut off an SDK's imports.
MIN_START_SECONDS = 20.0
MAX_FAILED_STARTS = 3


class WarmDriver:
    hello: Hello

    def __init__(self, launch: Launch, stray_url: str, timeout: float) -> None:
        self.needs_restart = False
        self.cases: set[str] = set()  # the cases that the current process has played
        self.process = ""  # names the current process
        self.started = 0.0
        self.launch = launch
        self._stray_url = stray_url
        self._start_timeout = max(timeout, MIN_START_SECONDS)
        self._driver: Driver | None = None
        self._failed_starts = 0
        self.processes: list[psutil.Process] = []

    @property
    def logs(self) -> list[str]:
        return self._driver.output.logs if self._driver else []

    async def ready(self) -> Driver:
        """The running driver. It is restarted first if it has failed or a restart was asked for."""
        driver = self._driver
        if not driver or driver.fault or self.needs_restart:
            await self.stop(gently=False)
            if self._failed_starts >= MAX_FAILED_STARTS:
                raise DriverFault(f"the driver failed to restart {MAX_FAILED_STARTS} times in a row")
            self._failed_starts += 1
            driver = await self.start()
            self._failed_starts = 0
        driver.output.reset()
        return driver

    async def start(self) -> Driver:
        self.needs_restart, self.cases = False, set()
        self.process, self.started = uuid.uuid4().hex[:8], time.time()
        self._driver = driver = await Driver.start(self.launch, self._stray_url)
        try:
            async with asyncio.timeout(self._start_timeout):
                hello = await driver.call("hello", {"protocol": PROTOCOL})
        except DriverEnded as ended:  # no case is to blame for that
            raise DriverFault(str(ended)) from None
        except TimeoutError:
            raise DriverFault(f"the driver did not answer hello within {self._start_timeout:g} s") from None
        if isinstance(hello, Failure):
            raise DriverFault(f"hello failed: {hello.message}")
        self.hello = hello_of(hello)
        self.processes = process_tree(driver.pid)
        return driver

    async def ending(self, seconds: float) -> DriverEnded | None:
        return await self._driver.ending(seconds) if self._driver else None

    def abort(self, why: str) -> None:
        if self._driver:
            self._driver.abort(DriverFault(why))

    async def stop(self, gently: bool) -> None:
        driver, self._driver = self._driver, None
        self.processes = []
        if driver:
            await driver.stop(gently)
