"""Two builds' results, compared case by case."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import count, shorten
from handoff_conformance.parity.causes import causes
from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.results.model import (
    Finding,
    Result,
    Results,
    made_strict,
    new_results,
)
from handoff_conformance.results.shapes import beyond, charged_to, shape_of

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
    result = replace(result, transcript=left.transcript, runs=min(left.runs, right.runs), racy=bool(racing))
    if findings:
        result = replace(result, raw=left.raw, raw_ids=left.raw_ids)
        result = replace(result, other=right.transcript, other_raw=right.raw, other_raw_ids=right.raw_ids)
    return result.with_only(made_strict(findings) if strict else findings)


def _blank(played: Result) -> Result:
    return Result(
        case=played.case,
        digest=played.digest,
        description=played.description,
        provider=played.provider,
        stream=played.stream,
        shape=played.shape,
        reversed=played.reversed,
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


def _manner(result: Result) -> tuple[str, bool, bool]:
    return result.shape or "", result.reversed, result.stream


def compare_runs(lefts: list[Result], rights: list[Result], strict: bool) -> list[Result]:
    """One case on one provider. Any run but the plain one counts only for what the plainer ones do not show."""
    others = {_manner(result): result for result in rights}
    pairs = [(left, others[_manner(left)]) for left in lefts if _manner(left) in others]
    compared = [compare(left, right, strict) for left, right in pairs]
    if not compared:
        return [replace(_blank(lefts[0]), reason="the two did not play it in the same way")]
    plain, *variants = compared
    if plain.racy or plain.status in ("skip", "error"):
        return [plain]
    results = [plain]
    for variant in variants:
        result = beyond(variant, [other for other in compared if _is_plainer(other, variant)])
        if shape := shape_of(result):
            result = charged_to(shape, result, binding=strict)
        only_repeats = variant.findings and not result.findings
        if not only_repeats:
            results.append(result)
    return results


def _is_plainer(one: Result, other: Result) -> bool:
    return (
        one is not other
        and one.stream <= other.stream
        and one.reversed <= other.reversed
        and one.shape in (None, other.shape)
    )


def compared_providers(first: Collection[str], second: Collection[str], wanted: list[str]) -> list[str]:
    """The wanted providers, or else the first that both builds have."""
    common = [name for name in PROVIDER_NAMES if name in first and name in second]
    have = f"{SIDES[0]} has {', '.join(first) or 'none'}, and {SIDES[1]} {', '.join(second) or 'none'}"
    if lacking := set(wanted) - set(common):
        raise UserError(f"--provider {min(lacking)}: {have}")
    if not common:
        raise UserError(f"the two have no provider in common: {have}")
    return [name for name in common if name in wanted] or common[:1]


def _is_rewrite(result: Result) -> bool:
    return result.transcript is not None and "messages" in result.transcript


def providers_in(results: Results) -> list[str]:
    played = {result.provider for result in results.results if not _is_rewrite(result)}
    return [name for name in PROVIDER_NAMES if name in (played or results.driver.providers)]


def _by_trial(results: Results, providers: list[str]) -> dict[tuple[str, str], list[Result]]:
    """The neutral rewrite involves no provider, so it is compared whichever it was filed under."""
    trials = defaultdict(list)
    for result in sorted(results.results, key=_manner):
        provider = providers[0] if _is_rewrite(result) else result.provider
        if provider in providers:
            trials[result.case, provider].append(replace(result, provider=provider))
    return trials


def compare_all(left: Results, right: Results, providers: list[str], rerun: str, strict: bool) -> Results:
    lefts, rights = _by_trial(left, providers), _by_trial(right, providers)
    if not (common := lefts.keys() & rights.keys()):
        raise UserError(f"the two have no case in common on {', '.join(providers)}")
    if changed := sorted({lefts[key][0].case for key in common if lefts[key][0].digest != rights[key][0].digest}):
        raise UserError(
            f"the two played different versions of {count(len(changed), 'case')}: {shorten(', '.join(changed))}. "
            f"Make both with one release (they have {left.version} and {right.version})"
        )
    results: list[Result] = []
    for key, played in sorted((rights | lefts).items()):
        if key in common:
            results += compare_runs(played, rights[key], strict)
        else:
            results.append(replace(_blank(played[0]), reason=f"only {SIDES[key in rights]} has a result for it"))
    problems = [
        f"the results of {side} are incomplete"
        for side, played in zip(SIDES, (left, right), strict=True)
        if not played.complete
    ]
    return replace(new_results(left.driver, rerun, results), against=right.driver, problems=problems)
