"""The W rows: the spec's own wording and choices, which bind only an SDK that is exact."""

from collections.abc import Iterator

from handoff_conformance.documents.text import quote, shorten
from handoff_conformance.judge.run import Asked, Breach, Run
from handoff_conformance.messages.model import Call, calls_in, text_of
from handoff_conformance.plan.model import Step
from handoff_conformance.plan.texts import SYSTEM
from handoff_conformance.results.expected import signature
from handoff_conformance.spec import wording
from handoff_conformance.spec.requirements import EXACT_PROVIDER

_NO_PARAMETERS: dict[str, object] = {"types": {}, "required": []}
_ONE_TASK = {"types": {wording.TASK_ARG: "string"}, "required": [wording.TASK_ARG]}


def tool_shapes(run: Run) -> Iterator[Breach]:
    # Where the spec's own names clash, an SDK that goes on has to find others.
    free_names = bool(run.plan.structure and run.plan.structure.defects)
    for step, asked in run.scripted():
        role = step.role
        for target in role.targets:
            transfer_rule = "graph.tool-name" if role.group == "graph" else "swarm.answer"
            rule, shape = ("delegation.tool", _ONE_TASK) if target in role.workers else (transfer_rule, _NO_PARAMETERS)
            name = run.recording.spelling(role, target, asked.tools).name
            if name not in role.spec_tools(target) and not free_names:
                yield Breach(rule, f"the tool for {target} is {name}, not {role.spec_tools(target)[0]}", asked)
            elif name in asked.tools and (actual := signature(asked.tools[name])) != shape:
                yield Breach(
                    rule, f"{name} has other parameters", asked, [f"- {quote(shape)}", f"+ {quote(actual, 160)}"]
                )
        if role.group == "graph" and "parallel_tool_calls" in asked.prompt["options"]:
            yield Breach("graph.no-parallel-flag", "it sets parallel_tool_calls", asked)


def rosters(run: Run) -> Iterator[Breach]:
    for step, asked in run.scripted():
        if workers := step.role.workers:
            roster = wording.roster((name, worker.get("description", "")) for name, worker in workers.items())
            system = asked.prompt["system"]
            if any(sight.said.kind == "system" for sight in step.sights):  # the history's system text may follow
                fits = roster.rstrip() in system
            else:
                fits = _ends_with(asked, system, roster)
            if not fits:
                evidence = [f"- system     {shorten(step.instructions + roster)}", *asked.excerpt(SYSTEM)]
                yield Breach("delegation.roster", "its instructions do not end in the roster", asked, evidence)


def _ends_with(asked: Asked, text: str, end: str) -> bool:
    """Other providers' clients may trim white space."""
    return text.endswith(end) if asked.exchange.provider == EXACT_PROVIDER else text.rstrip().endswith(end.rstrip())


def transfer_answers(run: Run) -> Iterator[Breach]:
    for step, asked in run.scripted():
        if step.via != "handoff" or not step.previous or not (transfer := step.previous.transfer):
            continue
        group = step.role.group
        for action in step.previous.actions:
            if action.fate in ("routes", "ignored", "beaten"):
                answer = (wording.routed if action is transfer else wording.passed_over)(group, transfer.target)
                if action.id in asked.results:
                    fits = _result(asked, action.id) == answer.strip()
                else:
                    fits = any(answer.strip() in text_of(message["content"]) for message in asked.messages)
                if not fits:
                    rule = "swarm.handoff-beats-delegation" if action.fate == "beaten" else f"{group}.answer"
                    text = f"the call {run.spelt(action)['name']} is not answered in the spec's words"
                    yield Breach(rule, text, asked, [*asked.excerpt(), f"- {answer}"])


def _result(asked: Asked, call_id: str) -> str:
    return text_of(asked.messages[asked.results[call_id]]["content"]).strip()


