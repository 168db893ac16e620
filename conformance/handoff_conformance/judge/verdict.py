"""Holding a run to every rule that binds its driver."""

from collections import Counter

from handoff_conformance.judge import (
    building,
    context,
    events,
    history,
    inputs,
    requests,
    rewrite,
    routing,
    tools,
    wording,
)
from handoff_conformance.judge.run import Rule, Run
from handoff_conformance.messages.difference import first_difference
from handoff_conformance.messages.transcript import Transcript, settled
from handoff_conformance.plan.model import Plan
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.results.model import Finding
from handoff_conformance.spec.requirements import REQUIREMENTS

# One fault often repeats in every later request.
MAX_FINDINGS_PER_RULE = 3

_OF_ANY_REQUEST = (requests.calls_answered, requests.accepted, requests.no_empty_reply)
RULES: tuple[Rule, ...] = (
    building.refusals,
    building.flow_ports,
    tools.names_distinct,
    routing.script_followed,
    *_OF_ANY_REQUEST,
    tools.offered,
    tools.run_once,
    tools.mishaps_answered,
    inputs.rendered,
    inputs.roster_untouched,
    context.texts,
    history.neutral,
    rewrite.nothing_native,
    rewrite.texts_kept,
    wording.tool_shapes,
    wording.rosters,
    wording.transfer_answers,
    wording.swarm_history,
    wording.delegations,
    wording.fresh_steps,
    events.handoff_events,
    events.delegation_events,
    events.spans,
)
# They cannot fetch an image themselves, so a client would have to.
_NO_REMOTE_IMAGES = {"bedrock", "gemini"}


def binds(rule: str, driver: Hello) -> bool:
    _, feature, kind = REQUIREMENTS[rule]
    return (not feature or feature in driver.features) and (not kind or kind in exact_kinds(driver))


def findings(run: Run) -> list[Finding]:
    found: list[Finding] = []
    counts: Counter[str] = Counter()
    seen: set[tuple[str, str]] = set()
    # Once two targets share a name, calls reach the wrong one, and the script says nothing about the rest.
    checks = (tools.name_clashes, *_OF_ANY_REQUEST) if any(tools.name_clashes(run)) else RULES
    for rule, text, asked, evidence in (breach for check in checks for breach in check(run)):
        if binds(rule, run.driver) and (rule, text) not in seen and counts[rule] < MAX_FINDINGS_PER_RULE:
            seen.add((rule, text))
            counts[rule] += 1
            found.append(
                Finding(
                    rule=rule,
                    level="warn" if REQUIREMENTS[rule].level == "S" else "fail",
                    message=f"{asked.name}: {text}" if asked else text,
                    evidence=tuple(evidence or ()),
                    request=asked.index if asked else None,
                )
            )
    return found


def disagreement(one: Transcript, other: Transcript, between: str) -> Finding | None:
    """The finding for two runs of one script that differ."""
    left, right = settled(one), settled(other)
    if not (difference := first_difference(left, right)):
        return None
    match difference.path:
        case ("requests", int(index), _, *_):  # a request that could not be read differs in everything
            first, second = (side["requests"][index].get("refused") for side in (left, right))
            difference = first_difference(first, second, ("requests", index, "refused")) or difference
    message = f"{between} differ at {difference.where(left, right)}"
    return Finding(rule="run.deterministic", level="fail", message=message, evidence=difference.lines())


def skip_reason(plan: Plan, provider: str, stream: bool, driver: Hello) -> str | None:
    """Why this driver cannot be asked to play the plan."""
    needs = {
        "kind": plan.kinds - set(driver.kinds),
        "feature": (plan.features | ({"stream"} if stream else set())) - set(driver.features),
        "provider": plan.pinned - set(driver.providers),
    }
    for what, lacking in needs.items():
        if lacking:
            return f"the driver does not declare the {what} {min(lacking)}"
    if loose := plan.choices - set(exact_kinds(driver)):
        return f"it rests on a choice of the spec's, and the driver is not exact for {min(loose)}"
    remote = any(said.kind == "image" and not said.text.startswith("data:") for said in plan.said)
    if remote and _NO_REMOTE_IMAGES & {role.agent.get("provider", provider) for role in plan.roles.values()}:
        return "the provider takes no image by URL"
    return None
