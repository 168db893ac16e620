"""How a flow's inputs are rendered into instructions."""

from collections.abc import Iterable, Iterator

from handoff_conformance.cases.structure import PLACEHOLDER
from handoff_conformance.documents.text import shorten
from handoff_conformance.judge.evaluation import Breach, breaches
from handoff_conformance.judge.run import ObservedRequest, Run
from handoff_conformance.plan.expectations.texts import DescriptionNotRendered, Misrendering, Rendered
from handoff_conformance.plan.model import Plan, Step
from handoff_conformance.plan.tracking import SHORT, SYSTEM, TrackedText

_MESSAGES: dict[Misrendering, str] = {
    "inputs-stale": "its instructions hold the inputs of another run",
    "step-output-missing": "an earlier step's output did not reach its instructions",
    "step-output-padded": "its instructions hold more of a step than its final text",
    "inputs-not-rendered": "its inputs are not rendered into its instructions",
}


@breaches.register
def _rendered(expected: Rendered, run: Run) -> Iterator[Breach]:
    step, request = expected.step, run.arrived[expected.step]
    if request.is_misrendered and _diagnose(run.plan, step, request) == expected.fault:
        evidence = [f"- system     {shorten(step.instructions)}", *request.excerpt(SYSTEM)]
        yield Breach(expected.fault, _MESSAGES[expected.fault], request, evidence)


def _diagnose(plan: Plan, step: Step, request: ObservedRequest) -> Misrendering:
    system = request.prompt["system"]
    held = [origin for found in request.found for origin in plan.origins[found.text]]
    if _is_stale(plan, step, system, held):
        return "inputs-stale"
    if any(text not in system for text in step.fed) and not PLACEHOLDER.search(system):
        return "step-output-missing"
    said = (origin.text for origin in held if origin.kind in ("reply", "result", "answer", "reasoning"))
    return "step-output-padded" if step.fed and _any_intrudes(said, step, system) else "inputs-not-rendered"


def _is_stale(plan: Plan, step: Step, system: str, held: list[TrackedText]) -> bool:
    renderings = {origin.text for origin in held if origin.kind == "instructions" and origin.speaker == step.agent}
    inputs = [set((turn.given.inputs or {}).values()) for turn in plan.turns]
    other_inputs = set().union(*inputs) - inputs[step.turn]
    return bool(renderings - {step.instructions.strip()}) or _any_intrudes(other_inputs, step, system)


def _any_intrudes(texts: Iterable[str], step: Step, system: str) -> bool:
    return any(text in system and text not in step.instructions for text in texts)


@breaches.register
def _description_not_rendered(expected: DescriptionNotRendered, run: Run) -> Iterator[Breach]:
    """However a roster is worded, a description in it that has the words around a placeholder has that too."""
    request = run.arrived[expected.step]
    system, description = (" ".join(text.split()) for text in (request.prompt["system"], expected.description))
    pieces = PLACEHOLDER.split(description)
    around, ports = pieces[::2], pieces[1::2]
    is_listed = len("".join(around)) >= SHORT and all(piece in system for piece in around)
    if is_listed and any(f"{{{{{port}}}}}" not in system for port in ports):
        evidence = [f"- {shorten(description)}", *request.excerpt(SYSTEM)]
        yield Breach("description-rendered", f"the description of {expected.worker} is rendered too", request, evidence)
