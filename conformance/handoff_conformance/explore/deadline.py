"""A time limit on work that cannot be cut off in the middle of a step, as a play on a warm driver cannot."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic


class OutOfTime(Exception):
    pass


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = monotonic() + seconds
        self._longest_step = 0.0

    def require(self, seconds: float = 0.0) -> None:
        """Raise OutOfTime unless there is time for this, and then for a step."""
        if monotonic() + seconds + self._longest_step > self._end:
            raise OutOfTime

    @contextmanager
    def step(self) -> Iterator[None]:
        """Is not begun if it would end too late, going by the longest so far."""
        self.require()
        started = monotonic()
        yield
        self._longest_step = max(self._longest_step, monotonic() - started)
