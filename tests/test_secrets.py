"""Secrets are masked in every usual encoding, and other text stays."""

import html
import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest

from handoff_conformance.documents.secrets import Secrets
from handoff_conformance.documents.text import shorten

VALUE = 'Zq7/k+v w"é&<😀>=x9'
ENCODINGS = {
    "plain": str,
    "url": lambda text: quote(text, safe=""),
    "url in lower case": lambda text: quote(text).replace("%2B", "%2b"),
    "url twice": lambda text: quote(quote(text)),
    "form": quote_plus,
    "json": lambda text: json.dumps(text)[1:-1],
    "json as PHP and Go write it": lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("<", "\\u003c"),
    "json twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "html": html.escape,
}
# Joined here, so that no scanner takes them for real keys.
KEYS = [
    "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t",
    "sk-" + "ant-api03-Ab3dEf6hIj9kLm2nOp5qRs8t",
    "AKIA" + "ABCDEFGH23456789",
    "AIza" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb3",
    "ghp_" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb3d",
    "xoxb-" + "1234567890-Ab3dEf6hIj9kLm2n",
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.Ab3dEf6h",
    "-----BEGIN " + "PRIVATE KEY-----\nAb3dEf6h\n-----END PRIVATE KEY-----",
]


@pytest.mark.parametrize("encoded", ENCODINGS.values(), ids=ENCODINGS)
def test_a_passed_value_is_masked_in_each_encoding(encoded):
    secrets, text = Secrets([VALUE]), f"key: {encoded(VALUE)};"
    assert secrets.may_be_in(json.dumps(json.dumps(text)))
    assert secrets.masked({"a": [text]}) == {"a": ["key: ***;"]}


@pytest.mark.parametrize("encode", [b64encode, urlsafe_b64encode])
@pytest.mark.parametrize("before", ["", "a:", "ann:"])
def test_a_passed_value_is_masked_in_base64(encode, before):
    text = encode(f"{before}{VALUE}!".encode()).decode()
    assert len(Secrets([VALUE]).masked_text(text)) < len(before) * 4 / 3 + 10


def test_the_password_within_a_url_is_masked():
    passed = Secrets(["postgres://ann:hun%40ter2@db/shop"])
    assert passed.masked_text("password hun@ter2 for ann") == "password *** for ann"
    assert Secrets().masked_text("at redis://ann:pw@db:1/0") == "at redis://ann:***@db:1/0"


@pytest.mark.parametrize("key", KEYS)
def test_a_well_known_form_is_masked_though_nobody_passed_it(key):
    secrets, body = Secrets(), json.dumps({"text": f"Use\n{key} now"})
    assert secrets.may_be_in(json.dumps(body))
    assert secrets.masked([body, shorten(f"Use {key}", 15)]) == ['{"text": "Use\\n*** now"}', "Use ***…"]
    assert secrets.masked(key, public=f"a case with {key}") == key


def test_a_bearer_token_is_masked():
    assert Secrets().masked_text("Authorization: Bearer a1b2c3d4e5f6g7h8i9.") == "Authorization: Bearer ***."


@pytest.mark.parametrize(
    "text",
    [
        "task-Ab3dEf6hIj9kLm2nOp5qRs8t",
        "sk-learn-is-a-library-for-python",
        "Bearer authentication-scheme",
        "http://a:1/b@c",
    ],
)
def test_other_text_stays(text):
    assert Secrets().masked_text(text) == text


def test_an_ordinary_word_or_a_number_leaves_a_body_readable():
    body = json.dumps({"assistant": 12345678, "messages": [{"role": "assistant", "content": "An assistant."}]})
    masked = json.loads(Secrets(["assistant", "12345678"]).masked(body))
    assert masked == {"assistant": "***", "messages": [{"role": "assistant", "content": "An ***."}]}
