from handoff_conformance.providers.base import ModelReply, ReplyCall
from providers.examples.openai_responses import REASONING
from providers.wire import PNG, SCHEMA, STRICT, Example, answer, without


def tool(name="find"):
    return {"name": name, "description": "Find.", "input_schema": SCHEMA}


def request(*messages, **fields):
    return {"model": "claude-sonnet-4-6", "max_tokens": 2048, "messages": list(messages or [USER]), **fields}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def text(text="Hi."):
    return {"type": "text", "text": text}


def call(id="a"):
    return {"type": "tool_use", "id": id, "name": "find", "input": {"id": "A7"}}


def result(id="a", **fields):
    return {"type": "tool_result", "tool_use_id": id, "content": "Found.", **fields}


def loop(*before, id="a", **fields):
    return request(USER, assistant(*before, call(id)), user(result(id)), **fields)


def thought(**fields):
    return answer("anthropic", request(thinking={"type": "adaptive"}, **fields))["content"][0]


def strict(*schemas, strict=True):
    return request(tools=[{"name": f"t{n}", "input_schema": each, "strict": strict} for n, each in enumerate(schemas)])


def typed(schema):
    return request(output_config={"format": {"type": "json_schema", "schema": schema}})


def with_property(schema, **keywords):
    return STRICT | {"properties": {"id": schema}, **keywords}


def failed(content):
    return request(USER, assistant(call()), user(result(content=content, is_error=True)))


def after(call_ids):
    return [user(*map(result, call_ids)) if call_ids else USER]


USER = {"role": "user", "content": "Hi."}
SAID = {"role": "assistant", "content": "Hello."}
SYSTEM = {"role": "system", "content": "Be brief."}
OLD, NEW, FABLE = "claude-haiku-4-5-20251001", "claude-opus-4-8", "claude-fable-5-1"
RAISED = {"model": "claude-sonnet-5-6"}
MANUAL = {"type": "enabled", "budget_tokens": 1024}
THINKING, LATER = thought(), thought()
EDITED = THINKING | {"thinking": "Something else."}
BOUND = thought(model=FABLE, system="You route.")
DROPPING = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
RUNNING = request(USER, assistant(call()), user(result(status="running"), result()), SAID, user(result()))
answer("anthropic", request(thinking=MANUAL), ModelReply(calls=(ReplyCall("unthought", "find", {}, "{}"),)))

OPTIONAL = STRICT | {"required": [], "properties": {name: {"type": "string"} for name in "abcd"}}
UNION = with_property({"type": ["string", "null"]})
LINK = with_property({"$ref": "#/$defs/Node"})
FORCED = request(tools=[tool()], tool_choice={"type": "any"}, thinking=MANUAL)

