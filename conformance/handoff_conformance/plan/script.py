"""Handing out a script's replies, and deciding what becomes of each call in one."""

from collections import Counter
from itertools import count
from typing import Any

from handoff_conformance.cases.team import Role
from handoff_conformance.documents.errors import DocumentError
from handoff_conformance.documents.files import parse_json
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import place, quote
from handoff_conformance.messages.difference import plain_numbers, same
from handoff_conformance.plan.model import Action, Sight
from handoff_conformance.spec import wording

Reply = dict[str, Any]


class Script:
    def __init__(self, case: dict[str, Any], roles: dict[str, Role]) -> None:
        self._replies: dict[str, list[Reply]] = case.get("script", {})
        self._tools: dict[str, Any] = case.get("tools", {})
        self._left = {agent: list(range(len(replies))) for agent, replies in self._replies.items()}
        self._used: set[tuple[str, int]] = set()
        for name, tool in self._tools.items():
            if "result" in tool and "error" in tool:
                raise DocumentError(place(["tools", name]), "a tool has a result or an error, not both")
        for agent in self._replies:
            if agent not in roles:
                raise DocumentError("script", f"there is no agent {quote(agent)}; {suggest(agent, list(roles))}")
        self._check_replies()
        taken = self._given_ids(case)
        self._ids = (name for number in count(1) if (name := f"call_{number}") not in taken)

    def _all(self) -> list[tuple[str, Reply]]:
        return [
            (place(["script", agent, index]), reply)
            for agent, replies in self._replies.items()
            for index, reply in enumerate(replies)
        ]

    def _check_replies(self) -> None:
        labels = Counter(reply["label"] for _, reply in self._all() if "label" in reply)
        for at, reply in self._all():
            if "status" in reply and reply.keys() & {"text", "reasoning", "calls"}:
                raise DocumentError(at, "a reply with a status is a failure, and has no text, reasoning or calls")
            if labels[reply.get("label")] > 1:
                raise DocumentError(f"{at}.label", f"the label {quote(reply['label'])} is used twice")
            if "after" in reply and (reply["after"] not in labels or reply["after"] == reply.get("label")):
                raise DocumentError(f"{at}.after", f"no other reply has the label {quote(reply['after'])}")

    def _given_ids(self, case: dict[str, Any]) -> set[str]:
        history = (message for turn in case.get("turns", ()) for message in turn.get("history", ()))
        taken = {call["id"] for message in history for call in message.get("calls", ())}
        for at, reply in self._all():
            for index, call in enumerate(reply.get("calls", ())):
                if "id" in call:
                    if call["id"] in taken or reply.get("repeat"):
                        raise DocumentError(
                            f"{at}.calls[{index}].id", f"the id {quote(call['id'])} would be used twice"
                        )
                    taken.add(call["id"])
        return taken

    def take(self, agent: str, sights: list[Sight], why: str) -> tuple[Reply, str]:
        """The agent's next reply and its place, for a request that holds these texts."""
        replies, left = self._replies.get(agent, []), self._left.get(agent)
        if not left:
            raise DocumentError(place(["script", agent]), f"{quote(agent)} has no reply left for when {why}")
        index = left[0]
        if "when" in replies[index]:
            held = [sight.said.text for sight in sights if sight.need != "unwanted"]
            fitting = (i for i in left if "when" in replies[i] and any(replies[i]["when"] in text for text in held))
            index = next(fitting, index)
        if not replies[index].get("repeat"):
            left.remove(index)
        self._used.add((agent, index))
        return replies[index], place(["script", agent, index])

    def check_used(self) -> None:
        for agent, left in self._left.items():
            for index in left:
                if (agent, index) not in self._used:
                    raise DocumentError(place(["script", agent, index]), "this reply is never asked for")

    def actions(self, role: Role, reply: Reply, at: str) -> list[Action]:
        calls = reply.get("calls", ())
        if calls and not (role.tools or role.targets):
            raise DocumentError(
                f"{at}.calls", f"{quote(role.name)} is offered no tools, so its model cannot make a call"
            )
        actions = [self._action(role, call, f"{at}.calls[{index}]") for index, call in enumerate(calls)]
        transfers = [action for action in actions if action.fate == "routes"]
        for action in actions if transfers else ():
            if action.fate == "routes" and action is not transfers[0]:
                action.fate = "ignored"
            elif action.fate in ("delegates", "blank"):
                action.fate = "beaten"
        return actions

    def _action(self, role: Role, call: dict[str, Any], at: str) -> Action:
        kind = next(kind for kind in ("tool", "handoff", "delegate") if kind in call)
        action = Action(
            call.get("id") or next(self._ids), role, kind, call[kind], _args(call, at), call.get("raw_args")
        )
        if kind == "tool" and action.target in role.tools:
            tool = self._tools[action.target]
            action.fate = "runs" if "result" in call or "result" in tool else "raises"
            if action.fate == "raises" and "error" not in tool:
                raise DocumentError(at, f"neither this call nor the tool {quote(action.target)} has a result")
            action.result = call.get("result", tool.get("result", tool.get("error")))
        elif kind == "handoff" and action.target in role.siblings:
            action.fate = "routes"
        elif kind == "delegate" and action.target in role.workers:
            action.fate = "delegates" if call["task"].strip() else "blank"
        elif (name := spec_name(action)) in {*role.tools, *(role.spec_tools(target)[0] for target in role.targets)}:
            raise DocumentError(
                at, f"{quote(action.target)} is unknown to {quote(role.name)}, but {name} is one of its tools"
            )
        action.task = call.get("task", "")
        return action


def spec_name(action: Action) -> str:
    """The tool that an action calls, in the spec's wording."""
    if action.kind == "handoff":
        return wording.transfer_tools(action.caller.group, action.target)[0]
    return wording.delegation_tool(action.target) if action.kind == "delegate" else action.target


def _args(call: dict[str, Any], at: str) -> dict[str, Any]:
    if "raw_args" not in call:
        return dict(call.get("args", {}))
    try:
        args = parse_json(call["raw_args"] or "{}")
    except DocumentError as error:
        raise DocumentError(f"{at}.raw_args", str(error)) from None
    if not isinstance(args, dict):
        raise DocumentError(f"{at}.raw_args", "the arguments must be a JSON object")
    if "args" in call and not same(plain_numbers(args), plain_numbers(call["args"])):
        raise DocumentError(f"{at}.raw_args", "it does not say the same as args")
    return args
