"""`plan(case)`: what must happen in a case, or why its script cannot happen."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from handoff_conformance.cases.team import Structure
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.text import quote
from handoff_conformance.messages.difference import canonical, plain_numbers
from handoff_conformance.messages.model import Message, parts_of, text_of
from handoff_conformance.plan.model import Plan, Step, Turn
from handoff_conformance.plan.script import Script
from handoff_conformance.plan.texts import Finder, check_distinct
from handoff_conformance.plan.walk import Walk
from handoff_conformance.spec import wording
from handoff_conformance.spec.requirements import EXACT_PROVIDER

_TEAM_FIELDS = ("team", "tools", "turns", "script", "refused", "may_refuse")


def plan(case: dict[str, Any]) -> Plan:
    """Plan a case that fits the schema. Raises a DocumentError if it is impossible."""
    if "messages" in case:
        _forbid(case, _TEAM_FIELDS, "", "a case with messages has no team to play")
        _forbid(case, ("exact",) if case.get("exact") is False else (), "", "only a snapshot can judge the rewrite")
        return Plan(messages=case["messages"], features={"neutralize"})
    structure = Structure(case["team"], list(case.get("tools", {})))
    made = Plan(structure, tools=case.get("tools", {}), features=set(structure.features))
    made.may_refuse = case.get("may_refuse", False) and "refused" not in case
    made.has_snapshot = case.get("exact", True) and not structure.defects and made.pinned <= {EXACT_PROVIDER}
    if "refused" in case:
        _plan_refusal(made, structure, case)
        return made
    for defect in structure.defects:
        if defect.rule != "names.legal":
            raise DocumentError("team", f'{defect.cause}, so the case must say "refused": "{defect.refusal}"')
        if not made.may_refuse:
            raise DocumentError("team", f'{defect.cause}, so the case must say "may_refuse": true')
    script = Script(case, structure.roles)
    walk = Walk(made, structure, script)
    for turn in _turns(case, made):
        walk.play(turn)
    script.check_used()
    made.finder = Finder(made.said)
    untracked = dict.fromkeys(wording.CUSTOMARY, "the spec's own wording") | walk.untracked
    for name, team in structure.teams.items():
        untracked |= {name: "a name", team.get("description", ""): f"the description of {quote(name)}"}
    check_distinct(made.said, made.finder, untracked, walk.rendered)
    _check_told_apart(made)
    return made


def _forbid(holder: dict[str, Any], fields: tuple[str, ...], at: str, cause: str) -> None:
    for field in fields:
        if field in holder:
            raise DocumentError(f"{at}.{field}".removeprefix("."), cause)


def _plan_refusal(made: Plan, structure: Structure, case: dict[str, Any]) -> None:
    made.refusal = next((defect for defect in structure.defects if defect.refusal == case["refused"]), None)
    if not made.refusal:
        raise DocumentError("refused", f"nothing in this team makes it {case['refused']}")
    if any(case.get("script", {}).values()):
        raise DocumentError("script", "a team that is refused asks for no reply")
    if made.refusal.rule == "flow.ports":
        made.features.add("ports")
    else:  # another SDK may support such members, or name its tools otherwise
        made.choices = {"swarm"} if made.refusal.rule == "swarm.member-kinds" else set(structure.kinds)
    if made.refusal.refusal == "unsupported":
        structure.kinds = {structure.team["kind"]}  # an SDK without flows still has to refuse one
    # An SDK that builds lazily may refuse at the first run.
    inputs = {name: name for name in structure.team.get("inputs", ())}
    params = {"conversation": "main", "user": "Hello."} | ({"inputs": inputs} if inputs else {})
    made.turns.append(Turn(0, "main", params, batch=0))


def _turns(case: dict[str, Any], made: Plan) -> Iterator[Turn]:
    """Each turn, checked against the turns that have been walked so far."""
    is_flow = case["team"]["kind"] == "flow"
    if not is_flow and "turns" not in case:
        raise DocumentError("the top level", 'there are no "turns"')
    batch = -1
    for index, given in enumerate(case.get("turns", [{}])):
        at, conversation = f"turns[{index}]", given.get("conversation", "main")
        batch += not (index and given.get("together"))
        earlier = [turn for turn in made.turns if turn.conversation == conversation]
        if given.get("together") and (not index or (earlier and earlier[-1].batch == batch)):
            raise DocumentError(f"{at}.together", "it can only start together with a turn of another conversation")
        if is_flow:
            _forbid(given, ("history",), at, "a flow takes no history")
            if set(given.get("inputs", {})) != set(wanted := case["team"].get("inputs", [])):
                raise DocumentError(f"{at}.inputs", f"the flow's inputs are {quote(wanted)}")
        else:
            _forbid(given, ("inputs",), at, "only a flow takes inputs")
            _check_message(given, at, earlier)
            made.features |= ({"turns"} if earlier else set()) | ({"history"} if given.get("history") else set())
        if len(earlier) < index:
            made.features.add("concurrent")
        params = {"conversation": conversation, "user": given.get("user", "")}
        yield Turn(
            index, conversation, params | {key: given[key] for key in ("inputs", "history") if given.get(key)}, batch
        )


def _check_message(given: dict[str, Any], at: str, earlier: list[Turn]) -> None:
    parts = parts_of(given.get("user", ""))
    if not text_of(parts).strip() and not any(part["type"] == "image" for part in parts):
        raise DocumentError(at, "a turn needs a user message")
    if any(part["type"] == "reasoning" for part in parts):
        raise DocumentError(f"{at}.user", "a user message has no reasoning")
    if earlier:
        _forbid(given, ("history",), at, "only a conversation's first turn has a history")
        if earlier[-1].ending != "output":
            raise DocumentError(at, "the spec does not say how a conversation goes on after a turn that failed")
    _check_history(given.get("history", []), f"{at}.history")


def _check_history(history: list[Message], at: str) -> None:
    """An SDK that passes history on as it is must not be blamed for the history's own faults."""
    waiting: list[str] = []
    for index, message in enumerate([*history, Message(role="user", content="")]):
        if message["role"] == "tool":
            if message["call_id"] not in waiting:
                raise DocumentError(f"{at}[{index}]", f"no open call has the id {quote(message['call_id'])}")
            waiting.remove(message["call_id"])
        elif waiting:
            raise DocumentError(at, f"the call {quote(waiting[0])} has no result directly after it")
        waiting += [call["id"] for call in message.get("calls", ())]


