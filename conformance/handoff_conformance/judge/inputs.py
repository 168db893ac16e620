"""Rules on how a flow's inputs are rendered into instructions."""

from collections.abc import Iterator

from handoff_conformance.cases.team import PLACEHOLDER
from handoff_conformance.documents.text import shorten
from handoff_conformance.judge.run import Asked, Breach, Run
from handoff_conformance.plan.model import Step
from handoff_conformance.plan.texts import SHORT, SYSTEM


def is_misrendered(step: Step, asked: Asked) -> bool:
    template, own = step.role.agent["instructions"].strip(), step.instructions.strip()
    if not (step.role.agent.get("inputs") and own):
        return False
    # After an empty value at their end, the rendered instructions also stand inside the template.
    unrendered = template not in own and template in asked.prompt["system"]
    return unrendered or all(found.text != own for found in asked.found)


def rendered(run: Run) -> Iterator[Breach]:
    renderings = {(said.speaker, said.text) for said in run.plan.said if said.kind == "instructions"}
    given = {value for turn in run.plan.turns for value in turn.params.get("inputs", {}).values()}
    replies = {said.text for said in run.plan.said if said.kind in ("reply", "result", "answer")}
    for step, asked in run.scripted():
        if not is_misrendered(step, asked):
            continue
        system = asked.prompt["system"]
        evidence = [f"- system     {shorten(step.instructions)}", *asked.excerpt(SYSTEM)]
        others = {found.text for found in asked.found} - {step.instructions.strip()}
        foreign = given.difference(run.plan.turns[step.turn].params.get("inputs", {}).values())
        stale = any(value in system and value not in step.instructions for value in foreign)
        if stale or any((step.agent, text) in renderings for text in others):
            yield Breach("flow.inputs-fresh", "its instructions hold the inputs of another run", asked, evidence)
        elif any(text not in system for text in step.fed) and not PLACEHOLDER.search(system):
            yield Breach("flow.output", "an earlier step's output did not reach its instructions", asked, evidence)
        elif step.fed and any(text in system and text not in step.instructions for text in others & replies):
            yield Breach("flow.output", "its instructions hold more of a step than its final text", asked, evidence)
        else:
            yield Breach("flow.inputs-rendered", "its inputs are not rendered into its instructions", asked, evidence)


def roster_untouched(run: Run) -> Iterator[Breach]:
    """However a roster is worded, a description in it that has the words around a placeholder has that too."""
    for step, asked in run.scripted():
        system = " ".join(asked.prompt["system"].split())
        for name, worker in step.role.workers.items() if step.role.agent.get("inputs") else ():
            pieces = PLACEHOLDER.split(description := " ".join(worker.get("description", "").split()))
            around, ports = pieces[::2], pieces[1::2]
            listed = len("".join(around)) >= SHORT and all(piece in system for piece in around)
            if listed and any(f"{{{{{port}}}}}" not in system for port in ports):
                evidence = [f"- {shorten(description)}", *asked.excerpt(SYSTEM)]
                yield Breach("flow.inputs-rendered", f"the description of {name} is rendered too", asked, evidence)
