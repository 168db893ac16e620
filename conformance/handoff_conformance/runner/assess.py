"""One play of a case, made into an observation."""

from msgspec.structs import replace

from handoff_conformance.documents.secrets import without
from handoff_conformance.judge.run import Run
from handoff_conformance.judge.transcribe import transcribe
from handoff_conformance.judge.verdict import judge
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.load import Case
from handoff_conformance.results.kinds import PROCESS_ENDS
from handoff_conformance.results.observations import Breach, Play, Variant
from handoff_conformance.results.shapes import shape_of
from handoff_conformance.runner.played import SHOWN_LOG_LINES, Played
from handoff_conformance.runner.settings import Settings
from handoff_conformance.snapshots.shared import held_to_snapshot


def assess(case: Case, played: Played, config: RunConfig, settings: Settings) -> Play:
    if played.skipped:
        return Play(skipped=played.skipped)
    variant = Variant(config.provider, config.stream, config.reversed, config.shape)
    play = _judged(case, variant, played, config, settings)
    if shape := shape_of(variant, play):
        senders = ", which only look-alike endpoints send" if shape.look_alike else ""
        under, line = f" (under the shape {shape.name}{senders})", f"  {shape.name}: {shape.summary}"
        # No design explains what shows under one shape alone, so there is no hint.
        named = [replace(b, message=b.message + under, evidence=[*b.evidence, line], hint=None) for b in play.breaches]
        play = replace(play, breaches=named)
    if not (secrets := settings.credentials):
        return play
    breaches = [
        replace(each, message=without(secrets, each.message), evidence=without(secrets, each.evidence))
        for each in play.breaches
    ]
    from_the_sdk = "transcript", "raw", "raw_ids", "events", "error"
    return replace(play, breaches=breaches, **{name: without(secrets, getattr(play, name)) for name in from_the_sdk})


def _judged(case: Case, variant: Variant, played: Played, config: RunConfig, settings: Settings) -> Play:
    recording = played.recording
    run = Run(played.plan, recording, config)
    outcomes = [outcome for _, outcome in sorted(recording.outcomes.items())]
    failures = filter(None, (recording.refusal, *(outcome.failure for outcome in outcomes)))
    raw_ids, transcript = [request.sent_ids for request in run.requests], transcribe(run)
    if played.fault or played.ending:
        transcript["unfinished"] = True
    play = Play(
        transcript=transcript,
        raw=[request.exchange.body.decode(errors="replace") for request in run.requests],
        raw_ids=raw_ids if any(raw_ids) else (),
        events=[outcome.raw_events for outcome in outcomes] if any(outcome.events for outcome in outcomes) else (),
        errors=tuple(failure.message for failure in failures),
        requests_before_race=run.requests_before_race,
        after_other_cases=played.after_other_cases,
    )
    if played.fault:
        return replace(play, error=played.fault, logs=played.logs[-SHOWN_LOG_LINES:])
    if played.ending:  # how much of the case came before that is a matter of timing, so nothing else is judged
        rule, _, kind = PROCESS_ENDS.partition("/")
        breach = Breach(
            rule=rule,
            kind=kind,
            message=played.ending,
            evidence=[f"  | {line}" for line in played.logs[-SHOWN_LOG_LINES:]],
        )
        return replace(play, breaches=[breach], checked=[rule], logs=played.logs)

    breaches, checked = judge(run)
    play = replace(play, breaches=breaches, checked=checked)
    if run.complete:
        play = held_to_snapshot(play, variant, case, config.driver, settings.snapshots, settings.comparison)
    return replace(play, logs=played.logs) if play.breaches and played.logs else play
