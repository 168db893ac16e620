"""Building a team: what is refused, and how."""

from handoff_conformance.cases.model import Flow, entry_agent
from handoff_conformance.documents.text import quote
from handoff_conformance.judge.check import Check, Checks, error_lines
from handoff_conformance.judge.run import Run

checks = Checks()

# The requirement that refusing a valid team breaks, by the first of these kinds or features that the team has.
_BROKEN_BY_REFUSAL = {
    "flow": "flow.ports",
    "manager-members": "swarm.manager-member",
    "nested-managers": "delegation.nested",
    "graph": "handoff.target-runs",
    "swarm": "handoff.target-runs",
    "manager": "delegation.fan-out",
    "agent": "run.output",
    "neutralize": "context.kept",
}


@checks.build
def valid_team_is_built(run: Run, check: Check) -> None:
    plan = run.plan
    if plan.refusal or plan.may_refuse:
        return
    requirement = next(broken for has, broken in _BROKEN_BY_REFUSAL.items() if has in plan.kinds | plan.features)
    fail = check("flow.output" if requirement == "flow.ports" and not run.terms.has("ports") else requirement)
    if (refusal := run.recording.refusal) and plan.structure:
        fail("team-refused", f"a valid team cannot be built ({refusal.kind})", None, error_lines("", refusal))
    elif refusal:
        fail("rewrite-fails", f"neutralize fails ({refusal.kind})", None, error_lines("", refusal))


@checks.build
def awkward_names_are_refused_only_as_invalid(run: Run, check: Check) -> None:
    if run.plan.may_refuse:
        fail = check("names.legal")
        if (refusal := run.recording.refusal) and refusal.kind != "invalid":
            message = f"the team may be refused for its names as invalid, but the driver says {refusal.kind}"
            fail("refused-otherwise", message, None, error_lines("", refusal))


@checks.build
def defective_team_is_refused(run: Run, check: Check) -> None:
    if defect := run.plan.refusal:
        fail, refusal = check(defect.requirement), run.recording.refusal
        expected = f"{defect.cause}, so the team must be refused as {defect.refusal}"
        if not refusal:
            fail("not-refused", f"{expected}, but it was accepted")
        elif refusal.kind != defect.refusal:
            fail("refused-otherwise", f"{expected}, but the driver says {refusal.kind}", None, error_lines("", refusal))


@checks.build
def flow_steps_have_their_ports(run: Run, check: Check) -> None:
    team = run.plan.structure.team if run.plan.structure else None
    if not isinstance(team, Flow) or run.plan.refusal or run.recording.refusal:
        return
    fail = check("flow.ports")
    for step in team.steps:
        agent, reported = entry_agent(step), run.recording.built.ports.get(step.name)
        ports = {"inputs": agent.inputs, "outputs": agent.outputs}
        if not reported or any(sorted(reported[side]) != sorted(names) for side, names in ports.items()):
            evidence = [f"- {quote(ports, 160)}", f"+ {quote(reported, 160)}"]
            fail("wrong-ports", f"the step {step.name} has the wrong ports", None, evidence)
