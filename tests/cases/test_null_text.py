"""A text part whose text is null: neutralize is given it as written, and nothing else may hold one."""

import pytest

from handoff_conformance.documents.errors import UserError
from handoff_conformance.plan.load import find_case, load_cases
from stories import desk, save

NULL = {"type": "text", "text": None}


def test_the_driver_gets_the_null():
    case = find_case("history/rewrite-null-text", None)
    assert NULL in case.plan.rewrite_input[1]["content"]


@pytest.mark.parametrize(
    "story",
    [
        {"format": 1, "description": "A user's.", "messages": [{"role": "user", "content": [NULL]}]},
        desk() | {"turns": [{"user": [NULL]}]},
        desk() | {"turns": [{"user": "Hello.", "history": [{"role": "assistant", "content": [NULL]}]}]},
    ],
)
def test_elsewhere_it_is_refused(tmp_path, story):
    with pytest.raises(UserError, match=r"story\.json.*\.text"):
        load_cases(save(tmp_path, story=story))
