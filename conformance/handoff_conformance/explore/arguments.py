"""Tool parameters. A name has one type everywhere, so a tool's schema follows from the calls that it gets."""

from typing import Any, NamedTuple

from hypothesis import strategies as st

from handoff_conformance.explore.words import Json

_SAFE_INTEGER = 2**53 - 1
_TEXT = st.sampled_from(
    ("", " ", "A7", "null", "12", '{"a": 1}', "{{id}}", 'a "b" \\ c', "one\ntwo\t", "Zoë 東京 🙂", "\u2028\x7f", "</x>")
) | st.text(max_size=6)
_INTEGER = st.integers(-_SAFE_INTEGER, _SAFE_INTEGER)
# Python and JavaScript print these differently. From 2^53 to 1e21, JavaScript writes digits that are outside the spec.
_NUMBER = st.sampled_from((1.0, -0.0, 0.1, 1e-5, 1e-7, 1e16, 1e21, 5e-324)) | st.floats(
    allow_nan=False, allow_infinity=False
)
_KEY = st.sampled_from(("b", "a", "10", "2", "02", "-1", "4294967295", "", "é", "__proto__", "constructor", "type"))
JSON = st.recursive(
    st.none() | st.booleans() | _INTEGER | _NUMBER | _TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEY, inner, max_size=3),
    max_leaves=4,
)


class Parameter(NamedTuple):
    schema: Json
    values: st.SearchStrategy[Any]


def _string(values: st.SearchStrategy[str] = _TEXT) -> Parameter:
    return Parameter({"type": "string"}, values)


PARAMETERS = {
    "id": _string(st.sampled_from(("A7", "B2", "C9"))),
    "note": _string(),
    "count": Parameter({"type": "integer"}, _INTEGER),
    "amount": Parameter({"type": "number"}, _NUMBER),
    "urgent": Parameter({"type": "boolean"}, st.booleans()),
    "tags": Parameter({"type": "array", "items": {"type": "string"}}, st.lists(_TEXT, max_size=2)),
    "details": Parameter({"type": "object", "additionalProperties": True}, st.dictionaries(_KEY, JSON, max_size=3)),
    # Frameworks have arguments and fields of their own by these names.
    **{name: _string() for name in ("task", "name", "type", "config", "state", "args", "self")},
}


def schema_for(calls: list[Json]) -> Json:
    """The parameters of a tool that is called with each of these arguments."""
    properties = {name: PARAMETERS[name].schema for args in calls for name in args}
    required = [name for name in properties if all(name in args for args in calls)]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})
