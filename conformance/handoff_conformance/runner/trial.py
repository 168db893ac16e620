"""One case on one provider: its runs, plain and streamed, and their results."""

import time
from dataclasses import replace
from typing import NamedTuple

from handoff_conformance.cases.control import plainly_named
from handoff_conformance.cases.load import Case
from handoff_conformance.errors import UserError
from handoff_conformance.judge import snapshot
from handoff_conformance.judge.coverage import exercised
from handoff_conformance.judge.run import Run
from handoff_conformance.judge.transcribe import transcribe
from handoff_conformance.judge.verdict import binds, disagreement, findings, skip_reason
from handoff_conformance.protocol import Hello
from handoff_conformance.results import RACE_RUNS, Finding, Result, status_of
from handoff_conformance.runner.job import SHOWN_LOG_LINES, Job, Played
from handoff_conformance.runner.settings import Settings
from handoff_conformance.spec import EXACT_PROVIDER
from handoff_conformance.standin.providers import PROVIDERS
from handoff_conformance.transcript import without_newlines


class Trial(NamedTuple):
    case: Case
    provider: str
    races: bool = False  # whether a race, if the case invites one, is looked for here


def trials(cases: list[Case], driver: Hello, wanted: list[str]) -> list[Trial]:
    declared = [name for name in PROVIDERS if name in driver["providers"]]
    for name in wanted:
        if name not in declared:
            raise UserError(f"--provider {name}: the driver declares only {', '.join(declared)}")
    providers = [name for name in declared if not wanted or name in wanted]
    return [
        Trial(case, provider, races=provider == providers[0])
        for case in cases
        for provider in providers
        if case.plan.structure or provider == declared[0]  # the neutral rewrite involves no provider
    ]


async def run_trial(job: Job, trial: Trial, settings: Settings) -> list[Result]:
    plain = await _repeated(job, trial, settings, stream=False)
    if not (settings.stream and trial.case.plan.structure):
        return [plain]
    streamed = await _repeated(job, trial, settings, stream=True)
    if _judged(plain) and _judged(streamed) and not streamed.get("racy"):
        one, other = without_newlines([plain["transcript"], streamed["transcript"]])
        _add(streamed, disagreement(one, other, "the plain and the streamed run"))
    return [plain, streamed]


def _judged(result: Result) -> bool:
    return "transcript" in result and result["status"] != "error"


def _add(result: Result, *found: Finding | None) -> None:
    result["findings"] += filter(None, found)
    if result["status"] != "error":
        result["status"] = status_of(result["findings"], "reason" in result)


async def _repeated(job: Job, trial: Trial, settings: Settings, stream: bool) -> Result:
    case, provider, races = trial
    result: Result = {
        "case": case.id,
        "digest": case.digest,
        "description": case.description,
        "provider": provider,
        "stream": stream,
        "status": "skip",
        "findings": [],
        "checked": [],
    }
    if reason := skip_reason(case.plan, provider, stream, job.hello):
        return {**result, "reason": reason}

    def blame() -> None:
        result["status"], result["reason"] = "error", "the SDK went on calling the stand-in after the case was over"

    looks_for_race = case.plan.invites_race and (settings.races_everywhere or (races and not stream))
    started = time.perf_counter()
    runs: list[Result] = []
    while len(runs) < max(settings.repeat, RACE_RUNS if looks_for_race else 1):
        played = await job.play(case.plan, provider, stream, settings.model, blame)
        runs.append(
            _judge(
                {**result, "findings": []}, await _held_to(job, trial, played, settings), played, job.hello, settings
            )
        )
        if runs[-1]["status"] == "error":
            break
    blamed = result["status"] == "error"
    result |= _merged(runs)  # in place, for `blame`
    result["seconds"] = round(time.perf_counter() - started, 3)
    if blamed:
        blame()
    return result


async def _held_to(job: Job, trial: Trial, played: Played, settings: Settings) -> Case:
    """The case, without its leave to refuse if the SDK refuses this team whatever the names."""
    case = trial.case
    if case.plan.may_refuse and played.recording.refusal:
        control = await job.play(plainly_named(case.plan), trial.provider, False, settings.model)
        played.fault = control.fault
        if control.recording.refusal:
            return replace(case, plan=replace(case.plan, may_refuse=False))
    return case


def _merged(runs: list[Result]) -> Result:
    """One result for all the runs: the worst of them, with every rule that any broke."""
    if len(runs) == 1 or runs[-1]["status"] == "error":
        return runs[-1]
    worst = max(runs, key=lambda run: len(run["findings"]))
    worst["runs"] = len(runs)
    for run in runs:
        broken = {finding["rule"] for finding in worst["findings"]}
        others = [finding for finding in run["findings"] if finding["rule"] not in broken]
        for finding in others:
            finding.pop("request", None)  # it points into another transcript
        _add(worst, *others)
    differences = (disagreement(worst["transcript"], run["transcript"], "runs of one script") for run in runs)
    if difference := next(filter(None, differences), None):
        worst["racy"] = True
        _add(worst, difference)
    return worst


def _judge(result: Result, case: Case, played: Played, driver: Hello, settings: Settings) -> Result:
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

    result["checked"] = sorted(
        rule
        for rule in exercised(case.plan, result["provider"], run.arrived) - {"history.rewrite"}
        if binds(rule, driver)
    )
    if recording.unplayable:
        result["reason"] = recording.unplayable
    elif result["stream"] and recording.exchanges and not any(exchange.streamed for exchange in recording.exchanges):
        result["reason"] = "the SDK asked for no stream, so this was only the plain run again"
    found = findings(run)
    for finding in found if settings.strict else ():
        finding["level"] = "fail"
    _add(result, *found)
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
        if not case.plan.structure:
            result["checked"] = sorted([*result["checked"], "history.rewrite"])
        if finding := snapshot.compare(expected, result["transcript"]):
            result["expected"] = expected
            _add(result, finding)
    elif snapshot.worth_keeping(result):
        result["status"] = "error"
        result["reason"] = (
            f"the snapshot {snapshots.path(case.id)} is missing; `handoff-conformance snapshot` writes it"
        )
