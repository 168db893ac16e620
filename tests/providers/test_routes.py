"""The routes beside the model call. Those that are served are tried with the official clients."""

import json

import openai
import pytest

from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued, ModelReply, Unserved
from providers.examples import EXAMPLES, openai_responses
from providers.wire import without

on_responses = pytest.mark.parametrize("api", ["openai-responses"], indirect=True)


def route(name, method, path, body=b"{}", disputed=frozenset()):
    return PROVIDERS[name].route(method, path, body, Issued(), disputed)


@pytest.mark.parametrize("api", ["openai-responses", "anthropic", "bedrock", "gemini"], indirect=True)
def test_tokens_are_counted(api):
    def tokens(*messages):
        client, body = api.client.client, api.examples.request(*messages)
        if api.name == "openai-responses":
            return client.responses.input_tokens.count(**body).input_tokens
        if api.name == "anthropic":
            return client.messages.count_tokens(**without(body, "max_tokens")).input_tokens
        if api.name == "bedrock":
            return client.count_tokens(modelId=body["model"], input={"converse": without(body, "model")})["inputTokens"]
        return client.models.count_tokens(**body).total_tokens

    assert 0 < tokens(api.examples.USER) < tokens(api.examples.USER, api.examples.SAID)


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses"], indirect=True)
@pytest.mark.parametrize("option", ["azure_endpoint", "base_url"])
def test_azures_paths_are_model_calls(api, option, monkeypatch):
    azure = openai.AzureOpenAI(**{option: api.url}, api_key="dummy", api_version="2025-04-01", max_retries=0)
    monkeypatch.setattr(api.client, "client", azure)
    assert api.round_trip(ModelReply("Hello.")) == {"role": "assistant", "content": "Hello."}
    assert api.received.model == api.provider.default_model


@on_responses
def test_a_conversation_holds_what_was_put_in_and_what_was_said(api):
    client, api.outcome = api.client.client, ModelReply("3")
    conversation = client.conversations.create(items=[{"role": "user", "content": "1"}]).id
    assert (
        client.responses.create(model="gpt-5.5", input="2", conversation=conversation).conversation.id == conversation
    )
    (added,) = client.conversations.items.create(conversation, items=[{"role": "assistant", "content": "4"}]).data

    def texts(**query):
        return "".join(item.content[0].text for item in client.conversations.items.list(conversation, **query))

    assert (texts(), texts(order="asc", limit=3)) == ("4321", "1234")
    assert client.conversations.items.retrieve(added.id, conversation_id=conversation) == added
    client.conversations.items.delete(added.id, conversation_id=conversation)
    client.responses.create(model="gpt-5.5", input="5", conversation=conversation)
    assert [message["content"] for message in api.received.prompt["messages"]] == list("1235")
    assert api.received.stored_messages == 3


@on_responses
def test_listed_items_can_be_sent_back_without_the_conversation(api):
    conversations = api.client.client.conversations
    items = [openai_responses.USER, *api.send(), *openai_responses.RESULTS]
    listed = conversations.items.list(conversations.create(items=items).id, order="asc")
    api.send(*(item.to_dict() for item in listed))
    assert [message["role"] for message in api.received.prompt["messages"]] == ["user", "assistant", "tool", "tool"]


@on_responses
def test_a_deleted_conversation_is_not_found(api):
    conversations = api.client.client.conversations
    conversation = conversations.create().id
    conversations.update(conversation, metadata={"a": "b"})
    assert conversations.retrieve(conversation).metadata == {"a": "b"}
    assert conversations.delete(conversation).deleted
    with pytest.raises(openai.NotFoundError):
        conversations.items.list(conversation)


@on_responses
def test_a_conversation_has_the_documented_limits(api):
    conversations, twenty = api.client.client.conversations, [openai_responses.USER] * 20
    conversation = conversations.create(items=twenty).id
    conversations.items.create(conversation, items=twenty)
    assert [len(conversations.items.list(conversation, limit=limit).data) for limit in (1, 100)] == [1, 40]
    for refused in (
        lambda: conversations.create(items=[*twenty, openai_responses.USER]),
        lambda: conversations.items.create(conversation, items=[*twenty, openai_responses.USER]),
        lambda: conversations.items.list(conversation, limit=0),
        lambda: conversations.items.list(conversation, limit=101),
    ):
        with pytest.raises(openai.BadRequestError, match=r"\[OR-conversation-limit\] Evidence: "):
            refused()


def test_a_side_routes_rule_can_be_disputed():
    body = json.dumps({"items": [openai_responses.USER] * 21}).encode()
    assert route("openai-responses", "POST", "/v1/conversations", body, {"OR-conversation-limit"}).status == 200


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("anthropic", "/messages"),
        ("gemini", "/models/gemini-3.6-flash:generateContent"),
        ("openai-chat", "/chat/completions"),
        ("openai-responses", "/v1/v1/responses"),
    ],
)
def test_a_client_may_expect_the_version_in_its_base_url_or_add_it(name, path):
    received = route(name, "POST", path, json.dumps(EXAMPLES[name].request()).encode())
    assert (received.model, received.objections) == (PROVIDERS[name].default_model, [])


def test_side_routes_need_no_version_either():
    assert route("anthropic", "POST", "/messages/count_tokens").status == 200
    assert isinstance(route("anthropic", "POST", "/files"), Unserved)


@pytest.mark.parametrize("body", [b"[]", b"{", b'{"items":1}', b'{"items":[{"id":1}]}', b'{"metadata":[]}'])
def test_a_side_route_refuses_what_it_cannot_read(body):
    assert route("openai-responses", "POST", "/v1/conversations", body).status == 400


@pytest.mark.parametrize(
    ("name", "method", "path"),
    [
        ("openai-chat", "GET", "/v1/models"),
        ("openai-chat", "POST", "/v1/responses"),
        ("openai-responses", "POST", "/v1/responses/compact"),
        ("openai-responses", "GET", "/v1/responses/resp_1"),
        ("openai-responses", "POST", "/v1/openai/deployments/a/embeddings"),
        ("anthropic", "POST", "/v1/files"),
        ("bedrock", "POST", "/model/m/invoke-with-response-stream"),
        ("gemini", "POST", "/v1beta/cachedContents"),
        ("gemini", "POST", "/v1beta/models/m:embedContent"),
    ],
)
def test_a_real_route_that_is_lacking_is_no_refusal(name, method, path):
    unserved = route(name, method, f"{path}?key=secret")
    assert isinstance(unserved, Unserved)
    assert unserved.message.endswith(f"route {method} {path} on {name}")


@pytest.mark.parametrize("name", PROVIDERS)
@pytest.mark.parametrize("path", ["", "/v1/v1/messages", "/v2/chat/completions", "/model/m/talk"])
def test_a_path_that_the_provider_lacks_too_is_not_found(name, path):
    refusal = route(name, "POST", path).refusal
    assert (refusal.rule[2:], refusal.status) == ("-path", 404)
    response = route(name, "GET", path)
    assert response.status == 404
    assert "Unknown URL: GET" in json.dumps(json.loads(response.chunks[0]))
