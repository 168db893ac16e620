"""Building a team: what is refused, and how."""

from collections.abc import Iterator

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.evaluation import Breach, breaches, error_lines, is_due
from handoff_conformance.judge.run import Run
from handoff_conformance.plan.expectations.building import Builds, HasPorts, IsRefused, MayBeRefused


@breaches.register
def _builds(expected: Builds, run: Run) -> Iterator[Breach]:
    if refusal := run.recording.refusal:
        what = "a sound team cannot be built" if run.plan.structure else "neutralize fails"
        kind = "team-refused" if run.plan.structure else "rewrite-fails"
        yield Breach(kind, f"{what} ({refusal.kind})", None, error_lines("", refusal))


@breaches.register
def _may_be_refused(expected: MayBeRefused, run: Run) -> Iterator[Breach]:
    if (refusal := run.recording.refusal) and refusal.kind != "invalid":
        text = f"the team may be refused for its names as invalid, but the driver says {refusal.kind}"
        yield Breach("refused-otherwise", text, None, error_lines("", refusal))


@breaches.register
def _is_refused(expected: IsRefused, run: Run) -> Iterator[Breach]:
    refusal, defect = run.recording.refusal, expected.defect
    due = f"{defect.cause}, so the team must be refused as {defect.refusal}"
    if not refusal:
        yield Breach("not-refused", f"{due}, but it was accepted")
    elif refusal.kind != defect.refusal:
        yield Breach("refused-otherwise", f"{due}, but the driver says {refusal.kind}", None, error_lines("", refusal))


@is_due.register
def _was_built(expected: HasPorts, run: Run) -> bool:
    return not run.recording.refusal


@breaches.register
def _has_ports(expected: HasPorts, run: Run) -> Iterator[Breach]:
    reported = run.recording.built.ports.get(expected.step_name)
    if not reported or any(sorted(reported[side]) != sorted(names) for side, names in expected.ports.items()):
        evidence = [f"- {quote(expected.ports, 160)}", f"+ {quote(reported, 160)}"]
        yield Breach("wrong-ports", f"the step {expected.step_name} has the wrong ports", None, evidence)
