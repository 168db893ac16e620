"""How often to play a case, so that luck neither writes a baseline nor fails a check against one."""

from handoff_conformance.results.excuses import Excuses
from handoff_conformance.results.model import RACE_RUNS, Result
from handoff_conformance.results.sightings import Variant

# Before a known race is called over or constant. A loaded machine can make one outcome rare.
CONFIRMING_RUNS = 150
# To learn the ways in which a race ends.
LEARNING_RUNS = 45
# Where a race is only suspected.
PROBING_RUNS = 9


class RaceWatch:
    def __init__(self, excuses: Excuses, updating: bool) -> None:
        self._excuses = excuses
        self._updating = updating
        self._suspects: set[str] = set()  # cases that invite a race, and fail
        self._racy: set[str] = set()
        self._probed: dict[tuple[str, bool], Variant] = {}  # one plain variant of a case, and one streamed

    def more_runs(self, result: Result) -> bool:
        """`result` stands for all the runs of its variant so far."""
        if self._is_in_doubt(result):
            return result.runs < CONFIRMING_RUNS
        return self._updating and result.runs < self._runs_to_learn(result)

    def _is_in_doubt(self, result: Result) -> bool:
        variant = Variant.of(result)
        racing = [each for each in self._excuses.in_case(result) if each.races and each.variant == variant]
        if all(each.is_whole_rule for each in racing):  # format 1 lists every variant, and no check asks for its race
            return bool(racing) and self._updating and result.runs >= RACE_RUNS and not result.racy
        is_constant = any(self._excuses.is_now_constant(result, finding) for finding in result.findings)
        return is_constant or not result.racy

    def _runs_to_learn(self, result: Result) -> int:
        if result.racy:
            self._racy.add(result.case)
            return LEARNING_RUNS
        failures = [finding for finding in result.findings if finding.level == "fail"]
        if not failures or result.shape or result.case in self._racy:
            return 1
        is_out_of_turn = any(finding.rule in ("handoff.source-stops", "handoff.first-wins") for finding in failures)
        if result.runs >= RACE_RUNS:
            self._suspects.add(result.case)
        if not (is_out_of_turn or result.case in self._suspects):
            return 1
        probed = self._probed.setdefault((result.case, result.stream), Variant.of(result))
        return PROBING_RUNS if probed == Variant.of(result) else 1
