"""Rules on the tools that an agent is offered, and on what becomes of its calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from handoff_conformance.cases.team import Role
from handoff_conformance.documents.text import quote
from handoff_conformance.judge.run import Asked, Breach, Run
from handoff_conformance.messages.difference import canonical
from handoff_conformance.messages.model import text_of
from handoff_conformance.plan.model import MISHAPS
from handoff_conformance.spec import wording
from handoff_conformance.standin.recording import offered_as


def name_clashes(run: Run) -> Iterator[Breach]:
    for role, asked in {step.agent: (step.role, asked) for step, asked in run.scripted()}.values():
        reaches = {canonical([tool, {}]): f"the tool {tool}" for tool in role.tools}
        for target in role.targets:
            spelling = run.recording.spelling(role, target, asked.tools)
            call = canonical([spelling.name, spelling.args])
            if call in reaches:
                text = f"{reaches[call]} and {quote(target)} are both called as {spelling.name}, so one of them is lost"
                yield Breach("names.legal", text, asked)
            reaches[call] = quote(target)


def names_distinct(run: Run) -> Iterator[Breach]:
    """Not every provider refuses this."""
    for asked in run.requests:
        for name, times in Counter(tool["name"] for tool in asked.prompt["tools"]).items():
            if times > 1:
                yield Breach("names.legal", f"it is offered {times} tools named {name}", asked)


def offered(run: Run) -> Iterator[Breach]:
    tools = set(map(wording.identifier, run.plan.tools))
    seen = (name for asked in run.requests for name in asked.tools)
    foreign = {name: f"{name}, a tool of another agent" for name in seen if wording.identifier(name) in tools}
    for role in run.plan.roles.values():
        names = [*wording.transfer_tools("graph", role.member), *wording.transfer_tools("swarm", role.member)]
        foreign |= {name: f"{name}, a way to {role.member}" for name in (*names, wording.delegation_tool(role.member))}
    for spellings in run.recording.built.calls.values():
        foreign |= {way.name: f"{way.name}, a way to {target}" for target, way in spellings.items()}
    for step, asked in run.scripted():
        if step.optional and asked.exchange.withheld and not asked.tools:  # how some SDKs force a last answer
            yield Breach("run.bounded", "an endless cycle ends in a request without tools, not in an error", asked)
            continue
        yield from _choices(run, step.role, asked)
        own = _own_tools(run, step.role, asked)
        evidence = [f"  offered: {', '.join(asked.tools) or 'no tools'}"]
        for name in (name for name in own if name not in asked.tools):
            yield Breach("tools.offered", f"it is not offered {own[name]}", asked, evidence)
        for name in asked.tools:
            if name in foreign and name not in own:
                yield Breach(
                    "tools.offered", f"it is offered {foreign[name]}, which it should not have", asked, evidence
                )


def _choices(run: Run, role: Role, asked: Asked) -> Iterator[Breach]:
    """Where one tool reaches several targets by an argument, the values that its schema lists are the ways."""
    ways: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for target in role.targets:
        spelling = run.recording.spelling(role, target, asked.tools)
        for parameter, value in spelling.args.items():
            ways[spelling.name, parameter][canonical(value)] = target
    members = {canonical(other.member): other.member for other in run.plan.roles.values()}
    for (name, parameter), targets in ways.items():
        properties = asked.tools[name]["parameters"].get("properties") if name in asked.tools else None
        match properties.get(parameter) if isinstance(properties, dict) else None:
            case {"enum": list(values)}:
                listed, evidence = set(map(canonical, values)), [f"  {parameter}: {quote(values, 160)}"]
                for value in sorted(targets.keys() - listed):
                    yield Breach("tools.offered", f"{name} does not list its target {targets[value]}", asked, evidence)
                for value in sorted(listed & members.keys() - targets.keys()):
                    yield Breach("tools.offered", f"{name} lists {members[value]}, which is no target", asked, evidence)


def _own_tools(run: Run, role: Role, asked: Asked) -> dict[str, str]:
    ways = {target: run.recording.spelling(role, target, asked.tools).name for target in role.targets}
    return {offered_as(role, name, asked.tools): f"its tool {name}" for name in role.tools} | {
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
        text = f"{use.tool} ran more often than it was called by agents that have it"
        yield Breach("tools.run-once", text, None, [f"+ {use.tool} {quote(use.args, 160)}"])


def mishaps_answered(run: Run) -> Iterator[Breach]:
    for step, asked in run.scripted():
        for action in step.previous.actions if step.previous else ():
            # Once another transfer has routed, an unknown one is a loser, which an SDK may erase.
            if action.fate in MISHAPS and (step.via == "resume" or (step.via, action.fate) == ("handoff", "raises")):
                name = run.spelt(action)["name"]
                if action.id in asked.results:
                    told = bool(text_of(asked.messages[asked.results[action.id]]["content"]).strip())
                else:  # a call that is shown with no result is another rule's business
                    told = action.id in asked.call_ids or any(name in text_of(m["content"]) for m in asked.messages)
                if not told:
                    yield Breach(MISHAPS[action.fate], f"it is not told that {name} failed", asked, asked.excerpt())
