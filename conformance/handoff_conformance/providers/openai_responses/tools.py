"""The functions that a Responses request offers, in `tools` or in an item of its input."""

from collections.abc import Iterator
from typing import NamedTuple

from handoff_conformance.providers.decoding import Object, objects, required
from handoff_conformance.providers.openai_responses.store import type_of


class Function(NamedTuple):
    param: str  # its place in the request, as OpenAI's errors give it
    definition: Object
    namespace: str | None


def offered_functions(body: Object, items: list[Object]) -> list[Function]:
    """An item that defines a function again replaces the earlier definition, as a tool search's output does."""
    functions = list(_functions(body, "tools", None))
    for index, item in enumerate(items):
        if type_of(item) in ("additional_tools", "tool_search_output"):
            added = list(_functions(item, f"input[{index}].tools", None))
            replaced = set(map(_identity, added))
            functions = [function for function in functions if _identity(function) not in replaced] + added
    return functions


def _functions(holder: Object, param: str, namespace: str | None) -> Iterator[Function]:
    for index, tool in enumerate(objects(holder, "tools")):
        kind = required(tool, "type", str)
        if kind == "function":
            yield Function(f"{param}[{index}]", tool, namespace)
        elif kind == "namespace":
            yield from _functions(tool, f"{param}[{index}].tools", required(tool, "name", str))


def _identity(function: Function) -> tuple[str | None, str]:
    return function.namespace, required(function.definition, "name", str)
