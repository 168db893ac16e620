"""One run of a case, made into a result."""

from msgspec.structs import replace

from handoff_conformance.judge.coverage import exercised
from handoff_conformance.judge.run import Run
from handoff_conformance.judge.transcribe import transcribe
from handoff_conformance.judge.verdict import binds, findings
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import Result, made_strict
from handoff_conformance.results.snapshots import held_to_snapshot
from handoff_conformance.runner.job import SHOWN_LOG_LINES, Played
from handoff_conformance.runner.settings import Settings

_NEED_A_COMPARISON = {"history.rewrite", "run.deterministic"}


def assess(blank: Result, case: Case, played: Played, driver: Hello, settings: Settings) -> Result:
    recording = played.recording
    run = Run(case.plan, recording, driver)
    outcomes = [outcome for _, outcome in sorted(recording.outcomes.items())]
    failures = filter(None, (recording.refusal, *(outcome.failure for outcome in outcomes)))
    result = replace(
        blank,
        transcript=transcribe(run),
        raw=[asked.exchange.body.decode(errors="replace") for asked in run.requests],
        events=[outcome.raw_events for outcome in outcomes] if any(outcome.events for outcome in outcomes) else (),
        errors=tuple(failure.message for failure in failures),
    )
    if played.fault:
        return replace(result.as_error(played.fault), logs=played.logs[-SHOWN_LOG_LINES:])

    tested = exercised(case.plan, result.provider, run.arrived) - _NEED_A_COMPARISON
    result = replace(result, checked=sorted(rule for rule in tested if binds(rule, driver)))
    if recording.unplayable:
        result = replace(result, reason=recording.unplayable)
    elif result.stream and recording.exchanges and not any(exchange.streamed for exchange in recording.exchanges):
        result = replace(result, reason="the SDK asked for no stream, so this was only the plain run again")
    found = findings(run)
    result = result.with_only(made_strict(found) if settings.strict else found)
    if run.complete:
        result = held_to_snapshot(result, case, driver, settings.snapshots)
    return replace(result, logs=played.logs) if result.findings and played.logs else result
