"""What a baseline explains in a generated case, which it cannot list.

A finding's kind depends on the team, and on what the script has next, so one fault shows as many kinds. A known fault
is therefore recognised by its symptom: what is the same in every case that has the fault.
"""

import re
from collections.abc import Sequence

from handoff_conformance.baseline.model import Entry
from handoff_conformance.cases.files import case_files
from handoff_conformance.explore.example import Example
from handoff_conformance.explore.worker import Worker
from handoff_conformance.judge.checks.course import TURN_FAILED
from handoff_conformance.messages.difference import canonical
from handoff_conformance.plan.load import Case, load_files
from handoff_conformance.results.kinds import chains, full_kind, is_consequence, requirement_of, topic_of
from handoff_conformance.results.model import Finding, Result

# Of each entry's cases, the smallest are played, to see the symptoms that the file does not hold.
_CASES_PER_ENTRY = 3
_BLANK_TEXT = {"text-empty", "content-empty", "parts-empty", "part-no-data"}


def causes_in(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Each with what went wrong first, and what followed. A difference between two builds is a cause of its own."""
    differences = [[finding] for finding in findings if finding.difference]
    return [*chains([finding for finding in findings if not finding.difference]), *differences]


class KnownCauses:
    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self._entries = entries
        self._symptoms = {_general_kind(kind) for entry in entries for kind in entry.kinds}

    async def observe(self, worker: Worker) -> None:
        """See how the known faults show in this build."""
        for case in self._sample():
            for provider in worker.driver.providers:
                results = (await worker.play(Example(case, provider, stream=True))).results
                self._symptoms |= {
                    _symptom(finding, result, results[0])
                    for result in results
                    for finding in result.findings
                    if any(case.id in entry.cases and entry.kind_of(finding) for entry in self._entries)
                }

    def _sample(self) -> list[Case]:
        files = case_files(None)
        sample: dict[str, Case] = {}
        for entry in self._entries:
            cases = load_files({name: files[name] for name in entry.cases if name in files})
            cases.sort(key=lambda case: len(case.plan.steps))
            sample |= {case.id: case for case in cases[:_CASES_PER_ENTRY] if not case.plan.is_long}
        return list(sample.values())

    def unexplained(self, result: Result, plain: Result) -> list[Finding]:
        """The findings that follow from no known fault. `plain` is the same case's run without streaming or a shape.

        A finding that is linked to a known one is passed over: a separate fault will show in a case without that one.
        """
        causes = (cause for cause in causes_in(result.findings) if not self._is_known(cause, result, plain))
        new = [finding for cause in causes for finding in cause]
        off_script = _off_script(result)
        return [finding for finding in result.findings if finding in new and finding not in off_script]

    def _is_known(self, cause: list[Finding], result: Result, plain: Result) -> bool:
        first, *rest = cause
        if first.difference:
            return self._is_accepted(first)
        specific = [first, *(finding for finding in rest if not is_consequence(finding))]
        return any(map(self._is_listed, specific)) or _symptom(first, result, plain) in self._symptoms

    def _is_listed(self, finding: Finding) -> bool:
        return any(entry.kind_of(finding) for entry in self._entries)

    def _is_accepted(self, finding: Finding) -> bool:
        """A difference in structure has other values in each case, so its path must do."""
        difference = finding.difference
        assert difference
        forms = [sorted(map(canonical, form)) for form in difference.forms]
        return any(requirement_of(kind) == finding.rule for entry in self._entries for kind in entry.kinds) or any(
            accepted.path == difference.path
            and (finding.kind or sorted(map(canonical, accepted.values.values())) in forms)
            for entry in self._entries
            for accepted in entry.differences
        )


def _symptom(finding: Finding, result: Result, plain: Result) -> str:
    if error := next((line for line in finding.evidence if line.lstrip().startswith(TURN_FAILED)), None):
        return " ".join(word for word in error.split() if not re.search(r"[\d/_]", word))  # without ids and names
    if finding.request not in _extra_requests(result) or topic_of(finding) == "refusal":
        return _general_kind(full_kind(finding))
    # That a model is called once too often says little of why, unless streaming brings it about.
    kind = full_kind(finding)
    return f"streaming on {result.provider}" if result.stream and kind not in map(full_kind, plain.findings) else kind


def _extra_requests(result: Result) -> list[int]:
    requests = result.transcript["requests"] if result.transcript else []
    return [index for index, request in enumerate(requests) if request["via"] == "unscripted"]


def _general_kind(kind: str) -> str:
    """Without the requirement, the sort of call that is unanswered, or the provider's word for a blank text."""
    requirement, _, name = kind.partition("/")
    if requirement.startswith("request."):
        return f"{requirement}/text-blank" if name in _BLANK_TEXT else kind
    return re.sub(".*-unanswered$", "call-unanswered", name) or kind


def _off_script(result: Result) -> list[Finding]:
    """The failures that come after the run has left its script, for a reason that has a finding of its own.

    That is after an extra request, which the stand-in refuses, or from where an SDK stops at a tool's error.
    """
    placed = [(each.request, each) for each in result.findings if each.request is not None]
    stops = [request for request, each in placed if each.rule == "tools.error-answered" and each.level == "warn"]
    extras = {request for request, _ in placed}.intersection(_extra_requests(result))
    start = min([*stops, *(request + 1 for request in extras)], default=None)
    if start is None:
        return []
    failures = (each for each in result.findings if each.level == "fail")
    return [each for each in failures if each.request is None or each.request >= start]
