"""The texts in a request: nothing lost, repeated, misplaced or leaked."""

import json
from collections import Counter
from collections.abc import Iterator

from handoff_conformance.documents.text import quote, shorten
from handoff_conformance.judge.evaluation import Breach, breaches, is_due
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.plan.expectations.texts import (
    AnswersItsCall,
    HoldsText,
    InOrder,
    KeptOut,
    LeftBehind,
    NamedRightly,
    NotRepeated,
    Stands,
    TaskGivenOnce,
)
from handoff_conformance.plan.tracking import SYSTEM, TextKind, TrackedText, stands_in

_NOUNS: dict[TextKind, str] = {
    "instructions": "the instructions of {}",
    "system": "the history's system message",
    "user": "the user's text",
    "image": "the user's image",
    "reply": "the reply of {}",
    "reasoning": "the reasoning of {}",
    "result": "the result of {}",
    "error": "the error of {}",
    "argument": "a task from {}",
    "task": "the task from {}",
    "answer": "the answer of {}",
    "note": "the note from {}",
    "closing": "the closing reply of {}",
}


def _noun(tracked: TrackedText) -> str:
    return _NOUNS[tracked.kind].format(tracked.speaker)


def _breach(tracked: TrackedText, how: str, text: str, request: ObservedRequest, evidence: list[str]) -> Breach:
    sort = "task" if tracked.kind == "argument" else tracked.kind
    return Breach(f"{sort}-{how}", text, request, evidence, about=tracked)


@breaches.register
def _stands(expected: Stands, run: Run) -> Iterator[Breach]:
    request, tracked = run.arrived[expected.step], expected.tracked
    if len(request.places.get(tracked.text, ())) < expected.times:
        shown = request.excerpt(SYSTEM, sign=" ") if tracked.kind == "instructions" else request.excerpt()
        yield _breach(tracked, "missing", f"it lacks {_noun(tracked)}", request, [*shown, f"- {shorten(tracked.text)}"])


@breaches.register
def _not_repeated(expected: NotRepeated, run: Run) -> Iterator[Breach]:
    request, tracked = run.arrived[expected.step], expected.tracked
    if len(places := request.places.get(tracked.text, ())) > expected.times:
        text = f"it holds {_noun(tracked)} {len(places)} times"
        yield _breach(tracked, "repeated", text, request, request.excerpt(*dict.fromkeys(places)))


@breaches.register
def _left_behind(expected: LeftBehind, run: Run) -> Iterator[Breach]:
    request, tracked = run.arrived[expected.step], expected.tracked
    if len(places := request.places.get(tracked.text, ())) > expected.times:
        text = f"it still holds {_noun(tracked)}, {quote(tracked.text)}"
        yield _breach(tracked, "passed-on", text, request, request.excerpt(*places))


@breaches.register
def _kept_out(expected: KeptOut, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    for text, places in request.places.items():
        if tracked := expected.texts.get(text):
            message = f"it holds {_noun(tracked)}, {quote(text)}"
            yield _breach(tracked, "leaked", message, request, request.excerpt(*places))


@breaches.register
def _task_given_once(expected: TaskGivenOnce, run: Run) -> Iterator[Breach]:
    """An SDK may word a task so that it stands twice, but then in every request alike, and not as equal messages."""
    request, task = run.arrived[expected.step], expected.task
    places = request.places.get(task.text, [])
    messages = Counter(request.texts[index] for index in set(places) - {SYSTEM})
    times_elsewhere = [
        len(other.places.get(tracked.text, ()))
        for step, other in run.arrived.items()
        for tracked in run.plan.texts
        if step.via == "delegation" and tracked.kind == "task" and tracked.scope == step.scope
    ]
    if max(messages.values(), default=0) > 1 or len(places) > min(filter(None, times_elsewhere), default=len(places)):
        text = f"it holds a second task in the same words, {quote(task.text)}"
        yield _breach(task, "leaked", text, request, request.excerpt(*dict.fromkeys(places)))


@breaches.register
def _in_order(expected: InOrder, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    found = [each.text for each in request.found]
    wanted = Counter(tracked.text for tracked in expected.texts)
    position = 0
    for tracked in expected.texts:
        if len(request.places.get(tracked.text, ())) < wanted[tracked.text]:  # that it is missing is said elsewhere
            continue
        try:
            position = found.index(tracked.text, position) + 1
        except ValueError:
            text = f"{_noun(tracked)}, {quote(tracked.text)}, is out of order"
            yield Breach("out-of-order", text, request, request.excerpt())
            return


@is_due.register
def _has_native_result(expected: AnswersItsCall, run: Run) -> bool:
    request = run.arrived[expected.step]
    return expected.call_id in request.results and expected.tracked.text in request.places


@breaches.register
def _answers_its_call(expected: AnswersItsCall, run: Run) -> Iterator[Breach]:
    request, tracked = run.arrived[expected.step], expected.tracked
    if (index := request.results[expected.call_id]) not in request.places[tracked.text]:
        text = f"{_noun(tracked)} does not answer its own call, {expected.call_id}"
        yield _breach(tracked, "misplaced", text, request, [f"- {shorten(tracked.text)}", *request.excerpt(index)])


@breaches.register
def _named_rightly(expected: NamedRightly, run: Run) -> Iterator[Breach]:
    """A label may stand before its result or behind it, so results are swapped only if neither reading is right."""
    request = run.arrived[expected.step]
    names = {action.id: call["name"] for action, call in run.recording.calls.items()}
    tools = {tracked.text: names[call_id] for call_id, tracked in expected.results.items()}
    if request.results.keys() & expected.results.keys() or len(set(tools.values())) < len(expected.results):
        return
    whole = "\n".join(request.texts)
    if any(whole.count(result) != 1 for result in tools):
        return
    results = sorted(tools, key=whole.index)
    own, gaps = [tools[result] for result in results], _gaps_around(results, whole)
    before = [_last_named(own, gap) for gap in gaps[:-1]]
    is_labelled_behind = all(name in gap for name, gap in zip(own, gaps[1:], strict=True))
    if set(before) != set(own) or is_labelled_behind:
        return
    for result, name in zip(results, before, strict=True):
        if name != tools[result]:
            text = f"the result of {tools[result]} stands under the name of {name}"
            yield Breach("result-misplaced", text, request, request.excerpt(*request.places[result]))


def _gaps_around(pieces: list[str], whole: str) -> list[str]:
    gaps = []
    for piece in pieces:
        gap, _, whole = whole.partition(piece)
        gaps.append(gap)
    return [*gaps, whole]


def _last_named(names: list[str], text: str) -> str | None:
    named = (name for name in names if name in text)
    return max(named, key=lambda name: (text.rindex(name) + len(name), len(name)), default=None)


@breaches.register
def _holds_text(expected: HoldsText, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    whole = [request.prompt["system"], *request.texts, json.dumps(request.prompt, ensure_ascii=False)]
    if not stands_in(expected.text, whole):
        text = f"it lacks {quote(expected.text)}, which the script's `when` asks for"
        yield Breach("when-missing", text, request, request.excerpt())
