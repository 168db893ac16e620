"""The form in which a member of a graph or swarm sees what came before."""

from collections.abc import Container, Iterator

from handoff_conformance.documents.text import quote
from handoff_conformance.judge.evaluation import Breach, breaches
from handoff_conformance.judge.run import Run
from handoff_conformance.messages.model import Message, calls_in, parts_of
from handoff_conformance.plan.expectations.history import (
    CallsAsLines,
    ManagerPrivacy,
    NativeSinceEntry,
    NativeThroughout,
    NeutralBeforeEntry,
    NoOthersReasoning,
)
from handoff_conformance.plan.model import Step
from handoff_conformance.spec import wording


def is_native(message: Message, own_calls: Container[str] = (), own_reasoning: Container[str] = ()) -> bool:
    """Whether the message holds a call, result or reasoning beyond the agent's own."""
    if message["role"] == "tool":
        return message["call_id"] not in own_calls
    has_others_call = any(call["id"] not in own_calls for call in message.get("calls", ()))
    return has_others_call or any(text not in own_reasoning for text in _reasoning(message))


def _reasoning(message: Message) -> list[str]:
    parts = parts_of(message["content"])
    return [text for part in parts if part["type"] == "reasoning" and (text := part["text"].strip())]


def _own_reasoning(step: Step) -> dict[str, Step]:
    return {text: own for own in step.earlier_in_visit if (text := own.reply.reasoning.strip())}


@breaches.register
def _neutral_before_entry(expected: NeutralBeforeEntry, run: Run) -> Iterator[Breach]:
    step, request = expected.step, run.arrived[expected.step]
    calls, reasoning = {action.id for action in step.own_actions}, _own_reasoning(step)
    if native := [index for index, message in enumerate(request.messages) if is_native(message, calls, reasoning)]:
        text = "what came before its entry still has calls, results or reasoning"
        yield Breach("history-native", text, request, request.excerpt(*native))


@breaches.register
def _native_since_entry(expected: NativeSinceEntry, run: Run) -> Iterator[Breach]:
    step, request = expected.step, run.arrived[expected.step]
    for action in step.own_actions:
        if action.id not in request.call_ids:
            text = f"its own call {action.id} is no longer a native call"
            yield Breach("own-call-rewritten", text, request, request.excerpt())
    shown = {text for message in request.messages for text in _reasoning(message)}
    for text, own in _own_reasoning(step).items():
        given = run.arrived[own].exchange
        if given.reasons and given.provider.takes_reasoning_back and text not in shown:
            yield Breach("own-reasoning-missing", f"it lacks its own reasoning, {quote(text)}", request)


@breaches.register
def _calls_as_lines(expected: CallsAsLines, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    whole, calls = "\n".join(request.texts), map(run.spelt, expected.step.earlier_calls)
    if not request.tools and not all(wording.call_line_start(call["name"]) in whole for call in calls):
        yield Breach("calls-not-rewritten", "earlier calls are not in the neutral rewrite", request, request.excerpt())


@breaches.register
def _manager_privacy(expected: ManagerPrivacy, run: Run) -> Iterator[Breach]:
    if breach := _privacy_breach(run, expected.step):
        yield breach


def _privacy_breach(run: Run, step: Step) -> Breach | None:
    request = run.arrived[step]
    expected = {run.spelt(call)["id"] for call in step.earlier_calls}
    leads = [other for other in run.plan.steps[: step.index] if other.role.workers and other in run.answered]
    private = {run.spelt(action)["name"] for lead in leads if lead.transfer for action in lead.own_actions}
    shared = {action.id for lead in leads if not lead.actions for action in lead.own_actions}
    for call in calls_in(request.messages):
        if call["id"] not in expected and call["name"] in private:
            text = f"it still holds the manager's call to {call['name']}"
            return Breach("call-passed-on", text, request, request.excerpt())
    if (lost := expected - set(request.call_ids)) and lost <= shared:
        text = f"it lacks the manager's call {min(lost)}, though that visit ended in an answer"
        return Breach("call-missing", text, request, request.excerpt())
    return None


@breaches.register
def _native_throughout(expected: NativeThroughout, run: Run) -> Iterator[Breach]:
    step, request = expected.step, run.arrived[expected.step]
    if _privacy_breach(run, step):
        return
    earlier = [run.spelt(call)["id"] for call in step.earlier_calls]
    if [call_id for call_id in request.call_ids if call_id in earlier] != earlier:
        text = "earlier calls are not all there, native and in order"
        yield Breach("calls-not-native", text, request, request.excerpt())
    elif not request.has_results_in_call_order:
        yield Breach("results-out-of-order", "results are not in call order", request, request.excerpt())


@breaches.register
def _no_others_reasoning(expected: NoOthersReasoning, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    for text, index in request.found:
        thoughts = [origin for origin in run.plan.origins[text] if origin.kind == "reasoning"]
        if thoughts and all(origin.speaker != expected.step.agent for origin in run.plan.origins[text]):
            message = f"it holds the reasoning of {thoughts[0].speaker}"
            yield Breach("reasoning-leaked", message, request, request.excerpt(index))
