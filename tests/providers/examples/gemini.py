from base64 import urlsafe_b64encode

from providers.examples.anthropic import THINKING
from providers.wire import PNG, SCHEMA, Example, answer


def tools(*names, parameters=SCHEMA):
    return [{"functionDeclarations": [{"name": n, "description": "Find.", "parameters": parameters} for n in names]}]


def request(*contents, **fields):
    return {"model": "gemini-3.6-flash", "contents": list(contents or [USER]), **fields}


def user(*parts):
    return {"role": "user", "parts": list(parts)}


def model(*parts):
    return {"role": "model", "parts": list(parts)}


def call(signature="skip_thought_signature_validator", name="find", **fields):
    return {"functionCall": {"name": name, "args": {"id": "A7"}, **fields}, "thoughtSignature": signature}


def result(response=None, name="find", **fields):
    return {"functionResponse": {"name": name, "response": response or {"output": "Found."}, **fields}}


def loop(*calls, after=(), **fields):
    calls = calls or [call()]
    return request(USER, model(*calls), user(*[result()] * len(calls)), *after, **fields)


def url_safe(base64):
    return base64.replace("+", "-").replace("/", "_")


def after(call_ids):
    return [user(*(result(id=id) for id in call_ids)) if call_ids else USER]


TEXT = {"text": "Hi."}
USER, SAID, RESULT = user(TEXT), model({"text": "Hello."}), user(result())
OLD, VERTEX = "gemini-2.5-flash", "projects/p/locations/l/publishers/google/models/gemini-3.6-flash"
SIGNATURE = answer("gemini", request())["candidates"][0]["content"]["parts"][1]["thoughtSignature"]
TWO_CALLS = model(call(), call(None))
MIXED = request(USER, model(call()), user(result(), TEXT))

CLOSED = tools("a", parameters={"type": "object", "properties": {"a": {"items": {"additional_properties": False}}}})
JSON_OUTPUT = request(tools=tools("a"), generationConfig={"responseMimeType": "application/json"})
UNTYPED = request(tools=tools("a", parameters={"properties": {}}))

BROKEN = [
    *(
        Example("GE-json-with-functions", JSON_OUTPUT | {"model": OLD}, JSON_OUTPUT | change)
        for change in ({}, {"model": OLD, "tools": []}, {"model": f"projects/p/publishers/google/models/{OLD}"})
    ),
    Example("GE-tool-schema", UNTYPED | {"model": VERTEX}, UNTYPED),
    Example("GE-role", request(USER | {"role": "human"}, model=VERTEX), request(model=VERTEX)),
    Example("GE-additional-properties", request(tools=CLOSED), request(tools=CLOSED, model=VERTEX)),
    Example("GE-response-count", request(USER, TWO_CALLS, RESULT, RESULT, model=VERTEX), loop(model=VERTEX)),
    Example("GE-response-count", request(USER, TWO_CALLS, RESULT, RESULT), loop(call(), call(None)), warns=True),
    Example("GE-response-count", request(USER, model(call()), USER), loop(), warns=True),
    Example("GE-response-position", request(USER, SAID, RESULT), loop()),
    Example("GE-call-position", request(model(call()), RESULT), loop(after=[model(call()), RESULT])),
    Example("GE-call-position", request(USER, SAID, model(call()), RESULT, model=VERTEX), loop(), warns=True),
    Example("GE-signature-missing", loop(call(None)), loop(call(None), model=OLD)),
    Example("GE-signature-missing", loop(after=[model(call(None)), RESULT]), loop(call(None), after=[SAID, USER])),
    Example("GE-signature-invalid", loop(call(SIGNATURE[:-8])), loop(call(SIGNATURE)), needs_memory=True),
    Example(
        "GE-signature-invalid", loop(call(THINKING["signature"])), loop(call("eA=="), model=OLD), needs_memory=True
    ),
    Example("GE-signature-invalid", loop(call("eA=="), after=[SAID, USER]), loop(), warns=True, needs_memory=True),
    Example("GE-call-id-dup", loop(call(id="a"), call(id="a")), loop(call(id="a"), call(id="b"))),
    Example("GE-prefill", request(USER, SAID), request(USER, SAID, model="gemini-3.5-flash")),
    Example("GE-response-mixed", MIXED | {"model": VERTEX}, MIXED),
    Example("GE-role", request(USER, model(call()), RESULT | {"role": "function"}), request({"parts": [TEXT]})),
    Example("GE-role", request(USER | {"role": "tool"}), loop(), warns=True),
    Example("GE-parts-empty", request(USER, model(), USER), request(USER, SAID, USER)),
    Example("GE-part-no-data", request(user({})), request()),
    Example("GE-tool-name", request(tools=tools("1a")), request(tools=tools("_a.b:c-1"))),
    Example("GE-tool-name", request(tools=tools("a" * 129)), request(tools=tools("a" * 128))),
    Example("GE-tool-name-dup", request(tools=tools("a") + tools("a")), request(tools=tools("a", "b"))),
    Example("GE-tool-empty", request(tools=tools()), request(tools=[{"googleSearch": {}}])),
    Example("GE-response-shape", request(USER, model(call()), user(result("Found."))), loop()),
    Example("GE-response-shape", request(USER, model(call()), user(result(name=""))), loop()),
    Example("GE-unknown-field", request(parallel_tool_calls=False), request(generation_config={"top_k": 1})),
    Example("GE-unknown-field", request(user(TEXT | {"type": "text"})), request()),
    Example(
        "GE-unknown-field", request(tools=tools("a", parameters=SCHEMA | {"$schema": ""})), request(tools=tools("a"))
    ),
    Example("GE-unreadable", request(user({"text": 1})), request()),
]

