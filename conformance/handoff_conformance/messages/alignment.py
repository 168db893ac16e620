"""Which item of one list goes with which of another."""

from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from handoff_conformance.messages.model import Message

T = TypeVar("T")
Pair = tuple[int | None, int | None]  # an index into each list; None where that one has nothing

# difflib is quadratic, so longer stretches are left whole.
MAX_ALIGNED = 300


class Block(NamedTuple):
    """A stretch of each list."""

    left: range
    right: range
    paired: bool  # its items correspond one to one, though they may differ


def common_start(left: Sequence[T], right: Sequence[T], same: Callable[[T, T], bool]) -> int:
    differing = (index for index, pair in enumerate(zip(left, right, strict=False)) if not same(*pair))
    return next(differing, min(len(left), len(right)))


def between_common_ends(left: Sequence[T], right: Sequence[T], same: Callable[[T, T], bool]) -> tuple[range, range]:
    start = common_start(left, right, same)
    end = common_start(left[start:][::-1], right[start:][::-1], same)
    return range(start, len(left) - end), range(start, len(right) - end)


def align(
    left: Sequence[T], right: Sequence[T], same: Callable[[T, T], bool], key: Callable[[T], Hashable]
) -> list[Block]:
    """All of both lists, in order. Between their common ends, items go together if they have the same key."""
    ones, others = between_common_ends(left, right, same)
    keys, other_keys = [key(left[index]) for index in ones], [key(right[index]) for index in others]
    if keys == other_keys or max(len(ones), len(others)) > MAX_ALIGNED:
        middle = [Block(ones, others, paired=keys == other_keys)]
    else:
        opcodes = SequenceMatcher(None, keys, other_keys, autojunk=False).get_opcodes()
        middle = [Block(ones[a:b], others[c:d], paired=tag == "equal") for tag, a, b, c, d in opcodes]
    head = Block(range(ones.start), range(others.start), paired=True)
    tail = Block(range(ones.stop, len(left)), range(others.stop, len(right)), paired=True)
    return [block for block in (head, *middle, tail) if block.left or block.right]


def side_by_side(blocks: list[Block]) -> list[Pair]:
    return [pair for block in blocks for pair in zip_longest(block.left, block.right)]


def message_key(message: Message) -> Hashable:
    return message["role"], message.get("call_id")
