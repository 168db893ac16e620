"""Tool parameters. A name has one type everywhere, so a tool's schema follows from the calls that it gets."""

from typing import Any, NamedTuple

from hypothesis import strategies as st

from handoff_conformance.explore.words import Json

# All is built from small choices. Hypothesis seasons its own text and numbers with constants from whatever source files
# happen to be loaded, and a seed would then give other cases on another machine.
NOISE = st.lists(
    st.sampled_from("aZ09 _-.,:/\\'\"{}[]<>&%$\0\x1f\x7f\x85\xa0\t\r\néßİ\u0301\u200b\u202e\u2028\ufeff東🙂"),
    max_size=5,
).map("".join)
_TEXT = NOISE | st.sampled_from(("A7", "null", "12", '{"a": 1}', "{{id}}", 'a "b" \\ c', "Zoë 東京 🙂"))
_SIGN = st.sampled_from(("", "-"))
_DIGITS = st.lists(st.sampled_from("0123456789"), min_size=1, max_size=15).map("".join)
_INTEGER = st.builds(lambda sign, digits: int(sign + digits), _SIGN, _DIGITS) | st.sampled_from((0, 2**31, 2**53 - 1))
# Python and JavaScript print many of these differently.
_NUMBER = st.sampled_from((1.0, -0.0, 0.1 + 0.2, 1e-5, 1e-7, 1e16, 1e21, 5e-324, 1e308)) | st.builds(
    lambda sign, digits, exponent: float(f"{sign}0.{digits}e{exponent}"), _SIGN, _DIGITS, st.sampled_from(range(-9, 25))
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
