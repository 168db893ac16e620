"""What a baseline explains in a generated case, which it cannot list."""

from collections.abc import Sequence

from handoff_conformance.baseline.model import Entry
from handoff_conformance.messages.difference import canonical
from handoff_conformance.results.kinds import chains, is_consequence
from handoff_conformance.results.model import Finding


def unexplained(entries: Sequence[Entry], findings: Sequence[Finding]) -> list[Finding]:
    """The findings that cannot be attributed to a known fault or a warning.

    One fault gives other kinds of finding in other teams, so a finding that is linked to a known one is passed over.
    A separate fault will show in a case that lacks the known one.
    """
    new = [finding for finding in findings if finding.difference and not _is_accepted(entries, finding)]
    for first, *rest in chains([finding for finding in findings if not finding.difference]):
        specific = [first, *(finding for finding in rest if not is_consequence(finding))]
        if not any(_is_listed(entries, finding) for finding in specific):
            new += [first, *rest]
    return [finding for finding in findings if finding in new and not _follows_a_stop(finding, findings)]


def _follows_a_stop(finding: Finding, findings: Sequence[Finding]) -> bool:
    """Stopping at a tool's error is only a warning, but the run then leaves its script."""
    stops = [each.request or 0 for each in findings if each.rule == "tools.error-answered" and each.level == "warn"]
    return finding.level == "fail" and any(finding.request is None or finding.request >= stop for stop in stops)


def _is_listed(entries: Sequence[Entry], finding: Finding) -> bool:
    return any(entry.kind_of(finding) for entry in entries)


def _is_accepted(entries: Sequence[Entry], finding: Finding) -> bool:
    """A difference in structure has other values in each case, so its path must do."""
    difference = finding.difference
    assert difference
    forms = [sorted(map(canonical, form)) for form in difference.forms]
    return any(kind.partition("/")[0] == finding.rule for entry in entries for kind in entry.kinds) or any(
        accepted.path == difference.path and (finding.kind or sorted(map(canonical, accepted.values.values())) in forms)
        for entry in entries
        for accepted in entry.differences
    )
