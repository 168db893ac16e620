import re
from pathlib import Path

import pytest

from handoff_conformance import providers
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.claude import models as claude
from handoff_conformance.providers.gemini import models as gemini
from handoff_conformance.providers.openai_responses import models as responses
from providers.examples import EXAMPLES
from providers.wire import send, without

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


def documented_effects(when):
    if when.startswith("Only warns."):
        return {"warns"}
    return {"refuses", "warns"} if re.search(r"\bwarns?\b", when) else {"refuses"}


def test_source_examples_and_manual_name_the_same_rules():
    source = "".join(path.read_text() for path in Path(providers.__file__).parent.rglob("*.py"))
    manual = (Path(__file__).parents[2] / "docs/providers.md").read_text(encoding="utf-8")
    rows = re.findall(rf"^\| `({RULE_ID})`[✓°]* \| ([^|]+) \|", manual, re.MULTILINE)
    documented = {rule: documented_effects(when) for rule, when in rows}
    effects = {}
    for _, example in BROKEN:
        if not example.rule.endswith("-unreadable"):  # made from each API's prefix
            effects.setdefault(example.rule, set()).add("warns" if example.warns else "refuses")
    assert set(re.findall(rf'"({RULE_ID})"', source)) == effects.keys()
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
            "claude-sonnet-5-5 claude-fable-5-1",
            "claude-sonnet-5 claude-fable-5 claude-opus-4-8",
        ),
        (claude.BINDS_THINKING, "claude-fable-5-1 claude-fable-5-2", "claude-fable-5 claude-mythos-5-1"),
        (gemini.NEEDS_SIGNATURES, "gemini-3-flash-preview gemini-4-neon", "gemini-3-pro-image gemini-2.5-pro"),
        (responses.REASONS, "o3 gpt-5-mini gpt-5.5", "gpt-4.1 gpt-5.2 gpt-5-chat-latest"),
        (claude.REASONS, "claude-opus-5", "claude-opus-4-8"),
    ],
)
def test_traits_split_models_where_the_evidence_does(trait, has, lacks):
    assert [model for model in f"{has} {lacks}".split() if model in trait] == has.split()
