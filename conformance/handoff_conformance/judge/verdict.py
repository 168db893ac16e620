"""Evaluating all that a plan expects of a run."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Importing a topic registers its evaluations.
from handoff_conformance.judge import (  # noqa: F401
    building,
    events,
    exactness,
    history,
    inputs,
    offers,
    pauses,
    requests,
    rewrite,
    texts,
    tools,
    typed,
)
from handoff_conformance.judge.course import Course
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.hints import hint_for
from handoff_conformance.judge.run import Run
from handoff_conformance.plan.expectations import Expectations
from handoff_conformance.plan.expectations.base import Expectation
from handoff_conformance.plan.expectations.requests import TargetsToldApart
from handoff_conformance.results.model import Finding
from handoff_conformance.spec.requirements import REQUIREMENTS

# One fault often repeats in every later request.
MAX_FINDINGS_OF_A_KIND = 3


class Verdict(NamedTuple):
    findings: list[Finding]  # in the order of the run
    checked: list[str]  # the requirements of the expectations that were evaluated


class _Judge:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.checked: set[str] = set()
        self.broken: list[tuple[Expectation, Breach]] = []

    def evaluate(self, expectations: Iterable[Expectation]) -> None:
        run = self.run
        self.evaluate_with(expectations, lambda each: is_due(each, run), lambda each: breaches(each, run))

    def evaluate_with(
        self,
        expectations: Iterable[Expectation],
        due: Callable[[Expectation], bool],
        broken_by: Callable[[Expectation], Iterable[Breach]],
    ) -> None:
        for expected in filter(due, expectations):
            self.checked.add(expected.requirement)
            self.broken += [(expected, breach) for breach in broken_by(expected)]


def judge(run: Run) -> Verdict:
    expectations, verdict = Expectations(run.plan, run.terms), _Judge(run)
    verdict.evaluate(expectations.of_build())
    if run.requests:
        verdict.evaluate(expectations.of_any_request())
    # Once two targets share a name, calls reach the wrong one, and the script says nothing about the rest.
    if not any(isinstance(expected, TargetsToldApart) for expected, _ in verdict.broken):
        _judge_script(verdict, expectations)
    return Verdict(_findings(verdict), sorted(verdict.checked))


def _judge_script(verdict: _Judge, expectations: Expectations) -> None:
    run = verdict.run
    for step, request in run.arrived.items():
        if request.exchange.prompt:
            verdict.evaluate(expectations.of_request(step))
    for turn in run.plan.turns:
        if turn.steps and turn.index in run.recording.outcomes:
            course = Course(run, turn, expected := expectations.of_course(turn))
            verdict.evaluate_with(expected, course.is_due, course.breaches)
        verdict.evaluate(expectations.of_turn(turn))


def _place_in_run(broken: tuple[Expectation, Breach]) -> tuple[float, bool]:
    """Within a request, what the provider says of it follows from the rest."""
    expected, breach = broken
    return breach.request.index if breach.request else float("inf"), expected.requirement.startswith("request.")


def _findings(verdict: _Judge) -> list[Finding]:
    findings: list[Finding] = []
    counts: Counter[tuple[str, str]] = Counter()
    seen: set[tuple[str, str]] = set()
    for expected, breach in sorted(verdict.broken, key=_place_in_run):
        rule, request = expected.requirement, breach.request
        if (rule, breach.message) in seen or counts[rule, breach.kind] == MAX_FINDINGS_OF_A_KIND:
            continue
        seen.add((rule, breach.message))
        counts[rule, breach.kind] += 1
        findings.append(
            Finding(
                rule=rule,
                kind=breach.kind,
                level="warn" if REQUIREMENTS[rule].level == "S" else "fail",
                message=f"{request.name}: {breach.message}" if request else breach.message,
                evidence=tuple(breach.evidence),
                request=request.index if request else None,
                hint=hint_for(expected, breach, verdict.run),
            )
        )
    return findings
