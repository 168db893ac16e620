"""Drawing each reply at the moment when the walk through the team asks for it."""

import json
from copy import deepcopy

from handoff_conformance.cases.structure import Role
from handoff_conformance.explore import words
from handoff_conformance.explore.dice import Dice
from handoff_conformance.explore.drafts import teams_in
from handoff_conformance.explore.words import Json
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.model import Turn
from handoff_conformance.protocol.design import design_of
from handoff_conformance.protocol.model import exact_kinds

MAX_CALLS_A_TURN = 10  # the default limit of some SDKs
# A turn winds down once it is bound to make this many model calls, which leaves room for the way out of a graph.
_ENOUGH = 7


class Replies:
    def __init__(self, dice: Dice, team: Json) -> None:
        self._dice = dice
        self._steps = len(team.get("steps", [team]))
        self._members = [member["name"] for member in team.get("members", ())]
        self._workers = {worker["name"] for part in teams_in(team) for worker in part.get("workers", ())}
        self._design = design_of(dice.driver.design or {})
        self._results: dict[str, str] = {}
        self._approvals: dict[str, bool] = {}

    def __call__(self, role: Role, turn: Turn) -> Json:
        dice = self._dice
        if not role.workers and (role.siblings or role.tools) and dice.twist("endless"):
            return {"calls": [self._transfer(role) if role.siblings else self._tool(role)], "repeat": True}
        if turn.steps and dice.twist("mishaps", 25 if role.member in self._workers else 8):
            return {"status": dice.pick((400, 403))}
        calls = self._calls(role, _ENOUGH - self._bound_to(turn)) if dice.chance(65 if turn.steps else 92) else []
        if role.only_child and not calls and not dice.feature("fall-through"):
            calls = [self._transfer(role)]
        return self._around(calls, turn)

    def _around(self, calls: list[Json], turn: Turn) -> Json:
        dice = self._dice
        reply: Json = {"reasoning": dice.text("reasoning")} if dice.twist("reasoning", 60) else {}
        if not calls or dice.chance(45):
            reply["text"] = dice.text("text", may_be_blank=True)
        if turn.steps and dice.optional_twist("cancel", 35) and self._may_cancel(turn):
            return reply | self._cancelled(calls)
        return reply | {"calls": calls}

    def _may_cancel(self, turn: Turn) -> bool:
        return all(sum(action.kind == "delegate" for action in step.actions) < 2 for step in turn.steps)

    def _cancelled(self, calls: list[Json]) -> Json:
        if len(calls) == 1 and "result" in calls[0] and "approve" not in calls[0]:
            return {"calls": [calls[0] | {"cancel": True}]}
        return {"calls": calls, "cancel": True}

    def _bound_to(self, turn: Turn) -> int:
        """The model calls that the turn has made, and those that its replies so far oblige it to make."""
        tasks = sum(action.outcome in ("delegates", "worker-fails") for step in turn.steps for action in step.actions)
        return self._steps + tasks + sum(bool(step.actions) or step.via == "fall-through" for step in turn.steps)

    def _calls(self, role: Role, room: int) -> list[Json]:
        dice = self._dice
        makers = [self._tool] * bool(role.tools) + [self._transfer] * bool(role.siblings)
        makers += [self._delegation] * 2 * bool(role.workers)
        calls: list[Json] = []
        most = dice.pick((1, 1, 2, 2, 3, 4)) if self._design[role.team_kind].parallel_calls else 1
        for _ in range(min(room, most) if makers else 0):
            call = self._made_up(role) if dice.twist("mishaps", 15) else dice.pick(makers)(role)
            if not ("handoff" in call and any("handoff" in other for other in calls)) or dice.twist("races"):
                calls.append(call)
        return self._compatible(role, calls)

    def _compatible(self, role: Role, calls: list[Json]) -> list[Json]:
        """Those of the calls that may stand in one reply."""
        ending = [call for call in calls if call.get("tool") == words.ENDING_TOOL]
        if ending and words.ENDING_TOOL in role.tools:
            return [*(call for call in calls if "handoff" not in call and call not in ending), ending[0]]
        # Whether a hand-off beats a delegation is the spec's own choice.
        if "swarm" not in exact_kinds(self._dice.driver) and any("handoff" in call for call in calls):
            return [call for call in calls if "delegate" not in call]
        return calls

    def _tool(self, role: Role) -> Json:
        dice = self._dice
        call: Json = {"tool": dice.pick(role.tools), "args": dice.arguments()}
        # Equal calls may run at once, and then only their results' being equal lets them be matched.
        key = json.dumps(call, sort_keys=True)
        if call["tool"] != words.FAILING_TOOL:
            if key not in self._results:
                self._results[key] = dice.text("result", may_be_blank=call["tool"] != words.ENDING_TOOL)
            call["result"] = self._results[key]
        if call["tool"] == words.GATED_TOOL and not self._approvals.setdefault(key, dice.chance(60)):
            call["approve"] = False
        if dice.twist("arguments", 30):
            call["raw_args"] = json.dumps(call["args"], indent=dice.pick((None, 1))) if call["args"] else ""
        return call

    def _transfer(self, role: Role) -> Json:
        call = {"handoff": self._dice.pick(list(role.siblings))}
        return call | ({"raw_args": self._dice.pick(("", "{ }"))} if self._dice.twist("arguments", 15) else {})

    def _delegation(self, role: Role) -> Json:
        task = self._dice.pick(("", " \n")) if self._dice.twist("blanks", 25) else self._dice.text("task")
        return {"delegate": self._dice.pick(list(role.workers)), "task": task}

    def _made_up(self, role: Role) -> Json:
        """A call to what does not exist, or is another agent's."""
        tools = [{"tool": name} for name in (words.MADE_UP, *self._dice.tools) if name not in role.tools]
        strangers = [name for name in self._members if words.is_plain(name) and name not in role.siblings]
        transfers = [{"handoff": name} for name in (words.MADE_UP, *strangers)] if role.siblings else []
        tasks = [{"delegate": words.MADE_UP, "task": self._dice.text("task")}] if role.workers else []
        return self._dice.pick([*tools[:2], *transfers[:1], *transfers[1:] * 6, *tasks])


def with_workers_reversed(dice: Dice, case: Case) -> Case:
    """Hold some first workers' answers until the last worker's has gone out."""
    data = deepcopy(case.data)
    for step in case.plan.steps:
        ends = [action.awaits[-1] for action in step.actions if action.awaits]
        if len(ends) > 1 and not any(end.reply.repeat for end in ends) and dice.chance(30):
            first, last = (data["script"][end.agent][end.line.position] for end in (ends[0], ends[-1]))
            first["after"] = last["label"] = f"last_of_{step.index}"
    return case if data == case.data else Case.of(case.id, data)
