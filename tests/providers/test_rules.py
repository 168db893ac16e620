import re
from pathlib import Path

import pytest

from handoff_conformance import providers
from handoff_conformance.documents.errors import UserError
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Issued
from handoff_conformance.providers.claude import models as claude
from handoff_conformance.providers.gemini import models as gemini
from handoff_conformance.providers.openai_responses import models as responses
from handoff_conformance.providers.rules import RULES, disputed_rules
from providers.examples import EXAMPLES, anthropic, bedrock
from providers.wire import REPLY, STRICT, send, without

RULE_ID = r"(?:OC|OR|AN|BR|GE)-[a-z-]+"
BROKEN = [(name, example) for name, module in EXAMPLES.items() for example in module.BROKEN]
each_example = pytest.mark.parametrize(("name", "example"), BROKEN, ids=[f"{n}:{e.rule}" for n, e in BROKEN])


def lint(name, body):
    return PROVIDERS[name].lint(without(body, "model"), body["model"])


@each_example
def test_a_rule_objects_to_its_example(name, example):
    received = send(name, example.bad)
    assert {objection.rule for objection in received.objections} == {example.rule, *example.also}
    assert (received.refusal and received.refusal.rule) == (None if example.warns else example.rule)
    assert (received.prompt is None) == example.rule.endswith("-unreadable")
    if received.refusal:
        assert received.refusal.status == (
            404 if example.rule in ("OR-item-not-found", "OR-conversation-not-found") else 400
        )


@each_example
def test_a_rule_lets_the_nearest_good_request_pass(name, example):
    assert send(name, example.good).objections == []
    assert lint(name, example.good) == []


@each_example
def test_lint_leaves_out_just_the_rules_that_need_memory(name, example):
    assert lint(name, example.bad) == ([] if example.needs_memory else send(name, example.bad).objections)


@pytest.mark.parametrize(("name", "what"), [(name, what) for name in EXAMPLES for what in EXAMPLES[name].ACCEPTED])
def test_what_is_only_believed_to_be_refused_is_accepted(name, what):
    assert send(name, EXAMPLES[name].ACCEPTED[what]).objections == []


@each_example
def test_a_disputed_rule_only_warns_and_the_request_is_answered(name, example):
    if not example.rule.endswith("-unreadable"):
        received = send(name, example.bad, disputed=disputed_rules([example.rule, *example.also]))
        assert {objection.rule for objection in received.objections} == {example.rule, *example.also}
        assert received.refusal is None
        assert PROVIDERS[name].answer(received, REPLY, Issued()).status == 200


def test_bedrock_keeps_the_usual_strict_limits_on_a_model_that_has_higher_ones():
    tool = bedrock.spec(inputSchema={"json": STRICT}, strict=True)["toolConfig"]["tools"][0]["toolSpec"]
    tools = [{"toolSpec": tool | {"name": f"tool_{number}"}} for number in range(21)]
    body = bedrock.request(model="us.anthropic.claude-sonnet-5-6", toolConfig={"tools": tools})
    assert send("bedrock", body).refusal.rule == "AN-strict-limit"


def test_disputing_one_rule_leaves_the_others():
    body = anthropic.request(anthropic.USER, anthropic.SAID, max_tokens=None)
    assert send("anthropic", body, disputed={"AN-max-tokens"}).refusal.rule == "AN-prefill"


@pytest.mark.parametrize("rule", ["AN-prefil", "prefill", "AN-unreadable", ""])
def test_only_a_known_rule_can_be_disputed(rule):
    with pytest.raises(UserError, match=f'no provider rule "{rule}"'):
        disputed_rules(["AN-prefill", rule])


def test_a_refusal_links_to_its_evidence():
    refusal = send("bedrock", without(bedrock.loop(), "toolConfig")).refusal
    assert refusal.kind == "toolconfig-missing"
    assert (
        PROVIDERS["bedrock"]
        .describe(refusal)
        .endswith("[BR-toolconfig-missing] Evidence: https://github.com/vxcontrol/pentagi/issues/196")
    )


def documented_effects(when):
    if when.startswith("Only warns."):
        return {"warns"}
    return {"refuses", "warns"} if re.search(r"\bwarns?\b", when) else {"refuses"}


def test_source_examples_and_manual_name_the_same_rules():
    source = "".join(path.read_text() for path in Path(providers.__file__).parent.rglob("*.py") if path.stem != "rules")
    manual = (Path(__file__).parents[2] / "docs/providers.md").read_text(encoding="utf-8")
    rows = re.findall(rf"^\| (`{RULE_ID}`[^|]*) \| ([^|]+) \|", manual, re.MULTILINE)
    documented = {rule: documented_effects(when) for rules, when in rows for rule in re.findall(RULE_ID, rules)}
    effects = {"OR-conversation-limit": {"refuses"}}  # test_routes.py has its examples
    for _, example in BROKEN:
        if not example.rule.endswith("-unreadable"):  # made from each API's prefix
            effects.setdefault(example.rule, set()).add("warns" if example.warns else "refuses")
    assert set(re.findall(rf'"({RULE_ID})"', source)) == effects.keys() == RULES.keys()
    assert documented == effects


@pytest.mark.parametrize(
    ("trait", "has", "lacks"),
    [
        (
            claude.NO_PREFILL,
            "claude-opus-4-6 claude-sonnet-5",
            "claude-sonnet-4-20250514 claude-3-7-sonnet claude-opus-4-5",
        ),
        (gemini.NO_PREFILL, "gemini-3.5-flash-lite gemini-3.8-flash", "gemini-3.5-flash gemini-3-pro-preview"),
        (
            claude.NO_SYSTEM_ROLE,
            "claude-opus-4-7 claude-3-5-haiku claude-opus-4-20250514",
            "claude-opus-4-8 claude-opus-5",
        ),
        (
            claude.NO_FORCED_CHOICE,
            "claude-sonnet-5-5 claude-fable-5-1 claude-mythos-5-1 claude-mythos-5-2",
            "claude-sonnet-5 claude-fable-5 claude-mythos-5 claude-opus-4-8",
        ),
        (
            claude.BINDS_THINKING,
            "claude-fable-5-1 claude-fable-5-2 claude-opus-5-6 us.anthropic.claude-sonnet-5-5",
            "claude-fable-5 claude-mythos-5-1 claude-opus-5 claude-sonnet-5 claude-haiku-4-5 claude-sonnet-4-6",
        ),
        (claude.RAISED_STRICT_LIMITS, "claude-opus-5-6", "claude-opus-5-5 claude-fable-5-2 claude-sonnet-4-6"),
        (gemini.NEEDS_SIGNATURES, "gemini-3-flash-preview gemini-4-neon", "gemini-3-pro-image gemini-2.5-pro"),
        (responses.REASONS, "o3 gpt-5-mini gpt-5.5", "gpt-4.1 gpt-5.2 gpt-5-chat-latest"),
        (claude.REASONS, "claude-opus-5", "claude-opus-4-8"),
    ],
)
def test_traits_split_models_where_the_evidence_does(trait, has, lacks):
    assert [model for model in f"{has} {lacks}".split() if model in trait] == has.split()
