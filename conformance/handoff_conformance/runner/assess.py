"""One run of a case, made into a result."""

from handoff_conformance.judge import snapshot
from handoff_conformance.judge.coverage import exercised
from handoff_conformance.judge.run import Run
from handoff_conformance.judge.transcribe import transcribe
from handoff_conformance.judge.verdict import binds, findings
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import Finding, Result, status_of
from handoff_conformance.runner.job import SHOWN_LOG_LINES, Played
from handoff_conformance.runner.settings import Settings
from handoff_conformance.spec.requirements import EXACT_PROVIDER, SNAPSHOT

_NEED_A_COMPARISON = {"history.rewrite", "run.deterministic"}


def add_checked(result: Result, rule: str) -> None:
    result["checked"] = sorted({*result["checked"], rule})


def add_findings(result: Result, *found: Finding | None) -> None:
    result["findings"] += filter(None, found)
    if result["status"] != "error":
        result["status"] = status_of(result["findings"], "reason" in result)


def assess(result: Result, case: Case, played: Played, driver: Hello, settings: Settings) -> Result:
    recording = played.recording
    run = Run(case.plan, recording, driver)
    result["transcript"] = transcribe(run)
    result["raw"] = [asked.exchange.body.decode(errors="replace") for asked in run.requests]
    outcomes = [outcome for _, outcome in sorted(recording.outcomes.items())]
    if any(outcome.events for outcome in outcomes):
        result["events"] = [outcome.events or [] for outcome in outcomes]
    if failures := list(filter(None, (recording.refusal, *(outcome.failure for outcome in outcomes)))):
        result["errors"] = [failure.message for failure in failures]
    if played.fault:
        return {**result, "status": "error", "reason": played.fault, "logs": played.logs[-SHOWN_LOG_LINES:]}

    tested = exercised(case.plan, result["provider"], run.arrived) - _NEED_A_COMPARISON
    result["checked"] = sorted(rule for rule in tested if binds(rule, driver))
    if recording.unplayable:
        result["reason"] = recording.unplayable
    elif result["stream"] and recording.exchanges and not any(exchange.streamed for exchange in recording.exchanges):
        result["reason"] = "the SDK asked for no stream, so this was only the plain run again"
    found = findings(run)
    for finding in found if settings.strict else ():
        finding["level"] = "fail"
    add_findings(result, *found)
    if run.complete and (result["provider"] == EXACT_PROVIDER or not case.plan.structure):
        _compare(result, case, driver, settings)
    if result["findings"] and played.logs:
        result["logs"] = played.logs
    return result


def _compare(result: Result, case: Case, driver: Hello, settings: Settings) -> None:
    snapshots = settings.snapshots
    if not (snapshots and snapshots.binds(case, driver)):
        return
    if expected := snapshots.stored.get(case.id):
        add_checked(result, SNAPSHOT if case.plan.structure else "history.rewrite")
        if finding := snapshot.compare(expected, result["transcript"]):
            result["expected"] = expected
            add_findings(result, finding)
    elif snapshot.worth_keeping(result):
        result["status"] = "error"
        result["reason"] = (
            f"the snapshot {snapshots.path(case.id)} is missing; `handoff-conformance snapshot` writes it"
        )