def _concurrent(made: Plan, one: Step, other: Step) -> bool:
    if one.turn != other.turn:
        return made.turns[one.turn].batch == made.turns[other.turn].batch
    forks = ((left, right) for left, right in zip(one.scope, other.scope, strict=False) if left != right)
    return any(left[0] == right[0] for left, right in [*forks][:1])


def _check_told_apart(made: Plan) -> None:
    """What arrives in no fixed order is matched by content, so equal content has to get an equal answer."""
    requests, runs = defaultdict(list), defaultdict(list)
    for step in made.steps:
        held = [sight.said.text for sight in step.sights if sight.need == "required"]
        requests[step.agent, step.reply.get("when"), len(step.own_actions), *held].append(step)
        for action in step.actions:
            if action.fate in ("runs", "raises"):
                runs[action.target, canonical(plain_numbers(action.args))].append((step, action.result))
    for steps in requests.values():
        for one, other in combinations(steps, 2):
            if _concurrent(made, one, other) and _heard(one) != _heard(other):
                raise DocumentError(
                    other.place, f"its request cannot be told from that of {one.place}, which runs at once"
                )
    for (tool, _), calls in runs.items():
        for (one, result), (other, other_result) in combinations(calls, 2) if len({r for _, r in calls}) > 1 else ():
            if result != other_result and (one is other or _concurrent(made, one, other)):
                raise DocumentError(
                    other.place, f"two calls to {tool} run at once with equal arguments but different results"
                )


def _heard(step: Step) -> dict[str, Any]:
    return {key: value for key, value in step.reply.items() if key not in ("label", "after", "repeat")}
