from providers.wire import LOOSE, PNG_URL, SCHEMA, STRICT, Example, without


def tool(name="find"):
    return {"type": "function", "function": {"name": name, "description": "Find.", "parameters": SCHEMA}}


def request(*messages, **fields):
    return {"model": "gpt-4.1", "messages": list(messages or [USER]), **fields}


def calls(*ids, name="find", content=None):
    function = {"name": name, "arguments": '{"id": "A7"}'}
    tool_calls = [{"id": id, "type": "function", "function": function} for id in ids]
    return {"role": "assistant", "content": content, "tool_calls": tool_calls}


def result(id, content="Found."):
    return {"role": "tool", "tool_call_id": id, "content": content}


def loop(id="a", name="find"):
    return request(USER, calls(id, name=name), result(id))


def strict(schema):
    return request(tools=[{"type": "function", "function": {"name": "find", "parameters": schema, "strict": True}}])


def typed(schema, **fields):
    return request(response_format={"type": "json_schema", "json_schema": {"name": "o", "schema": schema, **fields}})


def with_parameters(schema):
    return request(tools=[{"type": "function", "function": {"name": "find", "parameters": schema}}])


def after(call_ids):
    return [result(id) for id in call_ids] or [USER]


USER = {"role": "user", "content": "Hi."}
SAID = {"role": "assistant", "content": "Hello."}
TOOLS = [tool()]

UNTYPED_CALL = SAID | {"tool_calls": [without(calls("a")["tool_calls"][0], "type")]}

BROKEN = [
    *(Example("OC-strict-schema", typed(schema, strict=True), typed(schema)) for schema in LOOSE),
    Example("OC-strict-schema", typed({"type": "array"}, strict=True), typed(STRICT, strict=True)),
    Example("OC-tool-schema", with_parameters({"type": "string"}), with_parameters({})),
    Example("OC-tool-schema", strict(without(STRICT, "type")), strict(STRICT)),
    Example("OC-tool-schema", with_parameters(without(SCHEMA, "type")), with_parameters(None), warns=True),
    Example("OC-field-required", request(tools=[without(tool(), "type")]), request(tools=TOOLS)),
    Example("OC-field-required", request(USER, UNTYPED_CALL, result("a")), loop()),
    Example("OC-field-required", typed(SCHEMA, name=None), request(response_format={"type": "json_object"})),
    *(Example("OC-strict-schema", strict(schema), strict(STRICT)) for schema in LOOSE),
    Example("OC-unknown-field", request(max_output_tokens=9), request(max_tokens=9)),
    Example("OC-call-unanswered", request(USER, calls("a", "b"), result("a")), loop()),
    Example("OC-call-unanswered", request(USER, calls("a")), loop()),
    Example("OC-call-unanswered", request(USER, calls("a"), USER, result("a")), loop(), also=("OC-result-orphan",)),
    Example("OC-result-orphan", request(USER, SAID, result("a")), loop()),
    Example("OC-result-wrong-id", request(USER, calls("a"), result("b")), loop(), also=("OC-call-unanswered",)),
    Example(
        "OC-call-id-dup",
        request(USER, calls("a", "a"), result("a"), result("a")),
        request(USER, calls("a", "b"), result("b"), result("a")),
    ),
    Example("OC-call-id-length", loop("a" * 65), loop("a" * 40)),
    Example("OC-call-id-length", loop("a" * 64), loop("a" * 40), warns=True),
    Example("OC-tool-name-pattern", request(tools=[tool("a.b")]), request(tools=[tool("a-b_1")])),
    Example("OC-tool-name-pattern", loop(name="find\n"), loop()),
    Example("OC-tool-name-length", request(tools=[tool("a" * 129)]), request(tools=[tool("a" * 64)])),
    Example("OC-tool-name-length", loop(name="a" * 128), loop(name="a" * 64), warns=True),
    Example("OC-message-name", request(USER | {"name": "Billing Team"}), request(USER | {"name": "Équipe.v2"})),
    Example("OC-content-null", request(USER, SAID | {"content": None}), request(USER, SAID | {"content": ""})),
    Example(
        "OC-content-null", request(USER, calls("a"), result("a", None)), request(USER, calls("a"), result("a", ""))
    ),
    Example(
        "OC-tool-calls-empty", request(USER, SAID | {"tool_calls": []}), request(USER, SAID | {"tool_calls": None})
    ),
    Example(
        "OC-part-type",
        request(USER, SAID | {"content": [{"type": "thinking", "thinking": "Hm."}]}),
        request(USER, SAID | {"content": [{"type": "text", "text": "Hm.", "index": 0}]}),
    ),
    Example(
        "OC-parallel-no-tools", request(parallel_tool_calls=False), request(parallel_tool_calls=False, tools=TOOLS)
    ),
    Example(
        "OC-parallel-model",
        request(model="o3-mini", parallel_tool_calls=False, tools=TOOLS),
        request(model="o3-mini", tools=TOOLS),
    ),
    Example("OC-choice-no-tools", request(tool_choice="auto"), request(tool_choice="auto", tools=TOOLS), warns=True),
    Example("OC-tools-empty", request(tools=[]), request(), warns=True),
    Example("OC-unreadable", request({"role": "robot", "content": "Hi."}), request()),
]

ACCEPTED = {
    "a call id again in a later turn": request(USER, *[calls("a"), result("a")] * 2),
    "bare strings as content parts": request(USER | {"content": ["Hi.", "Hello."]}),
    "tool history without tools": loop(),
    "a user turn with no content": request(without(USER, "content")),
    "an assistant message first": request(SAID, USER),
    "an assistant message last": request(USER, SAID),
    "two tools with one name": request(tools=TOOLS * 2),
    "any character in a call id": loop("a.b:c|d é"),
}

FULL = request(
    {"role": "system", "content": "Be brief."},
    {"role": "developer", "content": [{"type": "text", "text": "Be kind."}]},
    USER | {"content": [{"type": "text", "text": "Hi."}, {"type": "image_url", "image_url": {"url": PNG_URL}}]},
    calls("a", "b", content="Checking."),
    result("a"),
    result("b", [{"type": "text", "text": "Lost."}]),
    SAID,
    USER,
    tools=TOOLS,
    tool_choice={"type": "function", "function": {"name": "find"}},
)
