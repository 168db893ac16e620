"""What a reply shape adds to the verdict on a case."""

from msgspec.structs import replace

from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Shape
from handoff_conformance.results.model import CHANGE, Finding, Result


def shape_of(result: Result) -> Shape | None:
    """The run's reply shape, from its provider or else from a provider that the case names for an agent."""
    requests = result.transcript["requests"] if result.transcript else []
    names = [result.provider, *(request["provider"] for request in requests)]
    shapes = (shape for name in names if name in PROVIDERS for shape in PROVIDERS[name].shapes)
    return next((shape for shape in shapes if shape.name == result.shape), None)


def without_repeats(result: Result, plainer: list[Result]) -> Result:
    """Without what plainer runs of the case have shown already, so that one fault is reported once."""
    shown = {(finding.rule, finding.kind, finding.request) for run in plainer for finding in run.findings}

    def is_new(finding: Finding) -> bool:
        return finding.rule == CHANGE or shown.isdisjoint(
            (finding.rule, finding.kind, request) for request in (finding.request, None)
        )

    new = list(filter(is_new, result.findings))
    repeated = {finding.rule for finding in result.findings} - {finding.rule for finding in new}
    return replace(result, checked=[each for each in result.checked if each not in repeated]).with_only(new)


def attributed_to(shape: Shape, result: Result, binding: bool) -> Result:
    """With each finding naming the shape. A shape that a sound SDK may never meet only causes warnings."""
    is_optional = shape.is_optional and not binding
    findings = list(result.findings)
    if is_optional and result.status == "error":
        findings = [Finding(rule="run.output", kind="unfinished", level="fail", message=result.reason or "")]
        result = replace(result, status="fail", reason=None)
    senders = ", which only look-alike endpoints send" if shape.look_alike else ""
    named = [
        finding
        if finding.rule == CHANGE
        else replace(
            finding,
            message=f"{finding.message} (under the shape {shape.name}{senders})",
            evidence=[*finding.evidence, f"  {shape.name}: {shape.summary}"],
            level="warn" if is_optional and not _is_refusal_of_real_blocks(shape, finding) else finding.level,
            hint=None,  # no design explains what shows under one shape alone
        )
        for finding in findings
    ]
    return result.with_only(named)


def _is_refusal_of_real_blocks(shape: Shape, finding: Finding) -> bool:
    """An SDK that passes such blocks on has read them, so its users can meet the provider's refusal."""
    return shape.on_request and finding.rule == "request.accepted"
