"""Whether a driver's processes are at work or waiting, as the operating system reports it."""

import os
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress

import psutil

_RUNNING = re.compile(rb"\nState:\s+[RD]")
_SWITCHES = re.compile(rb"ctxt_switches:\s+(\d+)")


def process_tree(pid: int) -> list[psutil.Process]:
    """With its descendants, since a command such as `npx` or `uv run` starts the driver as a child."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def activity(processes: Sequence[psutil.Process]) -> Hashable | None:
    """None while any thread is running or waits for a core. Otherwise a value that changes whenever one has run."""
    counters: list[Hashable] = []
    for process in processes:
        with suppress(OSError, psutil.Error):  # a process or a thread has ended
            if not psutil.LINUX:  # elsewhere the state of a thread is not reported, and CPU time is exact
                counters.append(process.cpu_times())
                continue
            for status in _thread_statuses(process.pid):
                if _RUNNING.search(status):
                    return None
                counters += _SWITCHES.findall(status)
    return tuple(counters)


def _thread_statuses(pid: int) -> Iterator[bytes]:
    """Without pathlib and buffering, which would add half to the time: an SDK may keep a hundred idle threads."""
    for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
        with open(f"/proc/{pid}/task/{thread}/status", "rb", buffering=0) as file:  # noqa: PTH123
            yield file.read()
