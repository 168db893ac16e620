import json

import pytest

from handoff_conformance.cli import main
from providers.examples import anthropic, bedrock, openai_chat
from providers.wire import without


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*options, **bodies):
        for name, body in bodies.items():
            (tmp_path / name).write_text(json.dumps(body))
        status = main(["lint", "--provider", *options, *bodies])
        return status, "".join(capsys.readouterr())

    return run


def test_each_file_gets_a_verdict_and_one_refusal_fails(lint):
    assert lint("bedrock", "--model", bedrock.NOVA, a=without(bedrock.loop(), "toolConfig"), b=bedrock.loop()) == (
        1,
        "a: refused (400)\n"
        "  error    BR-toolconfig-missing  "
        "The toolConfig field must be defined when using toolUse and toolResult content blocks.\n"
        "b: accepted\n"
        "\n"
        "Evidence for BR-toolconfig-missing: https://github.com/vxcontrol/pentagi/issues/196\n"
        "Bedrock would refuse 1 of 2 requests.\n"
        "Not checked: rules that need to know what the provider issued (signatures, encrypted and stored items).\n",
    )


def test_a_warning_does_not_fail(lint):
    status, output = lint("openai-chat", a=openai_chat.request(tools=[]))
    assert status == 0
    assert "a: accepted\n  warning  OC-tools-empty" in output


def test_a_disputed_rule_only_warns(lint):
    prefill = anthropic.request(anthropic.USER, anthropic.SAID)
    status, output = lint("anthropic", "--dispute", "AN-prefill", a=prefill)
    assert (status, "a: accepted\n  warning  AN-prefill" in output) == (0, True)
    status, output = lint("anthropic", "--dispute", "AN-prefil", a=prefill)
    assert (status, '"AN-prefil" to dispute; did you mean "AN-prefill"?' in output) == (2, True)


def test_the_model_comes_from_the_option_before_the_body(lint):
    prefill = anthropic.request(anthropic.USER, anthropic.SAID)
    assert lint("anthropic", a=prefill)[0] == 1
    assert lint("anthropic", "--model", anthropic.OLD, a=prefill)[0] == 0


def test_without_a_model_its_rules_are_left_out_and_that_is_said(lint):
    prefill = {"messages": [bedrock.USER, bedrock.SAID]}
    status, output = lint("bedrock", a=prefill)
    assert status == 0
    assert "Not checked in 1 request: rules for particular models" in output
    status, output = lint("bedrock", a=prefill | {"modelId": "anthropic.claude-sonnet-4-6"})
    assert status == 1
    assert "particular models" not in output


@pytest.mark.parametrize("provider", ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"])
@pytest.mark.parametrize("body", [[], {}, {"request": openai_chat.FULL}])
def test_a_file_that_is_no_request_is_not_accepted(lint, provider, body):
    assert lint(provider, a=body)[0] == 1


def test_text_from_the_file_cannot_steer_the_terminal(lint):
    _, output = lint("openai-chat", a=openai_chat.request(openai_chat.calls("\x1b[2J\n\ud83d")))
    assert r"\x1b[2J\n\ud83d" in output


def test_a_missing_file_is_the_users_mistake(lint):
    assert lint("gemini", "gone.json") == (2, "error: gone.json: No such file or directory\n")
