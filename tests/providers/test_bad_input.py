import json
from copy import deepcopy

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued
from handoff_conformance.providers.decoding import MAX_DEPTH, Unreadable, parse_body
from providers.examples import EXAMPLES
from providers.wire import ISSUED, REPLY, path_for

each_provider = pytest.mark.parametrize("name", PROVIDERS)
BODIES = {name: [module.FULL, *(example.bad for example in module.BROKEN)] for name, module in EXAMPLES.items()}
TEXT = st.text(st.characters(), max_size=4) | st.sampled_from(["user", "text", "type", "\ud83d", '"', "\\", "]}"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


def survives(name, body, model, stream=False):
    """Whatever comes in is either refused or can be answered, and all of it can be written out again."""
    provider = PROVIDERS[name]
    provider.lint(body, None)
    if isinstance(body, dict) and stream and name not in ("bedrock", "gemini"):
        body = body | {"stream": True}
    issued = Issued(ISSUED.serial, dict(ISSUED.thoughts), dict(ISSUED.items), dict(ISSUED.histories))
    issued.conversations = deepcopy(ISSUED.conversations)
    received = provider.route("POST", path_for(name, model, stream), json.dumps(body).encode(), issued)
    json.dumps(received.prompt, allow_nan=False)
    if received.refusal:
        assert provider.refuse(received.refusal).status in (400, 404)
    else:
        assert received.prompt is not None
        assert provider.answer(received, REPLY, issued).status == 200


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@each_provider
def test_any_type_in_any_place(name):
    body = json.loads(json.dumps(EXAMPLES[name].FULL))
    for holder, key in list(slots(body)):
        original = holder[key]
        for holder[key] in (None, True, 1, "", "\ud83d", [], [[]], [{}], {}, {"type": []}):
            survives(name, body, PROVIDERS[name].default_model)
        holder[key] = original


@each_provider
@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(data=st.data(), stream=st.booleans())
def test_mutated_requests(name, data, stream):
    body = json.loads(json.dumps(data.draw(st.sampled_from(BODIES[name]))))
    model = body["model"]
    for _ in range(data.draw(st.integers(1, 3))):
        places = list(slots(body)) or [(body, "model")]
        holder, key = data.draw(st.sampled_from(places))
        holder[key] = deepcopy(data.draw(JSON | st.sampled_from([other[at] for other, at in slots(body)] or [0])))
        if data.draw(st.booleans()):
            del holder[key]
    survives(name, body, model, stream)


@each_provider
@seed(1)
@settings(max_examples=30, deadline=None, database=None)
@given(body=JSON)
def test_arbitrary_json(name, body):
    survives(name, body, "m")


@each_provider
@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"\xff", b"[]", b"null", b'{"a":NaN}', b'{"a":1e999}', b'{"a":%s}' % (b"9" * 5000), b"[" * 200_000],
    ids=lambda body: repr(body[:12]),
)
def test_a_body_that_cannot_be_read_is_refused(name, body):
    received = PROVIDERS[name].route("POST", path_for(name, "m"), body, Issued())
    assert (received.prompt, received.refusal.rule[2:], received.refusal.status) == (None, "-unreadable", 400)


@seed(1)
@settings(max_examples=30, deadline=None, database=None)
@given(text=st.text('[]{}"\\a', max_size=6))
def test_the_nesting_limit_is_exact_whatever_the_strings_hold(text):
    value = text
    for level in range(MAX_DEPTH):
        value = [text, value] if level % 2 else {text: value}
    assert parse_body(json.dumps(value).encode()) == value
    with pytest.raises(Unreadable, match="nested"):
        parse_body(json.dumps([value]).encode())


def test_the_error_names_the_place():
    body = b'{"model":"m","messages":[{"role":"user","content":"Hi."},{"role":"tool","content":""}]}'
    refusal = PROVIDERS["openai-chat"].route("POST", "/v1/chat/completions", body, Issued()).refusal
    assert refusal.message == "Invalid request: messages[1]: 'tool_call_id' is required"
