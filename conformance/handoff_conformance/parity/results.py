"""Two builds' results, compared case by case."""

from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import count, shorten
from handoff_conformance.parity.causes import causes
from handoff_conformance.results.model import (
    COMPARED_PROVIDER,
    Finding,
    Result,
    Results,
    made_strict,
    new_results,
)

SIDES = ("the first build", "the second build")


def compare(left: Result, right: Result, strict: bool = False) -> Result:
    """One case, as each build played it."""
    result = _blank(left)
    pair = list(zip(SIDES, (left, right), strict=True))
    for side, played in pair:
        if played.status == "error":
            return replace(result.as_error(f"{side}: {played.reason}"), logs=played.logs)
    if unable := [(side, played) for side, played in pair if played.reason is not None or not played.transcript]:
        side, played = unable[0]
        who = "neither build can" if len(unable) == 2 else f"{side} cannot"
        return replace(result, reason=f"{who} play it: {played.reason or 'there is no transcript'}")

    assert left.transcript and right.transcript
    racing = [(side, played) for side, played in pair if played.racy]
    findings = [_race(racing)] if racing else causes(left.transcript, right.transcript)
    return replace(
        result.with_only(made_strict(findings) if strict else findings),
        transcript=left.transcript,
        other=right.transcript if findings else None,
        raw=left.raw if findings else (),
        other_raw=right.raw if findings else (),
        runs=min(left.runs, right.runs),
        racy=bool(racing),
    )


def _blank(played: Result) -> Result:
    return Result(
        case=played.case,
        digest=played.digest,
        description=played.description,
        provider=played.provider,
        stream=played.stream,
        status="skip",
        findings=[],
        checked=[],
    )


def _race(racing: list[tuple[str, Result]]) -> Finding:
    side, played = racing[0]
    evidence = [f"  {finding.message}" for finding in played.findings if finding.rule == "run.deterministic"]
    message = "both builds race, so neither has one behaviour" if len(racing) == 2 else f"only {side} races"
    kind = "both-race" if len(racing) == 2 else "first-races" if side == SIDES[0] else "second-races"
    return Finding(rule="parity.race", kind=kind, level="fail", message=message, evidence=evidence)


def _comparable(results: Results) -> dict[str, Result]:
    plain = (result for result in results.results if result.provider == COMPARED_PROVIDER and not result.stream)
    return {result.case: result for result in plain}


def compare_all(left: Results, right: Results, rerun: str, strict: bool) -> Results:
    lefts, rights = _comparable(left), _comparable(right)
    if not (common := sorted(lefts.keys() & rights.keys())):
        raise UserError(f"the two have no case in common on {COMPARED_PROVIDER}, where builds are compared")
    if changed := [case for case in common if lefts[case].digest != rights[case].digest]:
        raise UserError(
            f"the two played different versions of {count(len(changed), 'case')}: {shorten(', '.join(changed))}. "
            f"Make both with one release (they have {left.version} and {right.version})"
        )
    results: list[Result] = []
    for case, played in sorted((rights | lefts).items()):
        if case in lefts and case in rights:
            results.append(compare(played, rights[case], strict))
        else:
            results.append(replace(_blank(played), reason=f"only {SIDES[case in rights]} has a result for it"))
    problems = [
        f"the results of {side} are incomplete"
        for side, played in zip(SIDES, (left, right), strict=True)
        if not played.complete
    ]
    return replace(new_results(left.driver, rerun, results), against=right.driver, problems=problems)
