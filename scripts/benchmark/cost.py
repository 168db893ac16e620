"""What one command costs the runner itself, apart from its drivers. Run as a program, this is the measured process."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from handoff_conformance.cli import main


class Bench(NamedTuple):
    folder: Path  # for whatever a measure writes
    driver: str | None  # None for the reference
    whole: bool  # no sampling of cases


class Row(NamedTuple):
    measure: str
    target: str
    figure: str
    sides: str


class Cost(NamedTuple):
    wall: float
    runner: float  # CPU seconds
    imports: float  # the part of those that is the same for any input
    drivers: float
    peak_memory: int
    status: int


def cost_of(*arguments: object, statuses: Collection[int] = (0,)) -> Cost:
    done = subprocess.run([sys.executable, __file__, *map(str, arguments)], capture_output=True, text=True)
    cost = Cost(*json.loads(done.stderr.splitlines()[-1]))
    if cost.status not in statuses:
        sys.exit(f"The measured command exited {cost.status}:\n{done.stdout[-2000:]}{done.stderr}")
    return cost


if __name__ == "__main__":
    started = time.perf_counter()
    import handoff_conformance.cli.check  # noqa: F401

    imports = time.process_time()
    status = main(sys.argv[1:])
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    drivers = children.ru_utime + children.ru_stime
    cost = Cost(time.perf_counter() - started, time.process_time(), imports, drivers, own.ru_maxrss, status)
    print(json.dumps(cost), file=sys.stderr)
