from providers.examples.anthropic import BOUND, MANUAL, THINKING
from providers.wire import PNG, SCHEMA, STRICT, Example, without


def tools(*names, description="Find."):
    specs = [{"name": name, "description": description, "inputSchema": {"json": SCHEMA}} for name in names]
    return {"tools": [{"toolSpec": spec} for spec in specs]}


def request(*messages, **fields):
    model = "us.anthropic.claude-sonnet-4-6"
    return {"model": model, "messages": list(messages or [USER]), "toolConfig": tools("find"), **fields}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def call(id="a", name="find", **fields):
    return {"toolUse": {"toolUseId": id, "name": name, "input": {"id": "A7"}, **fields}}


def result(id="a", text="Found."):
    return {"toolResult": {"toolUseId": id, "content": [{"text": text}]}}


def structured(value):
    return {"toolResult": {"toolUseId": "a", "content": [{"json": value}]}}


def reasoning(**fields):
    return {"reasoningContent": {"reasoningText": fields}}


def loop(*before, id="a", name="find", **fields):
    return request(USER, assistant(*before, call(id, name)), user(result(id)), **fields)


def answered(*blocks, **fields):
    return request(USER, assistant(call()), user(*blocks), **fields)


def spec(**fields):
    return request(toolConfig={"tools": [{"toolSpec": {"name": "find", **fields}}]})


def failed(content):
    return answered({"toolResult": {"toolUseId": "a", "content": content, "status": "error"}})


def after(call_ids):
    return [user(*map(result, call_ids)) if call_ids else USER]


TEXT = {"text": "Hi."}
USER, SAID = user(TEXT), assistant({"text": "Hello."})
NOVA, LLAMA, QWEN = "us.amazon.nova-pro-v1:0", "meta.llama3-3-70b-instruct-v1:0", "qwen.qwen3-32b-v1:0"
OLD, FABLE = "anthropic.claude-sonnet-4-5-20250929-v1:0", "us.anthropic.claude-fable-5-1"
SIGNED = reasoning(text=THINKING["thinking"], signature=THINKING["signature"])  # issued on Anthropic's own API
UNSIGNED = reasoning(text="Hm.")
PASSED_ON = "additionalModelRequestFields"
DOCUMENT = {"document": {"name": "a", "source": {}}}
VIDEO = {"video": {"format": "mp4", "source": {}}}
CACHE_POINT = {"cachePoint": {"type": "default"}}
FORCED = request(toolConfig=tools("find") | {"toolChoice": {"any": {}}})
LOOSE_TOOL = spec(inputSchema={"json": SCHEMA}, strict=True)

