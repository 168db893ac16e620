"""One case on one provider: its runs, plain and streamed, and their results."""

import time
from dataclasses import replace
from typing import NamedTuple

from handoff_conformance.documents.errors import UserError
from handoff_conformance.judge.verdict import disagreement, skip_reason
from handoff_conformance.messages.transcript import without_newlines
from handoff_conformance.plan.control import plainly_named
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.results.model import RACE_RUNS, Result
from handoff_conformance.runner.assess import add_checked, add_findings, assess
from handoff_conformance.runner.job import Job, Played
from handoff_conformance.runner.settings import Settings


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
        add_findings(streamed, disagreement(one, other, "the plain and the streamed run"))
        add_checked(streamed, "run.deterministic")
    return [plain, streamed]


def _judged(result: Result) -> bool:
    return "transcript" in result and result["status"] != "error"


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
        held_to = await _held_to(job, trial, played, settings)
        runs.append(assess({**result, "findings": []}, held_to, played, job.hello, settings))
        if runs[-1]["status"] == "error":
            break
        looks_for_race |= settings.races_everywhere and _forked(runs[-1])
    blamed = result["status"] == "error"
    result |= _merged(runs)  # in place, for `blame`
    result["seconds"] = round(time.perf_counter() - started, 3)
    if blamed:
        blame()
    return result


def _forked(result: Result) -> bool:
    """Whether an agent ran out of turn, and so perhaps in a race with the one whose turn it was."""
    return any(finding["rule"] in ("handoff.source-stops", "handoff.first-wins") for finding in result["findings"])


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
    add_checked(worst, "run.deterministic")
    for run in runs:
        broken = {finding["rule"] for finding in worst["findings"]}
        others = [finding for finding in run["findings"] if finding["rule"] not in broken]
        for finding in others:
            finding.pop("request", None)  # it points into another transcript
        add_findings(worst, *others)
    differences = (disagreement(worst["transcript"], run["transcript"], "runs of one script") for run in runs)
    if difference := next(filter(None, differences), None):
        worst["racy"] = True
        add_findings(worst, difference)
    return worst
