"""Text on which Python's own habits differ from the spec."""

import json

import pytest

from handoff_reference import Agent
from handoff_reference.history import stringify
from handoff_reference.wording import GRAPH, ROSTER_HEADING, ROSTER_LINE, identifier, roster

STRINGIFIED = [
    ('{"a": [1.0, -0.0, 1.5e3, true, null], "b": {}}', '{"a":[1,0,1500,true,null],"b":{}}'),
    ("[1e-7, 1e-6, 1e20, 1e21, 1.2e22]", "[1e-7,0.000001,100000000000000000000,1e+21,1.2e+22]"),
    ("[5e-324, 0.30000000000000004, 9007199254740992, 1e999]", "[5e-324,0.30000000000000004,9007199254740992,null]"),
    ('{"b": 0, "10": 0, "a": 0, "9": 0, "0": 0}', '{"0":0,"9":0,"10":0,"b":0,"a":0}'),
    ('{"z": 0, "4294967295": 0, "4294967294": 0}', '{"4294967294":0,"z":0,"4294967295":0}'),
    ('{"z": 0, "01": 0, "-1": 0, "1.0": 0, "٣": 0, "1\\n": 0}', '{"z":0,"01":0,"-1":0,"1.0":0,"٣":0,"1\\n":0}'),
    (r'"\u00e9 \ud83d\ude00 \u2028 \u007f \/"', '"é 😀 \u2028 \x7f /"'),
    (r'{"\uD800": "\uDFFF\uD800 \u001F \b\f\n\r\t \" \\"}', r'{"\ud800":"\udfff\ud800 \u001f \b\f\n\r\t \" \\"}'),
]


@pytest.mark.parametrize(("source", "expected"), STRINGIFIED)
def test_arguments_are_printed_as_javascript_prints_them(source, expected):
    assert stringify(json.loads(source)) == expected


@pytest.mark.parametrize(
    ("name", "in_graph", "in_swarm"),
    [
        ("Billing  Team.v2", "Billing__Team_v2", "billing_team_v2"),
        ("-café 😀", "-caf___", "caf"),
        ("\u212a\u0130T", "__T", "ki_t"),  # the Kelvin sign and a dotted I have ASCII in their lower case
    ],
)
def test_names(name, in_graph, in_swarm):
    assert (GRAPH.spell(name), identifier(name)) == (in_graph, in_swarm)


def test_a_roster_folds_exactly_unicode_white_space():
    workers = [Agent("A", "", None, description="\x85one\xa0\n two\x1f\ufeff\u3000"), Agent("B", "", None)]
    first = ROSTER_LINE.format(name="a", description="one two\x1f\ufeff")
    second = ROSTER_LINE.format(name="b", description="")
    assert roster(workers) == f"\n\n{ROSTER_HEADING}\n{first}\n{second}"
