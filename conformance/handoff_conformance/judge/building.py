"""Rules on building a team: what is refused, and how."""

from collections.abc import Iterator

from handoff_conformance.cases.team import ports
from handoff_conformance.documents.text import quote
from handoff_conformance.judge.run import Breach, Run, error_lines

# What a sound team is owed, by the first of these that it has.
_OWED = {
    "flow": "flow.ports",
    "manager-members": "swarm.manager-member",
    "nested-managers": "delegation.nested",
    "graph": "handoff.target-runs",
    "swarm": "handoff.target-runs",
    "manager": "delegation.fan-out",
    "agent": "run.output",
    "neutralize": "context.kept",
}


def refusals(run: Run) -> Iterator[Breach]:
    plan, refusal = run.plan, run.recording.refusal
    evidence = error_lines("", refusal) if refusal else []
    if defect := plan.refusal:
        if not refusal or refusal.kind != defect.refusal:
            instead = f"the driver says {refusal.kind}" if refusal else "it was accepted"
            text = f"{defect.cause}, so the team must be refused as {defect.refusal}, but {instead}"
            yield Breach(defect.rule, text, None, evidence)
    elif refusal and plan.may_refuse:
        if refusal.kind != "invalid":
            text = f"the team may be refused for its names as invalid, but the driver says {refusal.kind}"
            yield Breach("names.legal", text, None, evidence)
    elif refusal:
        rule = next(rule for has, rule in _OWED.items() if has in plan.kinds | plan.features)
        if rule == "flow.ports" and "ports" not in run.driver.features:
            rule = "flow.output"
        what = "a sound team cannot be built" if plan.structure else "neutralize fails"
        yield Breach(rule, f"{what} ({refusal.kind})", None, evidence)


def flow_ports(run: Run) -> Iterator[Breach]:
    if run.plan.structure and not (run.recording.refusal or run.plan.refusal):
        for step in run.plan.structure.team.get("steps", ()):
            expected, reported = ports(step), run.recording.built.ports.get(step["name"])
            if not reported or any(sorted(reported[side]) != sorted(names) for side, names in expected.items()):
                evidence = [f"- {quote(expected, 160)}", f"+ {quote(reported, 160)}"]
                yield Breach("flow.ports", f"the step {step['name']} has the wrong ports", None, evidence)
