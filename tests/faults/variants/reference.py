"""Faults that show only on other providers. Each patches one function of the real reference."""

from pkgutil import resolve_name

from faults.registry import fault


def patch(owner, name, replacement):
    """Imported only here, since the reference takes seconds to load."""
    setattr(resolve_name(f"handoff_reference.{owner}"), name, replacement)


@fault("request.accepted/toolconfig-missing", "history/target-without-tools", provider="bedrock")
def native_history_passed_on():
    patch("history", "neutralize", list)
    # Python's Bedrock client would cover up for it, which TypeScript's does not.
    resolve_name("langchain_aws.chat_models.bedrock_converse")._has_tool_use_or_result_blocks = lambda _: False


@fault("request.accepted/signature-invalid", "history/from-anthropic", provider="gemini")
def reasoning_crosses_providers():
    """Replies are stored without their provider's name, by which LangChain's clients would know to filter them."""
    patch("history", "close_visit", lambda messages: [m.model_copy(update={"response_metadata": {}}) for m in messages])


@fault("swarm.history/reasoning-leaked", "swarm/reasoning-not-shared", provider="anthropic")
def reasoning_shared_in_swarm():
    patch("history", "close_visit", list)


@fault("history.own-loop-native/own-reasoning-missing", "history/reasoning-stays-with-its-agent", provider="anthropic")
def own_reasoning_dropped():
    prompt = resolve_name("handoff_reference.agent:Member.prompt")
    closed = resolve_name("handoff_reference.history:close_visit")
    patch("agent:Member", "prompt", lambda self, visit: closed(prompt(self, visit)))


@fault("swarm.history/calls-not-rewritten", "swarm/target-offered-no-tools", provider="bedrock")
def tool_history_dropped_for_bedrock():
    patch("history", "reply_text", lambda reply: str(reply.text))
