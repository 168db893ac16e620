"""Walking the JSON Schemas of tools and typed answers."""

from collections.abc import Iterator

from handoff_conformance.providers.decoding import Object, optional, section

SchemaPath = tuple[str, ...]


def subschemas(schema: object, path: SchemaPath = ()) -> Iterator[tuple[SchemaPath, Object]]:
    """The schema and every schema inside it, each with its path. References are not followed."""
    if not isinstance(schema, dict):
        return
    yield path, schema
    for keyword in ("properties", "$defs", "definitions"):
        for name, inner in section(schema, keyword).items():
            yield from subschemas(inner, (*path, keyword, name))
    for index, option in enumerate(optional(schema, "anyOf", list[object]())):
        yield from subschemas(option, (*path, "anyOf", str(index)))
    yield from subschemas(schema.get("items"), (*path, "items"))


def has_type(schema: Object, name: str) -> bool:
    types = schema.get("type")
    return types == name or (isinstance(types, list) and name in types)


def is_open_object(schema: Object) -> bool:
    return has_type(schema, "object") and schema.get("additionalProperties") is not False


def optional_properties(schema: Object) -> set[str]:
    listed = schema.get("required")
    return section(schema, "properties").keys() - (map(str, listed) if isinstance(listed, list) else ())
