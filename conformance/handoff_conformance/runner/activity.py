"""Whether a driver's processes are at work or waiting, as the operating system reports it."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_RUNNING = re.compile(rb"^State:\s+[RD]", re.MULTILINE)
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
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                status = (thread / "status").read_bytes()
                if _RUNNING.search(status):
                    return None
                counters += _SWITCHES.findall(status)
    return tuple(counters)