def swarm_history(run: Run) -> Iterator[Breach]:
    reasoners = {said.text: said.speaker for said in run.plan.said if said.kind == "reasoning"}
    for step, asked in run.scripted():
        if step.role.group != "swarm":
            continue
        calls = list(map(run.spelt, step.earlier_calls))
        expected = [call["id"] for call in calls]
        if asked.exchange.provider == "bedrock" and not asked.tools:
            whole = "\n".join(text_of(message["content"]) for message in asked.messages)
            if not all(f"[Tool call] {call['name']} " in whole for call in calls):
                yield Breach("swarm.history", "earlier calls are not in the neutral rewrite", asked, asked.excerpt())
        elif private := _private_calls(run, step, [c for c in calls_in(asked.messages) if c["id"] not in expected]):
            yield Breach(
                "swarm.manager-private", f"it still holds the manager's call to {private[0]}", asked, asked.excerpt()
            )
        elif (lost := set(expected) - set(asked.call_ids)) and lost <= _answering_managers_calls(run, step):
            text = f"it lacks the manager's call {min(lost)}, though that visit ended in an answer"
            yield Breach("swarm.manager-private", text, asked, asked.excerpt())
        elif [call_id for call_id in asked.call_ids if call_id in expected] != expected:
            yield Breach(
                "swarm.history", "earlier calls are not all there, native and in order", asked, asked.excerpt()
            )
        elif not _in_call_order(asked):
            yield Breach("swarm.history", "results are not in call order", asked, asked.excerpt())
        own = {sight.said.text for sight in step.sights}
        for text, index in asked.found:
            if text in reasoners and text not in own:
                yield Breach(
                    "swarm.history", f"it holds the reasoning of {reasoners[text]}", asked, asked.excerpt(index)
                )


def _private_calls(run: Run, step: Step, unexpected: list[Call]) -> list[str]:
    """The tools of those unexpected calls that a manager of this swarm made before the reply that handed off."""
    handing_off = (other for other in run.plan.steps[: step.index] if other.transfer and other.role.workers)
    private = {run.spelt(a)["name"] for other in handing_off if other in run.answered for a in other.own_actions}
    return [call["name"] for call in unexpected if call["name"] in private]


def _answering_managers_calls(run: Run, step: Step) -> set[str]:
    answering = (other for other in run.plan.steps[: step.index] if other.role.workers and not other.actions)
    return {action.id for other in answering for action in other.own_actions}


def _in_call_order(asked: Asked) -> bool:
    order = [asked.results[call_id] for call_id in asked.call_ids if call_id in asked.results]
    return order == sorted(order)


def delegations(run: Run) -> Iterator[Breach]:
    for step, asked in run.scripted() if run.exact("manager") else ():
        if step.via == "delegation" and not _opens_with(asked, _task(step)):
            yield Breach(
                "delegation.isolated", "the task is not its one message, from the user", asked, asked.excerpt()
            )
        if step.via == "resume" and step.previous and step.role.workers:
            for action in step.previous.actions:
                answered = action.fate == "delegates" and action.result.strip() and action.id in asked.results
                if answered and action.result.strip() in (text := _result(asked, action.id)) != action.result.strip():
                    evidence = [f"- {shorten(action.result)}", f"+ {shorten(text)}"]
                    yield Breach("delegation.reply", f"the answer of {action.target} is wrapped", asked, evidence)
            if not _in_call_order(asked):
                yield Breach("delegation.reply", "results are not in call order", asked, asked.excerpt())


def _task(step: Step) -> str:
    assert step.previous
    return step.previous.actions[step.scope[-1][1]].task


def _opens_with(asked: Asked, text: str | None) -> bool:
    """Whether the request's one message is the user's, and, if a text is given, says just that."""
    roles = [message["role"] for message in asked.messages]
    return roles == ["user"] and (not text or text_of(asked.messages[0]["content"]).strip() == text.strip())


def fresh_steps(run: Run) -> Iterator[Breach]:
    for step, asked in run.scripted():
        if step.via == "step" and not _opens_with(asked, None):
            yield Breach("flow.fresh-start", "it does not start from one user message", asked, asked.excerpt())
