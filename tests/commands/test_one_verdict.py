"""However a build is checked, the exit status is the same, and no constant change is green."""

import json
import random
import subprocess
import sys

import pytest

from commands.builds import build
from commands.test_pytest_plugin import PLUGINS
from faults.judging import corpus
from stories import desk, lone, office, save

CASES = {
    "alone": lone(),
    "beside": desk(),
    "chain": corpus()["handoff/one-child"].data,
    "rivals": corpus()["handoff/two-transfers"].data,
    "tasks": office("Draft it.", "Check it."),
}
# Each fault with the cases that show it.
FAULTS = {None: set(), "source-runs-again": {"beside", "chain", "rivals"}, "tool-runs-twice": {"beside"}}
# Each change with the requests that it applies to, and the cases that have such a request.
CHANGES = {
    None: ("False", set()),
    "everywhere": ("True", set(CASES)),
    "in one case": ("'clerk' in str(body)", {"alone"}),
    "after a race has begun": ("'Draft 0.' in str(body)", {"tasks"}),
}
_SDK = """
import random
chance, post = random.Random(1), miniature.chat.post
miniature.chat.post = lambda model, body: post(model, body | dict(seed=1) if {applies} else body)
class Sdk(driver.miniature_variant({fault!r} or "miniature")):
    def winner(self, transfers):
        return super().winner(transfers[::-1] if {races} and transfers[1:] and chance.random() < 0.5 else transfers)
def made(team):
    return kit.Built((built := Sdk(team)).run, **built.described())
"""


def driver(fault, change, races):
    code = _SDK.format(fault=fault, applies=CHANGES[change][0], races=races)
    return build(build=f"exec({code!r}, globals()) or made")


def scenario(seed):
    """The SDK before and after, and the cases that an update in between has played."""
    chance = random.Random(seed)
    races = chance.random() < 0.5
    before = chance.choice(list(FAULTS)), chance.choice(list(CHANGES))
    after = [
        chance.choice([old, old, chance.choice(list(all_))])
        for old, all_ in zip(before, (FAULTS, CHANGES), strict=True)
    ]
    updated = chance.choice([set(), set(), set(CASES), set(chance.sample(sorted(CASES), 3))])
    return before, tuple(after), races, updated, chance.random() < 0.5, chance.choice([2, 3])


@pytest.mark.parametrize("seed", range(16))
def test_every_way_to_run_gives_the_right_exit_status(cli, tmp_path, monkeypatch, seed):
    before, after, races, updated, records_faults, shards = scenario(seed)
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "cases", **CASES)

    def use(sdk):
        options = f'cases = "cases"\nbaseline = "baseline.json"\ndriver = {json.dumps(driver(*sdk, races))}'
        (tmp_path / "handoff-conformance.toml").write_text(options)

    def under_pytest(*more):
        return subprocess.run(
            [sys.executable, "-m", "pytest", *PLUGINS, "--handoff", *more], capture_output=True
        ).returncode

    use(before)
    assert cli("check", "--update-baseline").status == 0
    use(after)
    if updated:
        cli(
            "check", "--update-baseline", *(f"--case={case}" for case in updated), *["--record-faults"] * records_faults
        )

    differing = set()
    if after[0] != before[0]:
        differing |= FAULTS[before[0]] | FAULTS[after[0]]
    if after[1] != before[1]:
        differing |= CHANGES[before[1]][1] | CHANGES[after[1]][1]
        differing -= {"alone"} if {before[1], after[1]} == {"everywhere", "in one case"} else set()
    refused = set() if records_faults or after[0] == before[0] else FAULTS[after[0]]
    expected = int(bool(differing - (updated - refused)))

    files = [f"shard-{index}.json" for index in range(1, shards + 1)]
    of_shards = [cli("check", "--shard", f"{i}/{shards}", "--json", file).status for i, file in enumerate(files, 1)]
    statuses = {
        "check": cli("check", "--json", "whole.json").status,
        "fail-fast": cli("check", "--fail-fast", "--jobs", 2).status,
        "report": cli("report", "whole.json").status,
        "report with the baseline": cli("report", "whole.json", "--baseline", "baseline.json").status,
        "merged shards": cli("report", *files).status,
        "pytest": under_pytest(),
        "pytest again": under_pytest("--lf", "-p", "rerunfailures", "--reruns=1"),
    }
    assert statuses == dict.fromkeys(statuses, expected)
    assert max(of_shards) <= expected


def test_the_scenarios_have_every_mix():
    drawn = list(map(scenario, range(16)))
    assert {(before[0] != after[0], before[1] != after[1]) for before, after, *_ in drawn} >= {
        (False, False),
        (True, False),
        (False, True),
    }
    assert {(races, before == after) for before, after, races, *_ in drawn} == {
        (a, b) for a in (True, False) for b in (True, False)
    }
    assert any(0 < len(updated) < len(CASES) and before != after for before, after, _, updated, *_ in drawn)
