"""A whole check of the reference, and the command's start-up."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmark.cost import Row, cost_of
from handoff_conformance.cases.files import case_files

# Starting a driver for every case would take a quarter of an hour, so that side is a sample, scaled up.
SAMPLE_EVERY = 10


def measure(_: Path) -> Iterator[Row]:
    one, two = cost_of("check", "--jobs", 1), cost_of("check", "--jobs", 2)
    total = two.runner + two.drivers
    yield Row(
        "The runner's share of a check's CPU time",
        "≤ 15%",
        f"{two.runner / total:.1%}",
        f"{two.runner:.1f} s of {total:.1f} s",
    )
    yield Row("Two jobs against one", "≥ 1.6x", f"{one.wall / two.wall:.2f}x", f"{two.wall:.1f} s, {one.wall:.1f} s")
    cases = list(case_files(None))
    sample = [cost_of("check", "--case", case) for case in cases[::SAMPLE_EVERY]]
    cold = len(cases) * statistics.mean(cost.wall - cost.imports for cost in sample)
    for name, warm in (("A check", two), ("A check on one job", one)):
        measure = f"{name} against one driver process for each case"
        yield Row(measure, "≥ 20x", f"{cold / warm.wall:.1f}x", f"{warm.wall:.1f} s, {cold:.0f} s")


def start_up(_: Path) -> Iterator[Row]:
    commands = [str(Path(sys.executable).with_name("handoff-conformance")), "--help"], [sys.executable, "-c", "pass"]
    rounds = [list(map(_wall, commands)) for _ in range(40)]
    helped, bare = map(statistics.median, zip(*rounds, strict=True))
    yield Row(
        "`--help` against `python -c pass`",
        "≤ 6x",
        f"{helped / bare:.1f}x",
        f"{helped * 1e3:.0f} ms, {bare * 1e3:.0f} ms",
    )


def _wall(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started
