from dataclasses import replace

from providers.wire import LOOSE, PNG_URL, REPLY, SCHEMA, STRICT, Example, answer, side, without


def tool(name="find"):
    return {"type": "function", "name": name, "description": "Find.", "parameters": SCHEMA}


def request(*items, **fields):
    return {"model": "gpt-5.5", "input": list(items or [USER]), **fields}


def call(id="a", name="find"):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": '{"id": "A7"}'}


def result(id="a", output="Found."):
    return {"type": "function_call_output", "call_id": id, "output": output}


def said(kind, text="Hello."):
    return {"role": "assistant", "content": [{"type": kind, "text": text}]}


def replay(*items, **fields):
    return request(USER, *items, *RESULTS, **fields)


def strict(schema):
    return request(tools=[tool() | {"parameters": schema, "strict": True}])


def typed(schema, **fields):
    return request(text={"format": {"type": "json_schema", "name": "o", "schema": schema, **fields}})


def added(*tools):
    return {"type": "additional_tools", "role": "developer", "tools": list(tools)}


def after(call_ids):
    return [result(id) for id in call_ids] or [USER]


USER = {"role": "user", "content": "Hi."}
SAID = said("output_text")
LOOP = request(USER, call(), result())
ORDERS = {"type": "namespace", "name": "orders", "description": "Orders.", "tools": [tool()]}
FIRST = answer("openai-responses", request())
REASONING, MESSAGE, *CALLS = OUTPUT = FIRST["output"]
REST = OUTPUT[1:]
UNSTORED = answer("openai-responses", request(store=False))
RESULTS = [result("c1"), result("c2")]
WITHOUT_IDS = [without(item, "id") for item in REST]
BY_ID = without(REASONING, "encrypted_content")
REPLAYED = replay(*OUTPUT)
CONTINUED = request(*RESULTS, previous_response_id=FIRST["id"])
BY_REFERENCE = replay(*({"type": "item_reference", "id": item["id"]} for item in OUTPUT))

CONVERSATION = side("openai-responses", "POST", "/v1/conversations")["id"]
LEFT_OPEN = side("openai-responses", "POST", "/v1/conversations", {"items": [USER, call()]})["id"]

ONLY_CALLS = answer("openai-responses", request(), replace(REPLY, text=""))["output"]
CALLS_WITHOUT_IDS = [without(item, "id") for item in ONLY_CALLS[1:]]

