"""`fixtures/spec.json` is the one source of features and traits, and every other list of them agrees with it."""

import json
import re
from typing import get_args, get_type_hints

from handoff_conformance.documents.locations import HOME, SCHEMAS
from handoff_conformance.plan.load import load_cases
from handoff_conformance.protocol.design import Traits
from handoff_conformance.spec.model import SPEC
from handoff_conformance.spec.requirements import KINDS

PROTOCOL = json.loads((SCHEMAS / "protocol.schema.json").read_bytes())["$defs"]
HELLO = PROTOCOL["hello_result"]["properties"]
TRAITS = {(kind, t.name): [choice.value for choice in t.values] for t in SPEC.traits for kind in t.kinds}


def kit_type(name):
    """The definition of one of the TypeScript kit's types."""
    kit = (HOME / "drivers/typescript/handoff-kit.mjs").read_text("utf-8")
    return re.search(rf"@typedef \{{([^@]*)\}} {name}\n", kit)[1]


def kit_traits(name):
    definition = kit_type(name)
    own = {
        trait: [True, False] if values == "boolean" else re.findall('"(.*?)"', values)
        for trait, values in re.findall(r"(\w+)\?: ([^,}]+)", definition)
    }
    base = re.match(r"(\w+) &", definition)
    return own | (kit_traits(base[1]) if base else {})


def test_the_protocol_the_kit_and_the_manual_have_the_specs_features():
    table = re.search(r"\| Feature \|.*?\n\n", (HOME / "docs/drivers.md").read_text("utf-8"), re.DOTALL)[0]
    documented = re.findall("`(.*?)`", "".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
    assert sorted(PROTOCOL["features"]["items"]["enum"]) == sorted(SPEC.features)
    assert sorted(re.findall('"(.*?)"', kit_type("Feature"))) == sorted(SPEC.features)
    assert sorted(documented) == sorted(SPEC.features)


def test_a_results_file_may_declare_each_feature():
    schema = (SCHEMAS / "results.schema.json").read_text("utf-8")
    assert [feature for feature in SPEC.features if f'"{feature}"' not in schema] == []


def test_requirements_and_cases_need_the_specs_features_and_no_others():
    needed = {row.feature for row in SPEC.requirements if row.feature}
    assert needed.union(*(case.plan.features for case in load_cases())) == set(SPEC.features)


def test_the_protocol_has_the_specs_traits():
    by_kind = HELLO["design"]["properties"]
    assert {(k, t): values["enum"] for k in by_kind for t, values in by_kind[k]["properties"].items()} == TRAITS


def test_the_kit_has_the_specs_traits():
    types = dict(re.findall(r"(\w+)\?: (\w+)", kit_type("Design")))
    assert {(kind, trait): values for kind in KINDS for trait, values in kit_traits(types[kind]).items()} == TRAITS


def test_the_runners_type_has_the_specs_traits():
    typed = {
        name: [True, False] if hint is bool else list(get_args(hint)) for name, hint in get_type_hints(Traits).items()
    }
    assert typed == {trait: values for (_, trait), values in TRAITS.items()}
