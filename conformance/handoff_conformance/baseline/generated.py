"""What a baseline explains in a generated case, which it cannot list."""

from collections.abc import Sequence

from handoff_conformance.baseline.model import Entry
from handoff_conformance.messages.difference import canonical
from handoff_conformance.results.model import Finding
from handoff_conformance.results.symptoms import chains, is_consequence


def unexplained(entries: Sequence[Entry], findings: Sequence[Finding]) -> list[Finding]:
    """The findings that are of no known cause, and do not follow from one."""
    new = [finding for finding in findings if finding.difference and not _is_accepted(entries, finding)]
    for first, *rest in chains([finding for finding in findings if not finding.difference]):
        if not _is_listed(entries, first):
            new += [first, *rest]
        else:
            new += [finding for finding in rest if not (_is_listed(entries, finding) or is_consequence(finding))]
    return [finding for finding in findings if finding in new]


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
