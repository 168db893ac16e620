"""What becomes of a reply's calls."""

import re
from collections.abc import Iterator

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.plan.expectations.requests import NoUncalledRun
from handoff_conformance.plan.expectations.tools import ToldOfMishap, ToolRuns
from handoff_conformance.plan.model import Action, Step
from handoff_conformance.standin.recording import ToolUse


def _went_on(run: Run, step: Step) -> bool:
    """A turn that fails first may rightly leave a call undone."""
    return step in run.answered and (step.next in run.arrived or (run.succeeded(step.turn) and not step.optional))


@is_due.register
def _had_its_chance(expected: ToolRuns, run: Run) -> bool:
    return expected.action in run.ran or _went_on(run, expected.step)


@breaches.register
def _tool_runs(expected: ToolRuns, run: Run) -> Iterator[Breach]:
    action, request = expected.action, run.arrived[expected.step]
    if action in run.ran:
        return
    evidence = [f"- {action.target} {quote(action.args, 160)}"]
    if other := next((use for use in run.recording.tool_uses if not use.action and use.tool == action.target), None):
        text = f"its call to {action.target} ran with other arguments"
        yield Breach("arguments-changed", text, request, [*evidence, _line(other)])
    else:
        yield Breach("tool-never-ran", f"its call to {action.target} never ran", request, evidence)


@is_due.register
def _ran_tools(expected: NoUncalledRun, run: Run) -> bool:
    return bool(run.recording.tool_uses)


@breaches.register
def _no_uncalled_run(expected: NoUncalledRun, run: Run) -> Iterator[Breach]:
    calls = (action for step in run.answered if _went_on(run, step) for action in step.actions if action.runs_tool)
    undone = [action.target for action in calls if action not in run.ran]
    for use in (use for use in run.recording.tool_uses if not use.action):
        if use.tool in undone:  # it is that call, with other arguments
            undone.remove(use.tool)
        else:
            text = f"{use.tool} ran more often than it was called by agents that have it"
            yield Breach("tool-ran-uncalled", text, None, [_line(use)])


def _line(use: ToolUse) -> str:
    return f"+ {use.tool} {quote(use.args, 160)}"


@breaches.register
def _told_of_mishap(expected: ToldOfMishap, run: Run) -> Iterator[Breach]:
    request, mishap = run.arrived[expected.step], expected.action
    name = run.spelt(mishap)["name"]
    if mishap.id in request.results:
        is_told = bool(request.result_of(mishap.id)) and not _reads_as_success(run, request, expected)
    else:  # a call that is shown with no result is another requirement's business
        is_told = mishap.id in request.call_ids or _is_told_in_text(run, request, expected)
    if not is_told:
        fate = "was rejected" if mishap.outcome == "rejected" else "failed"
        yield Breach("failure-not-told", f"it is not told that {name} {fate}", request, request.excerpt())


def _beside(expected: ToldOfMishap) -> list[Action]:
    assert expected.step.previous
    return [action for action in expected.step.previous.actions if action is not expected.action]


def _reads_as_success(run: Run, request: ObservedRequest, expected: ToldOfMishap) -> bool:
    """Whether its result is the one that a call beside it gets for succeeding with nothing to say."""

    def nameless(action: Action) -> str:
        result = request.result_of(action.id) or ""
        for name in (run.spelt(action)["name"], action.target, action.id):
            result = result.replace(name, "")
        return result

    silent = (a for a in _beside(expected) if a.outcome in ("runs", "delegates") and not a.result.strip())
    return any(nameless(action) == nameless(expected.action) for action in silent if action.id in request.results)


def _is_told_in_text(run: Run, request: ObservedRequest, expected: ToldOfMishap) -> bool:
    """A tool that is named again after its call, with no word of its own behind that, has an empty result."""
    name = run.spelt(expected.action)["name"]
    if expected.action.result.strip() in request.places:
        return True
    mentions = [text for text in request.texts if name in text]
    if sum(text.count(name) for text in mentions) < 2:
        return bool(mentions)
    others = [run.spelt(action)["name"] for action in _beside(expected)]
    rest, *later_lines = mentions[-1].rpartition(name)[2].split("\n")
    for line in later_lines:
        if any(other in line for other in others):
            break
        rest += line
    before_on_its_line = mentions[-1].rpartition(name)[0].rpartition("\n")[2]
    labels_others_too = any(before_on_its_line + other in mentions[-1] for other in others)
    return bool(re.search(r"\w", rest)) or not labels_others_too