BROKEN = [
    *(
        Example("AN-tool-schema", strict(schema, strict=False), strict({"type": "object"}, strict=False))
        for schema in ({}, {"type": "string"}, SCHEMA | {"anyOf": []})
    ),
    Example("AN-strict-schema", strict(SCHEMA), strict(SCHEMA, strict=False)),
    Example("AN-strict-schema", typed(with_property(SCHEMA)), typed(OPTIONAL)),
    Example(
        "AN-strict-schema",
        typed(with_property({"type": "integer", "minimum": 0})),
        typed(STRICT | {"properties": {"minimum": {"type": "integer"}}}),
    ),
    Example("AN-strict-schema", typed(LINK | {"$defs": {"Node": LINK}}), typed(LINK | {"$defs": {"Node": STRICT}})),
    Example("AN-strict-limit", strict(*[STRICT] * 21), strict(*[STRICT] * 20)),
    Example("AN-strict-limit", strict(*[OPTIONAL] * 6, STRICT | {"required": []}), strict(*[OPTIONAL] * 6)),
    Example("AN-strict-limit", strict(*[UNION] * 16) | typed(UNION), strict(*[UNION] * 16)),
    Example("AN-strict-limit", strict(*[STRICT] * 257) | RAISED, strict(*[STRICT] * 256) | RAISED, warns=True),
    *(
        Example("AN-strict-limit", over | {"model": "claude-sonnet-5-5"}, over | RAISED)
        for over in (strict(*[STRICT] * 21), strict(*[OPTIONAL] * 7), strict(*[UNION] * 17))
    ),
    Example("AN-thinking-forced", FORCED, FORCED | {"thinking": {"type": "adaptive"}}),
    Example(
        "AN-thinking-forced",
        FORCED | {"tool_choice": {"type": "tool", "name": "find"}},
        FORCED | {"tool_choice": {"type": "none"}},
    ),
    *(Example("AN-error-empty", failed(content), failed("Lost.")) for content in ("", [], None)),
    Example("AN-field-required", request(thinking={"type": "enabled"}), request(thinking=MANUAL)),
    Example("AN-field-required", typed(None), typed(STRICT)),
    Example("AN-max-tokens", without(request(), "max_tokens"), request()),
    Example(
        "AN-result-block",
        request(USER, assistant(call()), user(result(content=[{"type": "server_tool_use"}]))),
        request(USER, assistant(call()), user(result(content=[{"type": "document"}]))),
    ),
    Example("AN-text-after-call", request(USER, assistant(call()), SAID, user(result())), loop(text()), warns=True),
    Example("AN-call-unanswered", request(USER, assistant(call("a"), call("b")), user(result("a"))), loop()),
    Example("AN-call-unanswered", request(USER, assistant(call()), model=OLD), loop()),
    Example("AN-result-orphan", request(USER, SAID, user(result())), loop()),
    Example("AN-result-dup", RUNNING, RUNNING | {"tools": [{"type": "wait_20261101"}]}, also=("AN-result-orphan",)),
    Example(
        "AN-result-not-first",
        request(USER, assistant(call()), USER, user(result())),
        request(USER, assistant(call()), user(result(), text())),
    ),
    Example("AN-call-id-dup", request(USER, assistant(call(), call()), user(result())), loop()),
    Example("AN-result-dup", request(USER, assistant(call()), user(result()), user(result())), loop()),
    Example("AN-call-id-pattern", loop(id="a.b"), loop(id="a-b_" * 50)),
    Example("AN-tool-name", request(tools=[tool("a b")]), request(tools=[tool("a-b")])),
    Example("AN-tool-name", request(tools=[tool("a" * 129)]), request(tools=[tool("a" * 128)])),
    Example(
        "AN-tool-name-dup",
        request(tools=[tool("bash"), {"type": "bash_20250124", "name": "bash"}]),
        request(tools=[tool(), {"type": "bash_20250124", "name": "bash"}]),
    ),
    Example("AN-messages-empty", request(system="Be brief.") | {"messages": []}, request()),
    Example("AN-content-empty", request(USER, assistant(), USER), request(USER, assistant(), model=OLD)),
    Example("AN-content-empty", request(USER | {"content": ""}), request()),
    Example("AN-text-empty", loop(text("")), loop(text())),
    Example("AN-text-empty", request(system=[text("")]), request(system="")),
    Example("AN-text-blank", request(user(text(" \n"))), request(user(text(" a\n")))),
    Example("AN-prefill", request(USER, SAID), request(USER, SAID, model=OLD)),
    Example("AN-prefill-space", request(USER, assistant(text("So ")), model=OLD), request(USER, SAID, model=OLD)),
    Example("AN-system-model", request(USER, SYSTEM), request(USER, SYSTEM, model=NEW)),
    *(
        Example(
            "AN-system-position", request(*messages, model=NEW), request(USER, SYSTEM, SYSTEM, SAID, USER, model=NEW)
        )
        for messages in ((SYSTEM, SAID, USER), (USER, SAID, SYSTEM), (USER, SYSTEM, USER))
    ),
    Example("AN-thinking-unsigned", loop(without(THINKING, "signature")), loop(THINKING)),
    Example("AN-thinking-foreign", loop(THINKING | {"signature": ""}), loop(THINKING)),
    *(
        Example("AN-thinking-foreign", loop(THINKING | {"signature": signature}), loop(THINKING), needs_memory=True)
        for signature in (THINKING["signature"][:-4], REASONING["encrypted_content"])
    ),
    Example(
        "AN-thinking-modified", loop(EDITED), request(USER, assistant(EDITED), USER, SAID, USER), needs_memory=True
    ),
    Example("AN-thinking-modified", loop(LATER, THINKING), loop(THINKING, LATER), needs_memory=True),
    *(
        Example("AN-thinking-prefix", bad, good, needs_memory=True)
        for kept in [loop(BOUND, model=FABLE, system="You route.")]
        for bad, good in (
            (kept | {"system": "You refund."}, kept),
            (kept | {"tools": [tool()]}, kept | {"tools": [tool()], "thinking": DROPPING}),
            (kept | {"messages": [USER, *kept["messages"]]}, kept | {"system": "You refund.", "model": NEW}),
        )
    ),
    *(
        Example("AN-thinking-prefix", kept | {"system": "You refund."}, kept, needs_memory=True)
        for model in ("claude-opus-5-5", "claude-sonnet-5-6", "claude-haiku-5-5", "claude-mythos-5-2")
        for kept in [loop(thought(model=model, system="You route."), model=model, system="You route.")]
    ),
    Example("AN-thinking-missing", loop(thinking=MANUAL), loop(THINKING, thinking=MANUAL), warns=True),
    Example(
        "AN-forced-choice",
        request(model="claude-opus-5-5", tools=[tool()], tool_choice={"type": "any"}),
        request(model="claude-haiku-5-5", tools=[tool()], tool_choice={"type": "any"}),
    ),
    Example("AN-block-type", loop({"type": "reasoning"}), request(user({"type": "document", "source": {}}))),
    Example("AN-extra-field", request(parallel_tool_calls=False), request(temperature=0)),
    Example("AN-extra-field", request(USER | {"name": "ann"}), request()),
    Example("AN-extra-field", loop(text() | {"annotations": []}), loop(text() | {"citations": None})),
    Example("AN-unreadable", request(USER | {"role": "tool"}), request()),
]

