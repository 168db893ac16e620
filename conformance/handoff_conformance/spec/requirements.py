"""The requirements of docs/spec.md: each id with its level and what makes it bind."""

from typing import Literal, NamedTuple

KINDS = ("agent", "graph", "swarm", "manager", "flow")
# Its clients do not rewrite history, so exact text is compared here: snapshots and parity.
EXACT_PROVIDER = "openai-chat"
# The rule of a finding that a run differs from its snapshot.
SNAPSHOT = "snapshot"


class Requirement(NamedTuple):
    level: Literal["M", "S", "W"]
    feature: str | None = None  # binds only a driver that declares it
    kind: str | None = None  # a W row binds only a driver that is exact for this kind


REQUIREMENTS = {
    "request.accepted": Requirement("M"),
    "request.undisputed": Requirement("S"),
    "calls.answered": Requirement("M"),
    "tools.run-once": Requirement("M"),
    "tools.result-delivered": Requirement("M"),
    "tools.offered": Requirement("M"),
    "tools.error-answered": Requirement("S"),
    "context.own-instructions": Requirement("M"),
    "context.kept": Requirement("M"),
    "context.no-foreign-reasoning": Requirement("S"),
    "names.legal": Requirement("M"),
    "run.output": Requirement("M"),
    "run.deterministic": Requirement("M"),
    "run.bounded": Requirement("S"),
    "run.turns": Requirement("M", "turns"),
    "run.isolated": Requirement("M", "concurrent"),
    "events.spans": Requirement("M", "spans"),
    "handoff.target-runs": Requirement("M"),
    "handoff.source-stops": Requirement("M"),
    "handoff.first-wins": Requirement("M"),
    "handoff.event": Requirement("M", "handoff-events"),
    "graph.tool-name": Requirement("W", kind="graph"),
    "graph.answer": Requirement("W", kind="graph"),
    "graph.no-parallel-flag": Requirement("W", kind="graph"),
    "graph.fall-through": Requirement("M", "fall-through"),
    "history.neutral": Requirement("M", "neutral-history"),
    "history.own-loop-native": Requirement("M", "neutral-history"),
    "history.rewrite": Requirement("W", "neutralize", kind="graph"),
    "swarm.history": Requirement("W", kind="swarm"),
    "swarm.answer": Requirement("W", kind="swarm"),
    "swarm.active-agent": Requirement("M", "turns"),
    "swarm.manager-member": Requirement("M", "manager-members"),
    "swarm.manager-private": Requirement("W", "manager-members", kind="swarm"),
    "swarm.handoff-beats-delegation": Requirement("W", "manager-members", kind="swarm"),
    "swarm.member-kinds": Requirement("W", kind="swarm"),
    "delegation.tool": Requirement("W", kind="manager"),
    "delegation.roster": Requirement("W", kind="manager"),
    "delegation.fan-out": Requirement("M"),
    "delegation.isolated": Requirement("M"),
    "delegation.reply": Requirement("M"),
    "delegation.nested": Requirement("M", "nested-managers"),
    "delegation.worker-failure": Requirement("S"),
    "delegation.visible": Requirement("M", "delegation-events"),
    "flow.ports": Requirement("M", "ports"),
    "flow.inputs-rendered": Requirement("M"),
    "flow.inputs-fresh": Requirement("M"),
    "flow.output": Requirement("M"),
    "flow.fresh-start": Requirement("W", kind="flow"),
}
