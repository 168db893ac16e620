"""Rules on the texts in a request: nothing lost, repeated, misplaced or leaked."""

from collections import defaultdict
from collections.abc import Iterator

from handoff_conformance.documents.text import quote, shorten
from handoff_conformance.judge.inputs import is_misrendered
from handoff_conformance.judge.run import Asked, Breach, Run
from handoff_conformance.plan.model import Sight, Step
from handoff_conformance.plan.texts import SYSTEM, Kind, Said

_NOUNS: dict[Kind, str] = {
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
}
# The spec does not say that these stand only once.
_MAY_REPEAT: set[Kind] = {"argument", "task", "error", "reasoning"}


def texts(run: Run) -> Iterator[Breach]:
    origins: dict[str, list[Said]] = defaultdict(list)
    for said in run.plan.said:
        origins[said.text].append(said)
    failing = (step for step in run.plan.steps if any(action.fate == "worker-fails" for action in step.actions))
    beside_failure = {action.id for step in failing for action in step.actions if action.fate == "delegates"}
    for step, asked in run.scripted():
        places: dict[str, list[int]] = defaultdict(list)
        for found in asked.found:
            places[found.text].append(found.message)
        sights: dict[str, list[Sight]] = defaultdict(list)
        for sight in step.sights:
            if sight.need == "required" and sight.said.call_id in beside_failure and sight.said.text not in places:
                sight = sight._replace(rule="delegation.worker-failure")  # good SDKs cancel the siblings, too
            sights[sight.said.text].append(sight)
        if is_misrendered(step, asked):  # whatever stands in those instructions is part of that fault
            places = {text: rest for text, at in places.items() if (rest := [i for i in at if i != SYSTEM])}
            del sights[step.instructions.strip()]
        wrong = {text: breach for text in sights if (breach := _miscounted(sights[text], places.get(text, []), asked))}
        yield from wrong.values()
        yield from _misplaced([sight for sight in step.sights if sight.said.text not in wrong], asked, places)
        for text in (text for text in places if text not in sights):
            said, rule = _leak(run, step, origins[text])
            yield Breach(rule, f"it holds {_noun(said)}, {quote(text)}", asked, asked.excerpt(*places[text]))


def _noun(said: Said) -> str:
    return _NOUNS[said.kind].format(said.speaker)


def _miscounted(sights: list[Sight], places: list[int], asked: Asked) -> Breach | None:
    required = [sight for sight in sights if sight.need == "required"]
    allowed = [sight for sight in sights if sight.need != "unwanted"]
    if len(places) < len(required):
        said, rule, _ = required[-1]
        shown = asked.excerpt(SYSTEM, sign=" ") if said.kind == "instructions" else asked.excerpt()
        return Breach(rule, f"it lacks {_noun(said)}", asked, [*shown, f"- {shorten(said.text)}"])
    if len(places) <= len(allowed) or any(sight.said.kind in _MAY_REPEAT for sight in allowed):
        return None
    if len(places) <= len(sights) or (not allowed and sights[-1].said.kind in _MAY_REPEAT):
        said, rule, _ = sights[-1]
        return Breach(rule, f"it still holds {_noun(said)}, {quote(said.text)}", asked, asked.excerpt(*places))
    said, rule, _ = (allowed or sights)[-1]
    return Breach(rule, f"it holds {_noun(said)} {len(places)} times", asked, asked.excerpt(*dict.fromkeys(places)))


def _misplaced(sights: list[Sight], asked: Asked, places: dict[str, list[int]]) -> Iterator[Breach]:
    found = (found.text for found in asked.found)
    in_order = True
    for said, rule, need in sights:
        if need != "required":
            continue
        if in_order and said.kind in ("user", "reply") and said.text not in found:  # `in` moves the iterator on
            in_order = False
            yield Breach(rule, f"{_noun(said)}, {quote(said.text)}, is out of order", asked, asked.excerpt())
        if said.call_id in asked.results and (index := asked.results[said.call_id]) not in places[said.text]:
            evidence = [f"- {shorten(said.text)}", *asked.excerpt(index)]
            yield Breach(rule, f"{_noun(said)} does not answer its own call, {said.call_id}", asked, evidence)


def _leak(run: Run, step: Step, origins: list[Said]) -> tuple[Said, str]:
    """The likeliest source of a text that has no place in this request, and the rule that keeps it out."""
    turns = run.plan.turns
    near = (said for said in origins if turns[said.turn].conversation == turns[step.turn].conversation)
    said = next(near, origins[0])
    if said.kind == "instructions":
        return said, "context.own-instructions"
    if turns[said.turn].conversation != turns[step.turn].conversation:
        return said, "run.isolated"
    if said.scope[: len(step.scope)] != step.scope:
        return said, "delegation.isolated"
    if said.scope != step.scope:
        return said, "delegation.reply"
    return said, "context.no-foreign-reasoning" if said.kind == "reasoning" else "context.kept"
