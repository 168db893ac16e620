"""Two builds, compared run by run."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import count, shorten
from handoff_conformance.parity.clients import comparable
from handoff_conformance.parity.sides import Side, SideRun
from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.results.model import Finding, Result, Results, made_strict, new_results
from handoff_conformance.results.shapes import shape_of
from handoff_conformance.snapshots.comparison import Comparison, Wording
from handoff_conformance.snapshots.differences import Mismatch, Structure

SIDES = ("the first build", "the second build")

_ONLY_WARN = {"tool-order", "message-name", "json-spacing"}
_SPACE_IN_JSON = re.compile(r'(?<=[\[{,])\s+|(?<=":)\s+|\s+(?=[]}])')


def compared_providers(first: Collection[str], second: Collection[str], wanted: list[str]) -> list[str]:
    """The wanted providers, or else all that both builds have."""
    common = [name for name in PROVIDER_NAMES if name in first and name in second]
    have = f"{SIDES[0]} has {', '.join(first) or 'none'}, and {SIDES[1]} {', '.join(second) or 'none'}"
    if lacking := set(wanted) - set(common):
        raise UserError(f"--provider {min(lacking)}: {have}")
    if not common:
        raise UserError(f"the two have no provider in common: {have}")
    return [name for name in common if name in wanted] or common


def compare_sides(left: Side, right: Side, providers: list[str], comparison: Comparison, strict: bool) -> Results:
    lefts, rights = _by_case(left, providers), _by_case(right, providers)
    if not (common := lefts.keys() & rights.keys()):
        raise UserError(f"the two have no case in common on {', '.join(providers)}")
    if all(lefts[case][0].result.digest != rights[case][0].result.digest for case in common):
        names = f"{count(len(common), 'case')}: {shorten(', '.join(sorted(common)))}"
        raise UserError(f"the two played different versions of {names}. Make both with one release")
    results: list[Result] = []
    for case, runs in sorted((rights | lefts).items()):
        if case in common:
            results += compare_case(runs, rights[case], comparison, strict)
        else:
            results.append(_not_compared(runs[0], f"only {SIDES[case in rights]} has a run of it"))
    sides = zip(SIDES, (left, right), strict=True)
    return replace(
        new_results(left.driver, "", results),
        against=right.driver,
        problems=[f"the results of {name} are incomplete" for name, side in sides if not side.complete],
        filtered=any(side.filtered or not side.complete for side in (left, right)),
        narrowed=left.narrowed or right.narrowed,
    )


def _by_case(side: Side, providers: list[str]) -> dict[str, list[SideRun]]:
    """The neutral rewrite involves no provider, so it is compared whichever it was filed under."""
    cases = defaultdict(list)
    for run in side.runs:
        if run.is_rewrite:
            run = run._replace(result=replace(run.result, provider=providers[0]))
        if run.result.provider in providers:
            cases[run.result.case].append(run)
    return cases


def compare_case(
    lefts: Sequence[SideRun], rights: Sequence[SideRun], comparison: Comparison, strict: bool
) -> list[Result]:
    """Each run of one case that both builds have."""
    if lefts[0].result.digest != rights[0].result.digest:
        return [_not_compared(lefts[0], "the two played different versions of it")]
    for side, runs in zip(SIDES, (lefts, rights), strict=True):
        if any(run.result.racy for run in runs):
            return [_not_compared(lefts[0], f"{side} races in it, which `check` judges")]
    others = {run.result.variant: run for run in rights}
    pairs = [(run, others[run.result.variant]) for run in lefts if run.result.variant in others]
    compared = [_compare(left, right, comparison, strict) for left, right in pairs]
    usual = {finding.message for result in compared if not result.shape for finding in result.findings}
    return [_beyond_usual(result, usual, strict) for result in compared] or [
        _not_compared(lefts[0], "the two did not play it in the same way")
    ]


def _beyond_usual(result: Result, usual: set[str], strict: bool) -> Result:
    """What shows only under a shape that a sound SDK may never meet is a warning."""
    if strict or not (result.findings and (shape := shape_of(result)) and shape.is_optional):
        return result
    return result.with_only([replace(each, level="warn") for each in result.findings if each.message not in usual])


def _not_compared(run: SideRun, reason: str | None) -> Result:
    played = run.result
    return Result(
        case=played.case,
        digest=played.digest,
        description=played.description,
        provider=played.provider,
        stream=played.stream,
        reversed=played.reversed,
        shape=played.shape,
        status="skip",
        findings=[],
        checked=[],
        reason=reason,
    )


def _compare(left: SideRun, right: SideRun, comparison: Comparison, strict: bool) -> Result:
    pair = list(zip(SIDES, (left, right), strict=True))
    for side, (played, _) in pair:
        if played.status == "error":
            return replace(_not_compared(left, None).as_error(f"{side}: {played.reason}"), logs=played.logs)
    if unable := [(side, run.result) for side, run in pair if not (run.stored or run.result.transcript)]:
        side, played = unable[0]
        who = "neither build can" if len(unable) == 2 else f"{side} cannot"
        fields = {field for _, each in unable for field in each.undeclared}
        undeclared = {
            field: sorted({name for _, each in unable for name in each.undeclared.get(field, ())})
            for field in sorted(fields)
        }
        skipped = _not_compared(left, f"{who} play it: {played.reason or 'there is no transcript'}")
        return replace(skipped, undeclared=undeclared)

    one, other = left.result, right.result
    found = comparison.differences(one.case, *(comparable(run.snapshot, one.provider) for run in (left, right)))
    result = _not_compared(left, None)
    if one.transcript and other.transcript:
        result = replace(result, transcript=one.transcript)
        if found:
            result = replace(result, raw=one.raw, raw_ids=one.raw_ids)
            result = replace(result, other=other.transcript, other_raw=other.raw, other_raw_ids=other.raw_ids)
    findings = [_finding(result, each, comparison) for each in found]
    return result.with_only(made_strict(findings) if strict else findings)


def _finding(result: Result, found: Mismatch, comparison: Comparison) -> Finding:
    if _is_json_spacing(found):
        found = found._replace(topic="json-spacing", structure=Structure("the spacing of JSON"))
    finding = comparison.finding(
        result.case, found, f"parity.{found.topic}", Wording("differs", SIDES), result.transcript
    )
    return replace(finding, level="warn") if found.topic in _ONLY_WARN else finding


def _is_json_spacing(found: Mismatch) -> bool:
    if found.structure or not found.is_text:
        return False
    one, other = "\n".join(found.left), "\n".join(found.right)
    try:
        return json.dumps(json.loads(one)) == json.dumps(json.loads(other))
    except (ValueError, RecursionError):  # so the JSON may stand inside a text
        return '{"' in _SPACE_IN_JSON.sub("", one) and _SPACE_IN_JSON.sub("", one) == _SPACE_IN_JSON.sub("", other)