ACCEPTED = {
    "a call id again in a later turn": loop(call(id="a"), after=[model(call(id="a")), RESULT]),
    "the role `function` before 3.5": request(USER, model(call()), RESULT | {"role": "function"}, model=OLD),
    "a signature alone": request(USER, model({"thoughtSignature": SIGNATURE}), USER),
    "empty text": request(USER, model({"text": ""}), USER),
    "a part with only video metadata": request(user(TEXT, {"videoMetadata": {}})),
    "the model's contents in a row": request(USER, SAID, model(call()), model(call()), user(result(), result())),
    "any JSON Schema in its own field": request(
        tools=[{"functionDeclarations": [{"name": "a", "parametersJsonSchema": {"additionalProperties": False}}]}]
    ),
    "user turns in a row": request(USER, USER),
    "a text turn from the model first": request(SAID, USER),
    "an empty list of tools": request(tools=[]),
    "responses in another order": request(USER, model(call(), call(None, "b")), user(result(name="b"), result())),
    "a response that matches no call": request(USER, model(call(id="a")), user(result(name="other", id="b"))),
    "the other bypass signature": loop(call("context_engineering_is_the_way_to_go")),
    "a bypass signature, encoded": loop(call(urlsafe_b64encode(b"skip_thought_signature_validator").decode())),
    "a signature in URL-safe base64, unpadded": loop(call(url_safe(SIGNATURE).rstrip("="))),
    "one object in place of an array": request() | {"contents": {"parts": TEXT}},
}

FULL = request(
    user(TEXT, {"inline_data": {"mime_type": "image/png", "data": url_safe(PNG)}}),
    model({"text": "Check"}, {"text": "ing."}, call(id="a"), call(None, id="b")),
    user(result(), result({"result": "Lost."})),
    SAID,
    USER,
    systemInstruction={"role": "system", "parts": [{"text": "Be brief."}, {"text": "Be kind."}]},
    tools=tools("find", parameters=SCHEMA | {"type": "OBJECT", "properties": {"id": {"type": "STRING"}}}),
    toolConfig={"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["find"]}},
)
