"""The types of tool that a client runs itself: a function, a custom tool, a shell and a patch tool.

Only a function takes JSON. In the other three, a scripted call's name and arguments travel inside a text.
"""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from handoff_conformance.messages.difference import canonical
from handoff_conformance.providers.base import Issued, ReplyCall
from handoff_conformance.providers.decoding import Object, objects, optional, required, section
from handoff_conformance.providers.encoding import pieces

# An item as `output_item.added` announces it, and the events that then fill in its content.
ItemEvents = tuple[Object, list[tuple[str, Object]]]


class CallType(NamedTuple):
    item: str  # the type of a call's item. Its result has the same type with `_output`
    id_prefix: str
    noun: str  # as in OpenAI's errors


CALL_TYPES = {
    "function": CallType("function_call", "fc_", "function call"),
    "custom": CallType("custom_tool_call", "ctc_", "custom tool call"),
    "shell": CallType("shell_call", "sh_", "shell call"),
    "apply_patch": CallType("apply_patch_call", "apc_", "apply patch call"),
}


def call_item(call: ReplyCall, namespace: str | None, issued: Issued) -> Object:
    arguments = call.raw_args or "{}"  # only Chat Completions is known to send ""
    named = {"name": call.name, **({"namespace": namespace} if namespace else {})}
    fields: Object
    match call.tool_type:
        case "shell":
            action = {"commands": [shlex.join([call.name, arguments])], "max_output_length": None, "timeout_ms": None}
            fields = {"action": action}
        case "apply_patch":
            diff = "".join(f"+{line}\n" for line in arguments.split("\n"))
            fields = {"operation": {"type": "create_file", "path": call.name, "diff": diff}}
        case "custom":
            fields = named | {"input": arguments}
        case _:
            fields = named | {"arguments": arguments}
    if "name" not in fields:
        issued.unnamed_calls[_work_of(fields)] = call.name, arguments
    kind = CALL_TYPES[call.tool_type]
    return {"type": kind.item, "id": issued.new_id(kind.id_prefix), "call_id": call.id, **fields, "status": "completed"}


def _work_of(item: Object) -> str:
    """What a shell or a patch tool is asked to do."""
    operation = section(item, "operation")
    return canonical(section(item, "action").get("commands") or [operation.get("path"), operation.get("diff")])


def name_and_arguments(item: Object, issued: Issued | None) -> tuple[str, str]:
    """A command or a patch that the stand-in did not send in this form is read as a call of its item's type."""
    match item["type"]:
        case "function_call":
            return required(item, "name", str), required(item, "arguments", str)
        case "custom_tool_call":
            return required(item, "name", str), required(item, "input", str)
    work = _work_of(item)
    return (issued.unnamed_calls if issued else {}).get(work, (item["type"], work))


def shell_result(item: Object) -> str:
    required(item, "output", list)
    return "\n".join(filter(None, (text for command in objects(item, "output") for text in _shell_texts(command))))


def _shell_texts(command: Object) -> Iterator[str]:
    yield optional(command, "stdout", "")
    yield optional(command, "stderr", "")
    outcome = section(command, "outcome")
    if outcome.get("exit_code") or outcome.get("type") == "timeout":
        yield f"(failed: {canonical(outcome)})"


def patch_result(item: Object) -> str:
    mark = "(failed)" if required(item, "status", str) == "failed" else ""
    return "\n".join(filter(None, [optional(item, "output", ""), mark]))


def _function_events(item: Object) -> ItemEvents:
    events = _text_events("function_call_arguments", "arguments", item["arguments"], name=item["name"])
    return item | {"status": "in_progress", "arguments": ""}, events


def _custom_events(item: Object) -> ItemEvents:
    return item | {"status": "in_progress", "input": ""}, _text_events("custom_tool_call_input", "input", item["input"])


def _shell_events(item: Object) -> ItemEvents:
    added = "shell_call_command.added", {"command": ""}
    events = [added, *_text_events("shell_call_command", "command", item["action"]["commands"][0])]
    opened = item | {"status": "in_progress", "action": item["action"] | {"commands": []}}
    return opened, [(kind, {"command_index": 0, **fields}) for kind, fields in events]


def _patch_events(item: Object) -> ItemEvents:
    opened = item | {"status": "in_progress", "operation": item["operation"] | {"diff": ""}}
    return opened, _text_events("apply_patch_call_operation_diff", "diff", item["operation"]["diff"])


def _text_events(kind: str, key: str, text: str, **when_done: str) -> list[tuple[str, Object]]:
    done = f"{kind}.done", {**when_done, key: text}
    return [*((f"{kind}.delta", {"delta": piece}) for piece in pieces(text)), done]


CALL_EVENTS = {
    "function_call": _function_events,
    "custom_tool_call": _custom_events,
    "shell_call": _shell_events,
    "apply_patch_call": _patch_events,
}