ACCEPTED = {
    "a call id again in a later turn": request(USER, *[assistant(call()), user(result())] * 2),
    "white space beside other content": loop(text(" ")),
    "a system message on Sonnet 5": request(USER, SYSTEM, model="claude-sonnet-5"),
    "messages of one role in a row": request(
        USER, assistant(call("a")), assistant(call("b")), user(result("b")), user(result("a")), USER
    ),
    "an assistant message first": request(SAID, USER),
    "a result with no content": request(USER, assistant(call()), user(without(result(), "content"))),
    "a tool loop without thinking": loop(thinking={"type": "adaptive"}),
    "a tool loop that the script gave no thinking": loop(id="unthought", thinking=MANUAL),
    "earlier thinking left out": request(USER, assistant(call()), user(result()), SAID, USER, thinking=MANUAL),
    "another Claude's thinking": loop(BOUND),
    "a system message that is only a setting": request({"role": "system", "output_config": {}}, USER, model=NEW),
    "an empty list of tools": request(tools=[]),
    "history that names other tools": loop(tools=[tool("other")]),
}

FULL = request(
    user(text(), {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}),
    assistant(text("Checking."), call("a"), call("b")),
    user(result("a"), result("b", content=[text("Lost.")])),
    SAID,
    USER,
    system=[text("Be brief."), text("Be kind.")],
    tools=[tool() | {"input_schema": {"$schema": "http://json-schema.org/draft-07/schema#", **SCHEMA}}],
    tool_choice={"type": "tool", "name": "find"},
)
