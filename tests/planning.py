"""Plans for tests."""

from handoff_conformance.judge.run import Run
from handoff_conformance.judge.verdict import judge
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.spelling import spell
from handoff_conformance.protocol.model import Hello, Outcome
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.spec.model import SPEC
from handoff_conformance.spec.requirements import KINDS
from handoff_conformance.standin.recording import Exchange, Recording, ToolUse

FULL = Hello(
    protocol=1,
    name="full",
    language="python",
    packages={},
    kinds=list(KINDS),
    providers=list(PROVIDERS),
    features=sorted(SPEC.features),
)
# No one run can break these: they compare it with another, or with its snapshot.
COMPARED = {"run.deterministic", "history.rewrite"}


def plan(data):
    return Case.of("test", data).plan


def expected_of(made, provider):
    """The requirements that are checked if an SDK that declares everything follows the plan to its end."""
    config = RunConfig(FULL, provider, stream=True)
    recording = Recording(models=dict.fromkeys(made.roles, ""), messages=None if made.structure else made.messages)
    recording.calls = {action: spell(recording.built, action, {}) for action in made.actions}
    recording.tool_uses = [ToolUse(a.target, a.args, a) for a in made.actions if a.runs_tool and not a.is_gated]
    recording.tool_uses += [ToolUse(a.target, {}, None) for a in made.actions if a.outcome == "cut"]
    recording.settings = {name: role.agent.settings for name, role in made.roles.items() if role.agent.settings}
    recording.outcomes = {turn.index: Outcome(output=turn.output) for turn in made.turns}
    recording.cancelled = {turn.index for turn in made.turns if turn.ending == "cancelled"}
    for step in made.steps:
        recording.replies[step] = [recording.calls[action] for action in step.actions]
        calls = [{"id": "earlier", "name": "a_tool", "args": {}}] if step.index else []
        messages = [{"role": "assistant", "content": "", "calls": calls}]
        tools = [{"name": name, "description": "", "parameters": {}} for name in step.role.tools]
        prompt = {"system": "", "messages": messages, "tools": tools, "options": {}}
        exchange = Exchange(
            step.agent, config.provider_of(step.role), "", step.turn, step, prompt, b"{}", [], True, 0, 0
        )
        recording.exchanges.append(exchange)
    return set(judge(Run(made, recording, config)).checked)
