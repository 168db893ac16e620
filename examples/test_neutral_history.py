import json
from importlib.resources import files

import pytest
from my_sdk import neutralize  # your rewrite, from and to the fixtures' messages

FIXTURES = files("handoff_conformance") / "bundled" / "fixtures"
NAMES = sorted(file.name for file in (FIXTURES / "cases/history").iterdir() if file.name.startswith("rewrite-"))


@pytest.mark.parametrize("name", NAMES)
def test_neutral_history(name):
    case, snapshot = (json.loads((FIXTURES / kind / "history" / name).read_bytes()) for kind in ("cases", "snapshots"))
    assert neutralize(case["messages"]) == snapshot["messages"]
