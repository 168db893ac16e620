"""A scripted reply as a model would give it, and what in a request would keep a real model from giving it."""

import json
from collections.abc import Mapping, Set
from dataclasses import replace

from handoff_conformance.cases.model import JsonObject
from handoff_conformance.messages.model import TEXT_INPUT, Call, Prompt
from handoff_conformance.plan.model import Action, Step
from handoff_conformance.plan.spelling import carrier_of
from handoff_conformance.protocol.model import Built
from handoff_conformance.providers.base import ModelReply, Provider, ReplyCall
from handoff_conformance.standin.ids import RunIds
from handoff_conformance.standin.recording import Obstacle


def model_reply(
    step: Step, sent: dict[Action, Call], answers: list[Call], ids: RunIds, tool_types: Mapping[str, str]
) -> ModelReply:
    as_scripted = {action.id: action.raw_args for action, call in sent.items() if call["args"] == action.args}
    calls = tuple(
        replace(
            _reply_call(call, as_scripted.get(call["id"])),
            id=ids.sent(call["id"]),
            tool_type=tool_types.get(call["name"], "function"),
        )
        for call in (*sent.values(), *answers)
    )
    if answers:
        return ModelReply("", step.reply.reasoning, calls)
    if step.reply.stop:
        calls = tuple(map(_cut_off, calls))
    return ModelReply(step.text, step.reply.reasoning, calls, step.reply.text == "", step.reply.stop)


def _reply_call(call: Call, raw_args: str | None) -> ReplyCall:
    if isinstance(call["args"], str):  # not JSON
        return ReplyCall(call["id"], call["name"], {}, call["args"])
    if raw_args is None:
        raw_args = json.dumps(call["args"], ensure_ascii=False, separators=(",", ":"))
    return ReplyCall(call["id"], call["name"], call["args"], raw_args)


def _cut_off(call: ReplyCall) -> ReplyCall:
    """Cut the call off inside its last argument, as a token limit does.

    The parsed arguments then lack that one, since Claude sends an argument only once it is complete.
    """
    return replace(call, args=dict(list(call.args.items())[:-1]), raw_args=call.raw_args.removesuffix('"}'))


def types_of_tools(built: Built, offered: Mapping[str, JsonObject]) -> dict[str, str]:
    """The declared type of each tool that this request offers as that type.

    The same tool may be a function for an agent on another API.
    """
    declared = built.tool_types.items()
    return {name: kind for name, kind in declared if offered.get(carrier_of(built, name, offered)) == TEXT_INPUT}


def obstacle(
    provider: Provider, prompt: Prompt, step: Step, sent: dict[Action, Call], answers: list[Call], offered: Set[str]
) -> Obstacle | None:
    """`offered` names the tools that a model can call, with those that a shell or a patch tool runs."""
    real_calls = [call for action, call in sent.items() if action.outcome != "unknown" and not action.malformed]
    if any(call["name"] not in offered for call in (*real_calls, *answers)):
        return "tool-not-offered"
    if step.reply.status or step.ends_badly:  # no option of a request is sure to prevent these
        return None
    return _obstacle_in_options(provider, prompt, [*sent.values(), *answers])


def _obstacle_in_options(provider: Provider, prompt: Prompt, calls: list[Call]) -> Obstacle | None:
    options, names = prompt["options"], {call["name"] for call in calls}
    choice = options.get("tool_choice")
    if choice == "none":
        return "calls-forbidden" if names else None
    if choice and not (bool(names) if choice == "required" else names == {choice}):
        return "call-forced"
    if len(calls) > 1 and options.get("parallel_tool_calls") is False and provider.honours_parallel_flag:
        return "parallel-calls-off"
    return None
