"""The verdict on one run, which can still change after the run: an SDK may go on calling at any later time."""

from collections.abc import Callable

from handoff_conformance.results.model import Result
from handoff_conformance.runner.played import Played


class JudgedRun:
    def __init__(self, played: Played, assess: Callable[[Played], Result]) -> None:
        self.played = played
        self._assess = assess
        self._judged_calls = played.recording.calls_received
        self._result = assess(played)

    @property
    def result(self) -> Result:
        """The verdict on all calls so far. Read it for the last time after `CaseRunner.wait_for_late_calls`."""
        if self.played.called_when_closed:
            return self._result.as_error("the SDK went on calling the stand-in after the case was over")
        if (received := self.played.recording.calls_received) != self._judged_calls:
            self._judged_calls, self._result = received, self._assess(self.played)
        return self._result
