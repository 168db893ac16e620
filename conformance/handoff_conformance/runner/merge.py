"""One result for several runs of a case played in the same way."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from handoff_conformance.results.kinds import full_kind
from handoff_conformance.results.model import CHANGE, Finding, Result
from handoff_conformance.snapshots.agreement import DETERMINISTIC, between_runs
from handoff_conformance.snapshots.comparison import Comparison


def merged(runs: Sequence[Result], comparison: Comparison) -> Result:
    """The worst run, with every kind of finding that any has, and only the changes that all have."""
    if unfinished := next((run for run in runs if run.status == "error" or not run.transcript), None):
        return unfinished
    if len(runs) == 1:
        return runs[0]
    worst = max(runs, key=lambda run: (sum(each.rule != CHANGE for each in run.findings), len(run.findings)))
    findings = list(worst.findings)
    for run in runs:
        seen = set(map(_kind, findings))
        findings += [replace(each, request=None, other_run=True) for each in run.findings if _kind(each) not in seen]
    shown_in = Counter(kind for run in runs for kind in set(map(_kind, run.findings)))
    findings = [
        finding if (times := shown_in[_kind(finding)]) == len(runs) else replace(finding, shown_in=times)
        for finding in findings
    ]
    findings = [finding for finding in findings if not (finding.rule == CHANGE and finding.comes_and_goes)]
    difference = next(filter(None, (between_runs(worst, run, comparison) for run in runs if run is not worst)), None)
    racy = bool(difference) or any(finding.comes_and_goes for finding in findings)
    result = replace(worst, runs=len(runs), racy=racy).with_checked(DETERMINISTIC)
    return result.with_only(findings).with_findings(difference)


def _kind(finding: Finding) -> tuple[str, str]:
    """A change may show in every run, and with another value each time."""
    return full_kind(finding), finding.difference.path if finding.difference else ""
