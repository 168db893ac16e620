"""The stream of examples for a seed."""

from collections.abc import Iterator
from itertools import count
from tempfile import TemporaryDirectory

import hypothesis
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.explore.dice import Dice
from handoff_conformance.explore.example import Example
from handoff_conformance.explore.mend import mend
from handoff_conformance.explore.replies import Replies, reverse_workers
from handoff_conformance.explore.teams import draw_team
from handoff_conformance.explore.turns import draw_messages, draw_turns
from handoff_conformance.protocol.model import Hello

# Hypothesis drives a loop of its own, so it is run for a batch at a time, between plays. Past its first ten
# examples it mostly mutates earlier ones, which here gives near copies and cases that end at once.
_BATCH = 10
_BARREN_BATCHES = 5


@st.composite
def _example(draw: st.DrawFn, driver: Hello) -> Example | None:
    dice = Dice(draw, driver)
    try:
        if dice.feature("neutralize", 6):
            return Example(mend({"messages": draw_messages(dice)}), driver.providers[0], stream=False)
        team = draw_team(dice)
        case = mend({"team": team, "turns": draw_turns(dice, team)}, Replies(dice, team))
        reverse_workers(dice, case.plan)
    except DocumentError:
        return None
    return Example(case, dice.pick(driver.providers), dice.feature("stream", 20))


def draw_batch(driver: Hello, seed: str) -> list[Example | None]:
    """None stands for a draw that made no valid case."""
    batch: list[Example | None] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=_BATCH,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(_example(driver))
    def collect(example: Example | None) -> None:
        batch.append(example)

    with TemporaryDirectory() as home:
        set_hypothesis_home_dir(home)  # or it leaves its caches in the working directory
        try:
            collect()
        finally:
            set_hypothesis_home_dir(None)
    return batch


def examples(driver: Hello, seed: int) -> Iterator[Example]:
    """Different examples that the driver can play, until several batches running bring no new one."""
    seen: set[str] = set()
    fruitful = 0
    for number in count():
        for example in draw_batch(driver, f"{seed}/{number}"):
            if example and example.suits(driver) and example.case.digest not in seen:
                seen.add(example.case.digest)
                fruitful = number
                yield example
        if number - fruitful == _BARREN_BATCHES:
            return
