"""The tools that a Responses request offers and its client runs, in `tools` or in an item of its input."""

from collections.abc import Iterator
from typing import NamedTuple

from handoff_conformance.messages.model import BUILT_IN_TOOLS
from handoff_conformance.providers.decoding import Object, objects, required
from handoff_conformance.providers.openai_responses.calls import CALL_TYPES
from handoff_conformance.providers.openai_responses.store import type_of


class OfferedTool(NamedTuple):
    param: str  # its place in the request, as OpenAI's errors give it
    definition: Object
    namespace: str | None

    @property
    def name(self) -> str:
        return BUILT_IN_TOOLS.get(self.definition["type"]) or required(self.definition, "name", str)


def offered_tools(body: Object, items: list[Object]) -> list[OfferedTool]:
    """An item that defines a tool again replaces the earlier definition, as a tool search's output does."""
    tools = list(_tools(body, "tools", None))
    for index, item in enumerate(items):
        if type_of(item) in ("additional_tools", "tool_search_output"):
            added = list(_tools(item, f"input[{index}].tools", None))
            replaced = {(tool.namespace, tool.name) for tool in added}
            tools = [tool for tool in tools if (tool.namespace, tool.name) not in replaced] + added
    return tools


def _tools(holder: Object, param: str, namespace: str | None) -> Iterator[OfferedTool]:
    for index, tool in enumerate(objects(holder, "tools")):
        kind = required(tool, "type", str)
        if kind in CALL_TYPES:
            yield OfferedTool(f"{param}[{index}]", tool, namespace)
        elif kind == "namespace":
            yield from _tools(tool, f"{param}[{index}].tools", required(tool, "name", str))
