"""The arguments of a call to one of the SDK's own tools."""

from typing import Any

import jsonschema_rs

from handoff_conformance.cases.model import JsonObject

# What a model writes for an argument that it has no use for. A number or a choice would ask for something.
_BLANKS: tuple[Any, ...] = {}, "", [], False, None


def with_argument(args: JsonObject, name: str, value: Any) -> JsonObject:
    """A copy with the value under this name, which may be a JSON Pointer such as `/messages/0/content`."""
    steps = [step.replace("~1", "/").replace("~0", "~") for step in name.split("/")[1:]] if name[0] == "/" else [name]
    changed: JsonObject = _with_value(args, steps, value)
    return changed


def _with_value(holder: Any, steps: list[str], value: Any) -> Any:
    """An object or a list that is missing on the way is made."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(holder, dict) or not (step.isdecimal() or step == "-"):
        fields = holder if isinstance(holder, dict) else {}
        return fields | {step: _with_value(fields.get(step), rest, value)}
    items = holder if isinstance(holder, list) else []
    index = len(items) if step == "-" else int(step)
    return [*items[:index], _with_value(items[index] if index < len(items) else None, rest, value), *items[index + 1 :]]


def with_optional_arguments(args: JsonObject, schema: JsonObject) -> JsonObject:
    """Each parameter that `args` lacks gets its default, or else the first blank value that its schema allows."""
    try:
        is_valid = jsonschema_rs.validator_for(schema | {"required": []}, offline=True).is_valid
    except ValueError:  # the SDK's schema is in a dialect of its own, so no value is known to fit
        return args
    properties = schema.get("properties")
    filled = dict(args)
    for name, own in properties.items() if isinstance(properties, dict) else ():
        default = [own["default"]] if isinstance(own, dict) and own.get("default") is not None else []
        # A number may be allowed as a text too, and no model then writes an empty one.
        takes_numbers = is_valid({name: 1}) and not is_valid({name: {}})
        for value in (*default, *([None] if takes_numbers else _BLANKS)):
            if name not in filled and is_valid({name: value}):
                filled[name] = value
    return filled
