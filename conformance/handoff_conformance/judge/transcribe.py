"""Turning a run into a transcript, which is the form that results files and snapshots are made from."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.judge.streamed import shown_replies
from handoff_conformance.messages.difference import canonical, plain_numbers
from handoff_conformance.messages.invented_ids import invented_ids, without_invented_ids
from handoff_conformance.messages.model import Message, Part, content_of, parts_of
from handoff_conformance.messages.transcript import Decision, Request, ToolRun, Transcript
from handoff_conformance.plan.model import Step

_MAY_VARY = re.compile(r"[\w-]*\d[\w-]*")


def transcribe(run: Run) -> Transcript:
    recording, cut = run.recording, _cut_short(run)
    requests = [_request(run, observed) for observed in run.requests]
    for step, observed in run.arrived.items():
        if _works_for(step, cut):
            requests[observed.index]["unsettled"] = True
    transcript: Transcript = {
        "requests": requests,
        "tool_runs": list(_tool_runs(run, cut)),
        "outputs": [outcome.output for _, outcome in sorted(recording.outcomes.items())],
    }
    if pauses := list(_pauses(run)):
        transcript["pauses"] = pauses
    if overlaps := [_overlap(step, recording.overlaps[step]) for step in run.plan.steps if step in recording.overlaps]:
        transcript["overlaps"] = overlaps
    if run.config.stream and run.config.has("streamed-text"):
        transcript["streamed"] = list(shown_replies(run))
    if observations := _observations(run):
        transcript["observations"] = observations
    if recording.cancelled:
        transcript["cancelled"] = [turn + 1 for turn in sorted(recording.cancelled)]
    if recording.refusal:
        transcript = {"refused": recording.refusal.kind, **transcript}
    elif run.plan.structure:
        transcript = {"built": json.loads(json.dumps(to_builtins(recording.built))), **transcript}
    if recording.messages is not None:
        transcript["messages"] = list(map(_tidy, recording.messages))
    return transcript


def _overlap(step: Step, at_once: int) -> str:
    calls = "workers" if all(action.work for action in step.actions) else "calls"
    return f"{calls} run one by one" if at_once == 1 else f"{at_once} {calls} run at once"


def _observations(run: Run) -> list[dict[str, Any]]:
    """What the driver observed, sorted by name and value, since hooks that run side by side report in any order.

    Words with digits are left out of the sort key, since they may be ids or times.
    """
    turns, outcomes = run.plan.turns, run.recording.outcomes
    end = _first_unsettled_batch(run)
    made = (each for index in outcomes if turns[index].batch < end for each in outcomes[index].observations)
    listed = [{"name": each["name"], "value": plain_numbers(each["value"])} for each in made]
    if listed and (invented := invented_ids(request.sent_ids for request in run.requests)):
        listed = json.loads(without_invented_ids(json.dumps(listed), invented))  # an id may be a key too
    return sorted(listed, key=lambda each: (each["name"], _MAY_VARY.sub("", text := canonical(each["value"])), text))


def _first_unsettled_batch(run: Run) -> int:
    """The first batch with a turn that was cancelled, or that failed and has calls or other turns side by side.

    Timing decides how far such a turn gets, and whether what it still observes arrives with a later turn. The script
    says which turns have such calls, so that two builds that fail at different points leave out the same turns.
    """
    turns, sizes = run.plan.turns, Counter(turn.batch for turn in run.plan.turns)
    failed = (turns[index] for index in run.recording.outcomes if not run.succeeded(index))
    unsettled = [turn for turn in failed if sizes[turn.batch] > 1 or any(step.actions[1:] for step in turn.steps)]
    unsettled += [turns[index] for index in run.recording.cancelled]
    return min((turn.batch for turn in unsettled), default=len(turns))


def _cut_short(run: Run) -> set[int]:
    """The indices of the replies with several calls whose turn failed before all their results were sent back.

    How far the other calls had got by then is a matter of timing.
    """
    unfinished = (step for step in run.answered if step.next not in run.arrived and not run.succeeded(step.turn))
    return {step.index for step in unfinished if len(step.actions) > 1}


def _works_for(step: Step, replies: set[int]) -> bool:
    return any(task.step in replies for task in step.scope)


def _tool_runs(run: Run, cut: set[int]) -> Iterator[ToolRun]:
    for step, observed in run.arrived.items():
        for action in (action for action in step.actions if action in run.ran):
            tool_run: ToolRun = {"tool": action.target, "args": plain_numbers(action.args), "request": observed.index}
            if step.index in cut or _works_for(step, cut):
                tool_run["unsettled"] = True
            yield tool_run
    uncalled = (ToolRun(tool=use.tool, args=use.args) for use in run.recording.tool_uses if not use.action)
    yield from sorted(uncalled, key=canonical)


def _pauses(run: Run) -> Iterator[Decision]:
    """The calls that the run paused for, in the script's order, since an SDK may ask about them in any order."""
    asked = {pause.action for pause in run.recording.pauses}
    for step, observed in run.arrived.items():
        for action in (action for action in step.gated_calls if action in asked):
            yield {
                "turn": step.turn + 1,
                "request": observed.index,
                "tool": action.target,
                "args": plain_numbers(action.args),
                "approved": action.outcome != "rejected",
            }


def _request(run: Run, observed: ObservedRequest) -> Request:
    exchange, step = observed.exchange, observed.exchange.step
    request: Request = {
        "agent": exchange.agent,
        "turn": exchange.turn + 1,
        "provider": exchange.provider.name,
        "model": exchange.model,
        "via": step.via if step else "unscripted",
        "system": observed.prompt["system"],
        "messages": observed.messages,
        "tools": plain_numbers(observed.prompt["tools"]),
        "options": observed.prompt["options"],
    }
    if step and step.previous and step.via not in ("resume", "closing"):
        request["source"] = step.previous.agent
    if exchange.refusal:
        request["refused"] = exchange.refusal.rule
    if step in run.answered and step and step.reply.status is None:
        parts: list[Part] = [{"type": "text", "text": "" if run.answered_by_tool(step) else step.text}]
        if exchange.reasons:
            parts.insert(0, {"type": "reasoning", "text": step.reply.reasoning})
        request["reply"] = _tidy({"role": "assistant", "content": parts, "calls": run.recording.replies[step]})
    return request


def _tidy(message: Message) -> Message:
    tidy: Message = {**message, "content": content_of(parts_of(message["content"]))}
    if calls := tidy.pop("calls", None):
        tidy["calls"] = plain_numbers(calls)
    return tidy
