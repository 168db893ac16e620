"""What Claude refuses in the schemas that it enforces: those of `strict` tools, and the output format's."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from handoff_conformance.providers.decoding import Object, section
from handoff_conformance.providers.schemas import has_type, is_open_object, optional_properties, subschemas

MAX_TOOLS = 20
RAISED_MAX_TOOLS = 256
MAX_OPTIONAL_PARAMETERS = 24
MAX_UNION_PARAMETERS = 16
_UNSUPPORTED = {"integer": ("maximum", "minimum"), "number": ("maximum", "minimum"), "array": ("maxItems",)}


def schema_errors(schema: Object) -> Iterator[str]:
    references: dict[str, set[str]] = defaultdict(set)  # by the definition that holds them
    for path, inner in subschemas(schema):
        if is_open_object(inner):
            yield "For 'object' type, 'additionalProperties' must be explicitly set to false"
        for kind, keywords in _UNSUPPORTED.items():
            if has_type(inner, kind) and (used := [keyword for keyword in keywords if inner.get(keyword) is not None]):
                yield f"For '{kind}' type, properties {', '.join(used)} are not supported"
        if isinstance(target := inner.get("$ref"), str):
            references["/".join(("#", *path[:2]))].add(target)
    try:
        TopologicalSorter(references).prepare()
    except CycleError:
        yield "Invalid schema: Circular reference detected in schema definitions."


def limit_errors(tools: list[Object], output: Object, *, raised: bool) -> Iterator[str]:
    """The limits hold for the request as a whole. Where they are raised, only that on tools is left."""
    if len(tools) > (most := RAISED_MAX_TOOLS if raised else MAX_TOOLS):
        yield f"Too many strict tools ({len(tools)}). The maximum number of strict tools supported is {most}."
    if raised:
        return
    schemas = [inner for schema in (*tools, output) for _, inner in subschemas(schema)]
    optional = sum(len(optional_properties(schema)) for schema in schemas)
    unions = sum(_is_union(inner) for schema in schemas for inner in section(schema, "properties").values())
    if optional > MAX_OPTIONAL_PARAMETERS:
        yield f"Schemas contains too many optional parameters ({optional}) (limit: {MAX_OPTIONAL_PARAMETERS})."
    if unions > MAX_UNION_PARAMETERS:
        yield f"Schemas contains too many parameters with union types ({unions}) (limit: {MAX_UNION_PARAMETERS})."


def _is_union(schema: object) -> bool:
    return isinstance(schema, dict) and ("anyOf" in schema or isinstance(schema.get("type"), list))
