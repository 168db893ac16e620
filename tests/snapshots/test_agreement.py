import pytest

from handoff_conformance.snapshots.agreement import between_plain_and_streamed
from handoff_conformance.snapshots.comparison import Comparison
from reports.samples import result, run, typed

BLOCKS = [{"type": "text", "text": "Hello."}, {"type": "text", "text": "Are you there?"}]


@pytest.mark.parametrize(("provider", "differs"), [("anthropic", False), ("openai-chat", True)])
def test_two_user_messages_are_one_only_where_the_provider_merges_them(provider, differs):
    def sent(*contents):
        messages = [{"role": "user", "content": content} for content in contents]
        request = {
            "agent": "a",
            "turn": 1,
            "provider": provider,
            "via": "start",
            "system": "",
            "tools": [],
            "options": {},
        }
        transcript = {"requests": [request | {"messages": messages}], "tool_runs": [], "outputs": ["Yes."]}
        return typed(run(result("a", transcript=transcript)))[0].results[0].shown

    assert (
        bool(between_plain_and_streamed("a", sent(BLOCKS), sent("Hello.", "Are you there?"), Comparison())) == differs
    )
