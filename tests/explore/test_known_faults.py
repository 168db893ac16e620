"""Which findings of a generated case a baseline explains."""

import pytest

from handoff_conformance.baseline.generated import unexplained
from handoff_conformance.baseline.model import Entry
from handoff_conformance.results.model import Finding


def finding(full_kind, request, level="fail"):
    rule, kind = full_kind.split("/")
    return Finding(rule=rule, kind=kind, level=level, message="", request=request)


KNOWN = [Entry(reason="Known.", kinds=["delegation.reply/answer-missing", "request.accepted/call-unanswered"])]
EARLY = finding("delegation.fan-out/lead-too-early", 3)
UNANSWERED = finding("calls.answered/call-unanswered", 1)
STOP = finding("tools.error-answered/stops-at-unknown-call", 1, "warn")
BEFORE, AFTER = (finding("tools.run-once/tool-never-ran", request) for request in (0, 2))
REFUSED = finding("request.accepted/call-unanswered", 1)


@pytest.mark.parametrize(
    ("findings", "new"),
    [
        ([EARLY], [EARLY]),
        ([EARLY, finding("delegation.reply/answer-missing", 6)], []),
        ([UNANSWERED, REFUSED], [UNANSWERED, REFUSED]),  # many faults end in the same refusal
        ([STOP, AFTER], [STOP]),
        ([BEFORE, STOP], [BEFORE, STOP]),
    ],
)
def test_only_findings_that_are_linked_to_a_known_fault_or_a_stop_are_passed_over(findings, new):
    assert unexplained(KNOWN, findings) == new
