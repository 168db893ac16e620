"""Which runs to play again. A difference from the baseline counts only once it has shown every time."""

from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from handoff_conformance.baseline.build import Baseline
from handoff_conformance.results.kinds import RACE, full_kind
from handoff_conformance.results.model import CHANGE, Finding, Result
from handoff_conformance.runner.case_runner import CaseRunner
from handoff_conformance.runner.trial import TrialRecord

# Each run that differs is played twice. One run for each kind of finding is then played this often.
RUNS_TO_CONFIRM = 20
# A loaded machine can make a race end in one way nine times in ten.
RUNS_TO_CONFIRM_IN_A_RACE = 100


class Replays:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._confirmed: set[tuple[str, str]] = set()

    def next_round(
        self, records: Sequence[TrialRecord], whole_cases: bool = True
    ) -> list[Callable[[CaseRunner], Coroutine[Any, Any, None]]]:
        """Empty once nothing is in doubt. `whole_cases`: the records have every provider of their cases."""
        places = [(record, index) for record in records for index in range(len(record.results))]
        wanted = self._wanted([result for record in records for result in record.results], whole_cases)
        return [partial(places[at][0].replay, index=places[at][1], runs=runs) for at, runs in wanted.items()]

    def _wanted(self, results: Sequence[Result], whole_cases: bool) -> dict[int, int]:
        """By index, how many runs in all each result in doubt should have next."""
        baseline, wanted = self._baseline, {}
        fixed = baseline.faults.fixed(baseline.wholly_judged(results, narrowed=False) if whole_cases else {})
        seem_fixed = {case for _, cases, _ in fixed for case in cases}
        racing = {(each.case, full_kind(f)) for each in results for f in each.findings if f.comes_and_goes}
        doubts: dict[tuple[tuple[str, str], int], list[int]] = defaultdict(list)
        for index, result in enumerate(results):
            if result.status == "error" or not result.transcript:
                continue
            # An update must not keep as constant what is only one outcome of a race.
            is_reviewed = baseline.updating and result.case in baseline.faults.racing_cases
            new = [
                finding
                for finding in baseline.faults.marked(result).findings
                if _seems_constant(finding)
                and (finding.known is None or (is_reviewed and baseline.faults.race_of(finding)))
            ]
            if result.racy and result.case not in baseline.faults.racing_cases:
                wanted[index] = RUNS_TO_CONFIRM  # to see the ways in which a new race ends
            elif new or result.case in seem_fixed or (baseline.updating and baseline.lacks_snapshot(result)):
                wanted[index] = 2
            for finding in new:
                races_here = (result.case, full_kind(finding)) in racing or result.case in baseline.faults.racing_cases
                may_race = races_here or baseline.faults.race_of(finding)
                # One confirmed finding decides a check. An update must be right about each case that races.
                kind = CHANGE if finding.rule == CHANGE else full_kind(finding)
                key = kind, result.case if races_here and baseline.updating else ""
                doubts[key, RUNS_TO_CONFIRM_IN_A_RACE if may_race else RUNS_TO_CONFIRM].append(index)
        for (key, enough), indexes in doubts.items():
            chosen = min(indexes, key=lambda index: (-results[index].runs, results[index].seconds or 0))
            if results[chosen].runs >= enough:
                self._confirmed.add(key)
            elif key not in self._confirmed:
                wanted[chosen] = max(wanted.get(chosen, 0), min(2 * results[chosen].runs, enough))
        return {index: runs for index, runs in wanted.items() if runs > results[index].runs}


def _seems_constant(finding: Finding) -> bool:
    return finding.level == "fail" and not finding.comes_and_goes and full_kind(finding) != RACE
