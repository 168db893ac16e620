"""The miniature's model client: Chat Completions, to and from the suite's message form."""

import json
from uuid import uuid4

import handoff_kit as kit


def user(content):
    return {"role": "user", "content": content}


def result(call, text):
    return {"role": "tool", "call_id": call["id"], "content": text}


def is_readable(call):
    """Arguments that are not JSON stay a string."""
    return isinstance(call["args"], dict)


def tool(name, description, **properties):
    required = {"required": list(properties)} if properties else {}
    parameters = {"type": "object", "properties": properties} | required
    return {"name": name, "description": description, "parameters": parameters}


def body(model, system, messages, tools):
    functions = [{key: tool[key] for key in ("name", "description", "parameters")} for tool in tools]
    return {
        "model": model["id"],
        "messages": [{"role": "system", "content": system}, *map(_wire, messages)],
    } | ({"tools": [{"type": "function", "function": function} for function in functions]} if tools else {})


async def post(model, body):
    return await kit.acall_tool(f"{model['base_url']}/chat/completions", body)


async def complete(model, body):
    choice = (await post(model, body))["choices"][0]
    if choice["finish_reason"] == "length" or choice["message"]["refusal"]:
        raise RuntimeError("the reply is cut off or refused")
    return reply_of(choice["message"])


def reply_of(reply):
    calls = list(map(_call, reply.get("tool_calls") or ()))
    return {"role": "assistant", "content": reply["content"] or "", "calls": calls}


def _call(call):
    """Some look-alike endpoints give a call no id."""
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    return {"id": call["id"] or uuid4().hex, "name": name, "args": _parsed(arguments or "{}")}


def _parsed(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def _wire(message):
    content = message["content"]
    wire = {"role": message["role"], "content": content if isinstance(content, str) else list(map(_part, content))}
    if message["role"] == "tool":
        wire["tool_call_id"] = message["call_id"]
    for call in message.get("calls", ()):
        function = {"name": call["name"], "arguments": json.dumps(call["args"] if is_readable(call) else {})}
        wire.setdefault("tool_calls", []).append({"id": call["id"], "type": "function", "function": function})
    return wire


def _part(part):
    return {"type": "image_url", "image_url": {"url": part["url"]}} if part["type"] == "image" else part