BROKEN = [
    *(Example("OR-strict-schema", typed(schema, strict=True), typed(schema)) for schema in LOOSE),
    Example("OR-tool-schema", strict({"type": "array"}), request(tools=[without(tool(), "parameters")])),
    Example("OR-tool-schema", request(tools=[tool() | {"parameters": {"anyOf": []}}]), strict(STRICT), warns=True),
    Example("OR-tool-name", request(added(tool("a b")), USER), request(added(tool()), USER)),
    Example("OR-field-required", typed(None), typed(STRICT, strict=True)),
    Example("OR-field-required", typed(SCHEMA, name=None), request(text={"format": {"type": "json_object"}})),
    Example("OR-field-required", replay(without(REASONING, "summary"), *REST), REPLAYED),
    *(
        Example(
            "OR-reasoning-no-follower",
            replay(reasoning, *CALLS_WITHOUT_IDS),
            replay(reasoning, *ONLY_CALLS[1:]),
            warns=True,
            needs_memory=True,
        )
        for reasoning in (ONLY_CALLS[0], {"type": "item_reference", "id": ONLY_CALLS[0]["id"]})
    ),
    *(Example("OR-strict-schema", strict(schema), strict(STRICT)) for schema in LOOSE),
    Example("OR-unknown-field", request(response_format={}), request(text={})),
    Example(
        "OR-effort-model", request(model="gpt-4o", reasoning={"effort": "low"}), request(model="gpt-4o", reasoning={})
    ),
    Example(
        "OR-conversation-not-found",
        request(conversation="conv_a"),
        request(conversation=CONVERSATION),
        needs_memory=True,
    ),
    Example("OR-two-histories", request(conversation=CONVERSATION, previous_response_id=FIRST["id"]), CONTINUED),
    Example(
        "OR-call-unanswered",
        request(conversation=LEFT_OPEN),
        request(result(), conversation=LEFT_OPEN),
        needs_memory=True,
    ),
    Example("OR-call-unanswered", request(USER, call()), request(USER, call() | {"async": True})),
    Example("OR-call-unanswered", CONTINUED | {"input": "Hi."}, CONTINUED, needs_memory=True),
    Example(
        "OR-call-namespace",
        request(USER, call(), result(), tools=[ORDERS]),
        request(USER, call() | {"namespace": "orders"}, result(), tools=[ORDERS]),
    ),
    Example("OR-call-namespace", LOOP | {"tools": [ORDERS]}, LOOP | {"tools": [ORDERS, tool()]}),
    Example("OR-call-namespace", LOOP | {"tools": [ORDERS]}, LOOP | {"tools": [ORDERS | {"tools": [tool("other")]}]}),
    Example("OR-result-orphan", request(USER, result()), request(USER, without(result(), "call_id"))),
    Example("OR-reasoning-no-follower", request(USER, REASONING, USER), REPLAYED, needs_memory=True),
    Example("OR-reasoning-no-follower", replay(REASONING, *WITHOUT_IDS), REPLAYED, needs_memory=True),
    Example(
        "OR-reasoning-no-follower",
        replay(REASONING, *WITHOUT_IDS),
        replay(UNSTORED["output"][0], *WITHOUT_IDS, store=False),
        needs_memory=True,
    ),
    Example("OR-item-no-reasoning", replay(*REST), replay(*WITHOUT_IDS), needs_memory=True),
    Example("OR-item-no-reasoning", replay(without(REASONING, "id"), *REST), REPLAYED, needs_memory=True),
    Example("OR-item-id-dup", request(USER, *[SAID | {"id": "msg_1"}] * 2), request(USER, SAID | {"id": "msg_1"})),
    Example("OR-item-id-dup", CONTINUED | {"input": [MESSAGE, *RESULTS]}, CONTINUED, needs_memory=True),
    Example("OR-item-id-prefix", request(USER, SAID | {"id": "chatcmpl-1"}), request(USER, SAID | {"id": None})),
    Example("OR-item-id-prefix", request(USER, SAID | {"id": "msg-1"}), request(USER, SAID), warns=True),
    Example("OR-item-not-found", request(USER, BY_ID | {"id": "rs_1"}, SAID), replay(BY_ID, *REST), needs_memory=True),
    Example(
        "OR-item-not-found",
        replay(without(UNSTORED["output"][0], "encrypted_content"), *UNSTORED["output"][1:], store=False),
        replay(*UNSTORED["output"], store=False),
        needs_memory=True,
    ),
    Example("OR-item-not-found", request(USER, {"id": "msg_1"}), BY_REFERENCE, needs_memory=True),
    Example("OR-previous-not-found", request(previous_response_id=UNSTORED["id"]), CONTINUED, needs_memory=True),
    Example("OR-encrypted-foreign", replay(REASONING | {"encrypted_content": "x"}, *REST), REPLAYED, needs_memory=True),
    Example(
        "OR-reasoning-content",
        replay(REASONING | {"content": [{"type": "reasoning_text", "text": "Hm."}]}, *REST),
        replay(REASONING | {"content": []}, *REST),
        warns=True,
    ),
    Example("OR-reasoning-wrong-model", REPLAYED | {"model": "gpt-4.1"}, REPLAYED | {"model": "o3"}, warns=True),
    Example("OR-message-name", request(USER | {"name": "ann"}), request(USER)),
    Example(
        "OR-reasoning-status",
        replay(REASONING | {"status": None}, *REST),
        replay(REASONING | {"status": "completed"}, *REST),
    ),
    Example("OR-part-type", request(USER, said("input_text")), request(USER, SAID | {"content": "Hi."}), warns=True),
    Example("OR-part-unknown", request(USER, said("thinking")), request(USER, SAID)),
    Example(
        "OR-call-id-length",
        request(USER, call("a" * 65), result("a" * 65)),
        request(USER, call("a" * 64), result("a" * 64)),
        warns=True,
    ),
    Example("OR-tool-name", request(USER, call(name="a b"), result()), LOOP),
    Example("OR-tool-name", request(tools=[tool("a" * 129)]), request(tools=[tool("a" * 128)])),
    Example("OR-unreadable", request(USER | {"role": "tool"}), request()),
]

ACCEPTED = {
    "a call id again in a later turn": request(USER, *[call(), result()] * 2),
    "an output for a client's tool search": request(USER, {"type": "tool_search_call", "call_id": "a"}, result()),
    "a call id twice in one turn": request(USER, call(), call(), result(), result()),
    "instructions with empty input": request(instructions="Be brief.") | {"input": []},
    "items between a call and its output": request(USER, call(), USER, SAID, result()),
    "no tools, and the parallel flag": request(tools=[], parallel_tool_calls=False),
    "two tools with one name": request(tools=[tool(), tool()]),
    "any character in a call id": request(USER, call("a.b|c"), result("a.b|c")),
    "reasoning after the conversation changed": REPLAYED | {"instructions": "You are someone else."},
}

FULL = request(
    {"role": "developer", "content": "Be kind."},
    USER | {"content": [{"type": "input_text", "text": "Hi."}, {"type": "input_image", "image_url": PNG_URL}]},
    said("output_text", "Checking."),
    call("a"),
    call("b"),
    result("a"),
    result("b", [{"type": "input_text", "text": "Lost."}]),
    SAID,
    USER,
    instructions="Be brief.",
    tools=[tool()],
    tool_choice={"type": "function", "name": "find"},
)
