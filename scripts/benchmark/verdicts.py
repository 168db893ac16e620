"""A red check, `--fail-fast` and an update, each against a green check."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmark.cost import Bench, Row, cost_of
from benchmark.scaling import DRIVER, conversation

SAMPLE = "1/5"
ROUNDS = 2
TURNS = 200


def _seconds(*options: object, status: int) -> float:
    return min(cost_of("check", *options, statuses=[status]).wall for _ in range(ROUNDS))


def _change_every_snapshot(folder: Path) -> None:
    """To a check, that is the same as an SDK which has changed the model in every request."""
    for path in folder.rglob("*.json"):
        path.write_text(path.read_text("utf-8").replace('"model": "', '"model": "old-'), "utf-8")


def _green_and_red(folder: Path, name: str, *options: object) -> Iterator[Row]:
    options = *options, "--baseline", folder / "baseline.json"
    update = cost_of("check", *options, "--update-baseline").wall
    green = _seconds(*options, status=0)
    _change_every_snapshot(folder / "snapshots")
    red = _seconds(*options, status=1)
    yield Row(
        f"A red check against a green one, {name}", "≤ 1.2x", f"{red / green:.2f}x", f"{red:.1f} s, {green:.1f} s"
    )
    if "--shard" in options:
        first = _seconds(*options, "--fail-fast", status=1)
        yield Row("The same with `--fail-fast`", "", f"{first / green:.2f}x", f"{first:.1f} s, {green:.1f} s")
        sides = f"{update:.1f} s, {green:.1f} s"
        yield Row(f"A first update against a green check, {name}", "about 2x", f"{update / green:.2f}x", sides)


def measure(bench: Bench) -> Iterator[Row]:
    driver = ("--driver", bench.driver) if bench.driver else ()
    yield from _green_and_red(bench.folder / "sample", f"on shard {SAMPLE}", *driver, "--shard", SAMPLE)
    (cases := bench.folder / "long" / "cases").mkdir(parents=True)
    (cases / "long.json").write_text(json.dumps(conversation(TURNS)))
    yield from _green_and_red(cases.parent, f"on a case of {TURNS} turns", "--driver", DRIVER, "--cases", cases)