BROKEN = [
    Example("BR-tool-schema", spec(inputSchema={"json": {}}), spec(inputSchema={"json": {"type": "object"}})),
    Example("BR-field-required", spec(), request()),
    Example("BR-field-required", answered({"toolResult": {"toolUseId": "a"}}), loop()),
    Example("BR-field-required", request(user(TEXT, {"cachePoint": {}})), request(user(TEXT, CACHE_POINT))),
    Example("BR-error-empty", failed([]), failed([TEXT])),
    Example("AN-strict-schema", LOOSE_TOOL, spec(inputSchema={"json": STRICT}, strict=True)),
    Example("AN-thinking-forced", FORCED | {PASSED_ON: {"thinking": MANUAL}}, FORCED),
    Example("BR-document-alone", request(user(DOCUMENT)), request(user(DOCUMENT, {"text": " "}))),
    Example("BR-video-model", request(user(VIDEO)), request(user(VIDEO), model=NOVA)),
    Example(
        "BR-result-mixed",
        answered(result(), TEXT, model="us.writer.palmyra-x4-v1:0"),
        answered(result(), CACHE_POINT, model=LLAMA),
    ),
    Example("BR-toolconfig-missing", without(loop(), "toolConfig"), without(request(), "toolConfig")),
    Example("BR-tools-empty", request(toolConfig=tools()), request()),
    Example("BR-call-unanswered", request(USER, assistant(call("a"), call("b")), user(result("a"))), loop()),
    Example("BR-call-unanswered", answered(result("b")), loop()),
    Example("BR-call-unanswered", request(USER, assistant(call()), model=OLD), loop(model=OLD)),
    Example("BR-result-excess", request(USER, SAID, user(result())), loop()),
    Example("BR-call-id-dup", loop(call()), loop()),
    Example("BR-result-dup", answered(result(), result()), loop(), also=("BR-result-excess",)),
    Example("BR-call-id-pattern", loop(id="a|b"), loop(id="a.b:c")),
    Example("BR-call-id-pattern", loop(id="a" * 65), loop(id="a" * 64)),
    Example("BR-tool-name", request(toolConfig=tools("a" * 65)), request(toolConfig=tools("a" * 64))),
    Example("BR-tool-name", loop(name="a.b"), loop(name="undeclared")),
    Example("BR-tool-name-dup", request(toolConfig=tools("a", "a")), request(toolConfig=tools("a", "b"))),
    Example("BR-empty-string", request(toolConfig=tools("a", description="")), request()),
    Example("BR-empty-string", request(system=[{"text": ""}]), request(system=[TEXT, CACHE_POINT])),
    Example("BR-json-object", request(USER, assistant(call(input="")), user(result())), loop()),
    Example("BR-json-object", answered(structured([1])), answered(structured({"n": [1]}))),
    Example("BR-content-empty", request(USER, assistant(), USER), request(USER, SAID, USER)),
    Example("BR-text-blank", loop({"text": ""}), loop(TEXT)),
    Example("BR-first-user", request(SAID, USER, model=NOVA), request(SAID, USER)),
    Example("BR-prefill", request(USER, SAID), request(USER, SAID, model=OLD)),
    Example("BR-result-mixed", answered(result(), TEXT, model=LLAMA), answered(result(), TEXT)),
    Example("BR-call-mixed", loop(TEXT, model=LLAMA), loop(TEXT, model=NOVA), warns=True),
    Example("BR-reasoning-refused", loop(UNSIGNED, model=NOVA), loop(UNSIGNED, model="us.amazon.nova-2-lite-v1:0")),
    Example("BR-reasoning-refused", request(user(SIGNED, TEXT)), loop(SIGNED)),
    Example("BR-reasoning-signature", loop(SIGNED, model=QWEN), loop(UNSIGNED, model=QWEN)),
    Example(
        "BR-reasoning-text",
        loop(reasoning(signature=BOUND["signature"])),
        loop(reasoning(text="", signature=BOUND["signature"])),
    ),
    Example("BR-block-type", loop({"type": "thinking", "thinking": "Hm."}), loop({"type": "text", "text": "Hm."})),
    Example("BR-role", request(USER | {"role": "tool"}, model=NOVA), request(model=NOVA)),
    Example(
        "BR-system-unsupported",
        request(system=[TEXT], model="mistral.mistral-7b-instruct-v0:2"),
        request(system=[TEXT]),
        warns=True,
    ),
    Example("BR-system-unsupported", request(USER, USER | {"role": "system"}), request(), warns=True),
    Example(
        "BR-parallel-flag",
        request(**{PASSED_ON: {"parallel_tool_calls": False}}),
        request(**{PASSED_ON: {"top_k": 5}}),
        warns=True,
    ),
    Example("BR-unreadable", request(USER | {"content": "Hi."}), request()),
    # Claude checks the request again behind Converse.
    Example("AN-text-blank", request(user({"text": " "})), request(user({"text": " "}), model=NOVA)),
    Example("AN-prefill-space", request(USER, assistant({"text": "So "}), model=OLD), request(USER, SAID, model=OLD)),
    Example("AN-result-not-first", answered(TEXT, result()), answered(TEXT, result(), model=NOVA), warns=True),
    Example("AN-thinking-unsigned", loop(UNSIGNED), loop(SIGNED)),
    Example("AN-thinking-foreign", loop(reasoning(text="Hm.", signature="eA==")), loop(SIGNED), needs_memory=True),
    Example(
        "AN-thinking-modified",
        loop(reasoning(text="Hm.", signature=THINKING["signature"])),
        loop(SIGNED),
        needs_memory=True,
    ),
    Example(
        "AN-thinking-prefix",
        loop(reasoning(text="", signature=BOUND["signature"]), model=FABLE),
        loop(SIGNED, model=FABLE),
        needs_memory=True,
    ),
    Example(
        "AN-thinking-missing",
        loop(**{PASSED_ON: {"thinking": MANUAL}}),
        loop(SIGNED, **{PASSED_ON: {"thinking": MANUAL}}),
        warns=True,
    ),
]

IMAGE = {"image": {"format": "png", "source": {"bytes": PNG}}}

ACCEPTED = {
    "a call id again in a later turn": request(USER, *[assistant(call()), user(result())] * 2),
    "messages of one role in a row": request(USER, USER),
    "a document beside a result on Claude": answered(result(), TEXT, DOCUMENT),
    "text beside a call on Kimi": loop(TEXT, model="moonshot.kimi-k2-thinking"),
    "a server tool's call and result in one turn": loop(call("b", type="server_tool_use"), result("b"), model=NOVA),
    "an image beside a result on Claude": answered(result(), IMAGE),
    "an assistant message first on Qwen": request(SAID, USER, model=QWEN),
    "an assistant message last on Nova": request(USER, SAID, model=NOVA),
    "Claude's reasoning on another family": loop(SIGNED, model="us.deepseek.r1-v1:0"),
    "an empty result": answered(result(text="")),
    "a model named by its ARN": request(model="arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-pro-v1:0"),
}

FULL = request(
    user(TEXT, IMAGE),
    assistant({"text": "Checking."}, call("a"), call("b")),
    user(result("a"), result("b", "Lost.")),
    SAID,
    USER,
    system=[{"text": "Be brief."}, {"text": "Be kind."}],
    toolConfig=tools("find") | {"toolChoice": {"tool": {"name": "find"}}},
)
