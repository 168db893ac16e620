"""One driver process: requests to it, and killing it and its descendants before the runner exits."""

import asyncio
import json
import os
import signal
import sys
import uuid
from contextlib import suppress
from itertools import count
from typing import Any, Self, cast

import psutil

from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.schemas import validate
from handoff_conformance.driver.launch import Launch
from handoff_conformance.driver.output import STDERR, STDOUT, BrokenInstall, CannotRun, DriverEnded, DriverFault, Output
from handoff_conformance.protocol.errors import bounded
from handoff_conformance.protocol.model import Failure

# The driver's descendants inherit this variable. It finds those that have left the process group, so that they can be
# killed too.
_MARKER = "HANDOFF_CONFORMANCE_DRIVER"
_LAST_OUTPUT_SECONDS = 3.0
_QUIT_SECONDS = 2.0


def require_posix() -> None:
    """Refuse to run on Windows, which lacks the signal handlers and process groups that stop a driver."""
    if sys.platform == "win32":
        raise UserError(
            "cases cannot be played on Windows itself; run this command in WSL: https://learn.microsoft.com/windows/wsl"
        )


class Driver(asyncio.SubprocessProtocol):
    def __init__(self, launch: Launch) -> None:
        self.output = Output(launch.secrets, echo=launch.debug)
        self.fault: DriverFault | None = None
        self._marker = uuid.uuid4().hex
        self._ids = count(1)
        self._pending: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._exited, self._aborted = asyncio.Event(), asyncio.Event()
        self._open_pipes = {STDOUT} if launch.debug else {STDOUT, STDERR}

    @classmethod
    async def start(cls, launch: Launch, stray_url: str) -> Self:
        driver = cls(launch)
        words, environment = launch.words(), launch.environment(stray_url)
        try:
            await asyncio.get_running_loop().subprocess_exec(
                lambda: driver,
                *words,
                stderr=None if launch.debug else asyncio.subprocess.PIPE,
                env=environment | {_MARKER: driver._marker},
                start_new_session=True,
            )
        except OSError as error:
            raise CannotRun(f"cannot run {words[0]}: {error.strerror}") from None
        return driver

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    async def call(self, method: str, params: dict[str, Any]) -> dict[str, Any] | Failure:
        if self.fault:
            raise self.fault
        number = next(self._ids)
        pending = self._pending[number] = asyncio.get_running_loop().create_future()
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        self._stdin.write(json.dumps(request).encode() + b"\n")
        response = await pending
        if self.fault and not response:
            raise type(self.fault)(f"{self.fault}, during {method}")
        if "error" in response:
            return _failure(response["error"], self.output.masked(response["error"]["message"]), method)
        try:
            validate(response["result"], "protocol", f"{method}_result")
        except DocumentError as error:
            cause = self.output.masked(str(error))
            raise DriverFault(f"the driver's result for {method} breaks the protocol: {cause}") from None
        return cast(dict[str, Any], response["result"])

    def abort(self, fault: DriverFault) -> None:
        """End every open request with this fault. The driver takes no further request."""
        self.fault = self.fault or fault
        self._aborted.set()
        for pending in self._pending.values():
            if not pending.done():
                pending.set_result({})

    async def ending(self, seconds: float) -> DriverEnded | None:
        """Wait up to this long for the process to end. Return how it ended, or None if it is still running."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._exited.wait()
        if self._exited.is_set():
            await self._aborted.wait()  # This is set once the process's last output has been read.
        return self.fault if isinstance(self.fault, DriverEnded) else None

    async def stop(self, gently: bool) -> None:
        try:
            if gently and not self.fault:
                self._stdin.close()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_QUIT_SECONDS):
                        await self._exited.wait()
        finally:
            self._kill()
            await self._exited.wait()
            self._transport.close()

    def _kill(self) -> None:
        if sys.platform != "win32":  # This test is for mypy. `require_posix` has already refused Windows.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_MARKER) == self._marker:
                    process.kill()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if self.fault:
            return
        try:
            for response in self.output.feed(fd, cast(bytes, data)):
                if response["id"] not in self._pending:
                    raise DriverFault(f"the driver answered id {response['id']}, which is not an open request")
                if not (pending := self._pending.pop(response["id"])).done():
                    pending.set_result(response)
        except DriverFault as fault:
            self.abort(fault)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open_pipes.discard(fd)
        if STDOUT not in self._open_pipes:
            self._abort_soon()

    def process_exited(self) -> None:
        self._exited.set()
        self._abort_soon()

    def _abort_soon(self) -> None:
        """Fail the open requests, since the driver has ended.

        While a pipe is still open, first wait for its last output.
        """
        is_finished = self._exited.is_set() and not self._open_pipes
        asyncio.get_running_loop().call_later(0 if is_finished else _LAST_OUTPUT_SECONDS, self._abort_as_ended)

    def _abort_as_ended(self) -> None:
        status = self._transport.get_returncode()
        closed = DriverFault("the driver closed its stdout")
        self.abort(closed if status is None else DriverEnded(f"the driver {_ended(status)}"))


def _failure(error: dict[str, Any], message: str, method: str) -> Failure:
    """Turn a JSON-RPC error into a `Failure`. Its `data` may be anything, and without a `kind` there it is "failed"."""
    data, message = given if isinstance(given := error.get("data"), dict) else {}, bounded(message)
    kind = data.get("kind", "failed")
    if kind == "broken":
        raise BrokenInstall(f"the driver is unable to {method}: {message}")
    return Failure(kind=kind, message=message, observations=data.get("observations", ()))


def _ended(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
