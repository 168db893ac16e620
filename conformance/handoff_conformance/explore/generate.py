"""The stream of examples for a seed."""

from collections.abc import Iterator
from itertools import count
from random import Random

from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.explore.dice import Dice
from handoff_conformance.explore.example import Example
from handoff_conformance.explore.mend import mend
from handoff_conformance.explore.replies import Replies, with_workers_reversed
from handoff_conformance.explore.teams import draw_team
from handoff_conformance.explore.turns import draw_messages, draw_turns
from handoff_conformance.protocol.model import Hello
from handoff_conformance.providers import PROVIDERS

_MAX_BARREN_DRAWS = 50
_SHAPED_PERCENT = 25


def draw(driver: Hello, seed: str) -> Example | None:
    """None stands for a draw that made no valid case."""
    dice = Dice(Random(seed), driver)
    try:
        if dice.feature("neutralize", 6):
            return Example(mend({"messages": draw_messages(dice)}), driver.providers[0], stream=False)
        team = draw_team(dice)
        case = mend({"team": team, "turns": draw_turns(dice, team)}, Replies(dice, team))
        if "recovery" in case.plan.features and not dice.feature("recovery"):
            case = mend(case.data | {"turns": case.data["turns"][:1]})
        example = Example(with_workers_reversed(dice, case), dice.pick(driver.providers), dice.feature("stream", 20))
        return _with_shape(dice, example) if dice.chance(_SHAPED_PERCENT) else example
    except DocumentError:
        return None


def _with_shape(dice: Dice, example: Example) -> Example:
    made = example.case.plan
    if made.invites_race or made.is_endless or made.refusal:  # nothing could be put down to the shape
        return example
    can_stream = dice.feature("stream")
    if not (shapes := [shape for shape in PROVIDERS[example.provider].shapes if shape.plain or can_stream]):
        return example
    shape = dice.pick(shapes)
    return example._replace(shape=shape.name, stream=example.stream or not shape.plain)


def examples(driver: Hello, seed: int) -> Iterator[Example]:
    """Different examples that the driver can play, until many draws running bring no new one."""
    seen: set[str] = set()
    fruitful = 0
    for number in count():
        example = draw(driver, f"{seed}/{number}")
        if example and example.suits(driver) and example.case.digest not in seen:
            seen.add(example.case.digest)
            fruitful = number
            yield example
        elif number - fruitful == _MAX_BARREN_DRAWS:
            return
