"""The runner at ten times the cases, history, fan-out and turns, on the tests' miniature SDK."""

import json
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmark.cost import Bench, Cost, Row, cost_of

Json = dict[str, Any]

DRIVER = shlex.join([sys.executable, str(Path(__file__).parents[2] / "tests" / "faults" / "driver.py"), "long-runs"])
ROUNDS = 2


def agent(name: str) -> Json:
    return {"kind": "agent", "name": name, "instructions": f"You act as {name}."}


def case(team: Json, script: Json, **turn: Any) -> Json:
    return {
        "format": 1,
        "description": "Timed.",
        "team": team,
        "turns": [{"user": "Help me.", **turn}],
        "script": script,
    }


def hand_off(history: int = 0) -> Json:
    team = {"kind": "swarm", "name": "desk", "entry": "one", "members": [agent("one"), agent("two")]}
    script = {"one": [{"calls": [{"handoff": "two"}]}], "two": [{"text": "All settled."}]}
    messages = [{"role": ("user", "assistant")[n % 2], "content": f"Remark {n} of many."} for n in range(history)]
    return case(team | {"edges": [["one", "two"]]}, script, history=messages)


def fan_out(width: int) -> Json:
    team = {"kind": "manager", "name": "office", "lead": agent("lead"), "workers": [agent("worker")]}
    calls = [{"delegate": "worker", "task": f"Do job {n} now."} for n in range(width)]
    answers = [{"text": f"Job {n} is done."} for n in range(width)]
    return case(team, {"lead": [{"calls": calls}, {"text": "All settled."}], "worker": answers})


def conversation(turns: int) -> Json:
    data = hand_off()
    data["turns"] = [{"user": f"Question {n} is this."} for n in range(turns)]
    data["script"]["two"] = [{"text": f"Answer {n} is that."} for n in range(turns)]
    return data


def _cost(folder: Path, cases: list[Json], spoil: bool) -> Cost:
    (folder / "cases").mkdir(parents=True)
    for number, data in enumerate(cases):
        (folder / "cases" / f"{number}.json").write_text(json.dumps(data))
    options = "--driver", DRIVER, "--cases", folder / "cases", "--snapshots", folder / "snapshots", "--jobs", 1
    cost_of("snapshot", *options)
    if spoil:
        path = folder / "snapshots" / "0.json"
        path.write_text(path.read_text().replace("0 of many", "0 of few"))  # every tenth message
    return min((cost_of("check", *options, statuses=[int(spoil)]) for _ in range(ROUNDS)), key=_work)


def _work(cost: Cost) -> float:
    return cost.runner - cost.imports


def measure(bench: Bench) -> Iterator[Row]:
    inputs: dict[str, tuple[int, Callable[[int], list[Json]]]] = {
        "cases": (100, lambda size: [hand_off()] * size),
        "history": (200, lambda size: [hand_off(size)]),
        "fan-out": (10, lambda size: [fan_out(size)]),
        "turns": (20, lambda size: [conversation(size)]),
    }
    for name, (size, make) in inputs.items():
        small, large = (
            _cost(bench.folder / f"{name}-{n}", make(n), spoil=name == "history") for n in (size, 10 * size)
        )
        ratios = f"{_work(large) / _work(small):.1f}x time, {large.peak_memory / small.peak_memory:.1f}x memory"
        sides = f"{_work(large) * 1e3:,.0f} ms, {_work(small) * 1e3:,.0f} ms"
        yield Row(f"Ten times the {name} ({size} → {10 * size:,})", "≤ 11x", ratios, sides)
