import json
import subprocess
import sys
from pathlib import Path

from handoff_conformance.providers import PROVIDER_NAMES, PROVIDERS


def enums(value):
    if isinstance(value, dict):
        yield value.get("enum", [])
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from enums(inner)


def test_each_package_has_the_name_that_it_is_listed_under():
    assert tuple(provider.name for provider in PROVIDERS.values()) == PROVIDER_NAMES
    assert "claude" not in PROVIDERS


def test_the_schemas_list_every_provider():
    schemas = [json.loads(path.read_bytes()) for path in (Path(__file__).parents[2] / "fixtures/schemas").iterdir()]
    assert {tuple(names) for names in enums(schemas) if PROVIDER_NAMES[0] in names} == {PROVIDER_NAMES}


def test_the_names_load_no_provider():
    code = "import sys, handoff_conformance.providers; print([name for name in sys.modules if '.providers.' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
