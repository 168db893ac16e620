"""One run of a case, made into a result."""

from msgspec.structs import replace

from handoff_conformance.judge.run import Run
from handoff_conformance.judge.transcribe import transcribe
from handoff_conformance.judge.verdict import judge
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.load import Case
from handoff_conformance.results.model import Result, made_strict
from handoff_conformance.runner.played import SHOWN_LOG_LINES, Played
from handoff_conformance.runner.settings import Settings
from handoff_conformance.snapshots.shared import held_to_snapshot


def assess(blank: Result, case: Case, played: Played, config: RunConfig, settings: Settings) -> Result:
    result = _judged(blank, case, played, config, settings).masking(settings.credentials)
    return settings.baseline.compared(result) if settings.baseline else result


def _judged(blank: Result, case: Case, played: Played, config: RunConfig, settings: Settings) -> Result:
    if played.skipped:
        return replace(blank, reason=played.skipped)
    recording = played.recording
    run = Run(played.plan, recording, config)
    outcomes = [outcome for _, outcome in sorted(recording.outcomes.items())]
    failures = filter(None, (recording.refusal, *(outcome.failure for outcome in outcomes)))
    raw_ids = [request.sent_ids for request in run.requests]
    result = replace(
        blank,
        transcript=transcribe(run),
        raw=[request.exchange.body.decode(errors="replace") for request in run.requests],
        raw_ids=raw_ids if any(raw_ids) else (),
        events=[outcome.raw_events for outcome in outcomes] if any(outcome.events for outcome in outcomes) else (),
        errors=tuple(failure.message for failure in failures),
    )
    if played.fault:
        return replace(result.as_error(played.fault), logs=played.logs[-SHOWN_LOG_LINES:])

    findings, checked = judge(run)
    result = replace(result, checked=checked).with_only(made_strict(findings) if settings.strict else findings)
    if run.complete:
        result = held_to_snapshot(result, case, config.driver, settings.snapshots, settings.comparison)
    return replace(result, logs=played.logs) if result.findings and played.logs else result
