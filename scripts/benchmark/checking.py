"""A whole check, and the command's start-up."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from benchmark.cost import Bench, Cost, Row, cost_of
from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.cases.files import case_files
from handoff_conformance.gate.decide import decide
from handoff_conformance.gate.options import Options
from handoff_conformance.gate.update import update
from handoff_conformance.plan.load import load_cases
from handoff_conformance.results.file import load
from handoff_conformance.results.model import Results

JOBS_SAMPLE = "1/5"
# Starting a driver for every case would take half an hour, so that side is a sample, scaled up.
COLD_SAMPLE_EVERY = 15
_BUSY_LOOP = [sys.executable, "-c", "for n in range(4_000_000): str({n: [n]})"]


def _check(bench: Bench, *options: object) -> Cost:
    if bench.driver:
        return cost_of("check", "--driver", bench.driver, *options, statuses=(0, 1))
    return cost_of("check", *options)


@cache
def _on_two_jobs(bench: Bench) -> Cost:
    return _check(bench, "--jobs", 2, "--json", bench.folder / "results.json")


def whole_check(bench: Bench) -> Iterator[Row]:
    cost, path = _on_two_jobs(bench), bench.folder / "results.json"
    played = [result for result in load(path).results.results if result.status != "skip"]
    endless = {case.id for case in load_cases() if case.plan.is_endless}
    cycles = sum(result.run.seconds or 0 for result in played if result.case in endless)
    every = sum(result.run.seconds or 0 for result in played)
    yield Row(
        "Endless cycles' share of a check",
        "≤ 20%" if bench.driver else "≤ 8%",
        f"{cycles / every:.1%}",
        f"{cycles:.1f} s of {every:.0f} s, in a check of {cost.wall:.0f} s on two jobs",
    )
    size = path.stat().st_size
    sides = f"{size / 1e6:.1f} MB, {len(played):,} results"
    yield Row("Results file, for each result played", "≤ 7 kB", f"{size / len(played) / 1e3:.1f} kB", sides)
    total = cost.runner + cost.drivers
    sides = f"{cost.runner:.1f} s of {total:.1f} s"
    yield Row("The runner's share of a check's CPU time", "≤ 8%", f"{cost.runner / total:.1%}", sides)
    comparing = _seconds_to_compare(load(path).results, bench.folder / "baseline.json")
    sides = f"{comparing:.1f} s, in a check of {cost.wall:.0f} s"
    yield Row("What comparing with the build's snapshots adds", "≤ 5%", f"{comparing / cost.wall:.1%}", sides)
    quick = _check(bench, "--jobs", 2, "--quick", "--json", bench.folder / "quick.json")
    sides = f"{quick.wall:.0f} s, {cost.wall:.0f} s"
    yield Row("`--quick` against a full check", "≤ 30%", f"{quick.wall / cost.wall:.0%}", sides)


def _seconds_to_compare(results: Results, path: Path) -> float:
    """Reading the snapshots and comparing every run with them."""
    update(results.observations, path, Options(updating=True), record_faults=True)

    def seconds(with_baseline: bool) -> float:
        started = time.process_time()
        decide(results.observations, baseline_file.opened(path) if with_baseline else None, Options())
        return time.process_time() - started

    return seconds(with_baseline=True) - seconds(with_baseline=False)


def jobs(bench: Bench) -> Iterator[Row]:
    if bench.whole:
        one, two = _check(bench, "--jobs", 1, "--json", bench.folder / "one-job.json"), _on_two_jobs(bench)
    else:
        one, two = (_check(bench, "--jobs", number, "--shard", JOBS_SAMPLE) for number in (1, 2))
    measure = "Two jobs against one" + ("" if bench.whole else f", on shard {JOBS_SAMPLE}")
    yield Row(measure, "≥ 1.7x", f"{one.wall / two.wall:.2f}x", f"{two.wall:.1f} s, {one.wall:.1f} s")

    alone = _wall(_BUSY_LOOP)
    with ThreadPoolExecutor() as pool:
        together = max(pool.map(_wall, [_BUSY_LOOP] * 2))
    sides = f"{together:.1f} s, {2 * alone:.1f} s"
    yield Row("Two busy loops at once, against in turn", "", f"{2 * alone / together:.2f}x", sides)


def warm_drivers(bench: Bench) -> Iterator[Row]:
    warm, cases = _on_two_jobs(bench), list(case_files(None))
    sample = [_check(bench, "--case", case) for case in cases[::COLD_SAMPLE_EVERY]]
    cold = len(cases) * statistics.mean(cost.wall - cost.imports for cost in sample)
    sides = f"{warm.wall:.1f} s, {cold:.0f} s"
    yield Row("A check against one driver process for each case", "", f"{cold / warm.wall:.1f}x", sides)


def start_up(_: Bench) -> Iterator[Row]:
    commands = [str(Path(sys.executable).with_name("handoff-conformance")), "--help"], [sys.executable, "-c", "pass"]
    rounds = [list(map(_wall, commands)) for _ in range(20)]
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
