"""Rules on the tools that an agent is offered, and on what becomes of its calls."""

from collections.abc import Iterator

from handoff_conformance.cases import wording
from handoff_conformance.cases.plan import MISHAPS
from handoff_conformance.cases.team import Role
from handoff_conformance.difference import canonical
from handoff_conformance.judge.run import Asked, Breach, Run
from handoff_conformance.messages import text_of
from handoff_conformance.text import quote


def name_clashes(run: Run) -> Iterator[Breach]:
    for role, asked in {step.agent: (step.role, asked) for step, asked in run.scripted()}.values():
        reaches = {canonical([tool, {}]): f"the tool {tool}" for tool in role.tools}
        for target in role.targets:
            spelling = run.recording.spelling(role, target, asked.tools)
            call = canonical([spelling["name"], spelling.get("args", {})])
            if call in reaches:
                text = (
                    f"{reaches[call]} and {quote(target)} are both called as {spelling['name']}, so one of them is lost"
                )
                yield Breach("names.legal", text, asked)
            reaches[call] = quote(target)


def offered(run: Run) -> Iterator[Breach]:
    foreign = {name: f"{name}, a tool of another agent" for name in run.plan.tools}
    for role in run.plan.roles.values():
        names = [*wording.transfer_tools("graph", role.member), *wording.transfer_tools("swarm", role.member)]
        foreign |= {name: f"{name}, a way to {role.member}" for name in (*names, wording.delegation_tool(role.member))}
    for spellings in run.recording.built.get("calls", {}).values():
        foreign |= {way["name"]: f"{way['name']}, a way to {target}" for target, way in spellings.items()}
    for step, asked in run.scripted():
        own = _own_tools(run, step.role, asked)
        evidence = [f"  offered: {', '.join(asked.tools) or 'no tools'}"]
        for name in (name for name in own if name not in asked.tools):
            yield Breach("tools.offered", f"it is not offered {own[name]}", asked, evidence)
        for name in asked.tools:
            if name in foreign and name not in own:
                yield Breach(
                    "tools.offered", f"it is offered {foreign[name]}, which it should not have", asked, evidence
                )


def _own_tools(run: Run, role: Role, asked: Asked) -> dict[str, str]:
    ways = {target: run.recording.spelling(role, target, asked.tools)["name"] for target in role.targets}
    return {name: f"its tool {name}" for name in role.tools} | {
        name: f"{name}, its way to {target}" for target, name in ways.items()
    }


def run_once(run: Run) -> Iterator[Breach]:
    extras = [use for use in run.recording.tool_uses if not use.action]
    for step, asked in run.arrived.items():
        # A turn that fails first may rightly leave a call undone.
        if step in run.answered and (step.next in run.arrived or (run.succeeded(step.turn) and not step.optional)):
            for action in step.actions:
                if action.fate in ("runs", "raises") and action not in run.ran:
                    other = next((use for use in extras if use.tool == action.target), None)
                    evidence = [f"- {action.target} {quote(action.args, 160)}"]
                    if other:
                        extras.remove(other)
                        evidence.append(f"+ {other.tool} {quote(other.args, 160)}")
                    fate = "ran with other arguments" if other else "never ran"
                    yield Breach("tools.run-once", f"its call to {action.target} {fate}", asked, evidence)
    for use in extras:
        yield Breach("tools.run-once", f"{use.tool} ran once more than it was called, with {quote(use.args)}")


def mishaps_answered(run: Run) -> Iterator[Breach]:
    for step, asked in run.scripted():
        for action in step.previous.actions if step.previous and step.via == "resume" else ():
            if action.fate in MISHAPS:
                name = run.spelt(action)["name"]
                if action.id in asked.results:
                    told = bool(text_of(asked.messages[asked.results[action.id]]["content"]).strip())
                else:  # a call that is shown with no result is another rule's business
                    told = action.id in asked.call_ids or any(name in text_of(m["content"]) for m in asked.messages)
                if not told:
                    yield Breach(MISHAPS[action.fate], f"it is not told that {name} failed", asked, asked.excerpt())
