"""The tools that a Responses request offers and its client runs, in `tools` or in an item of its input."""

from collections.abc import Iterator
from typing import NamedTuple

from handoff_conformance.messages.model import BUILT_IN_TOOLS
from handoff_conformance.providers.base import Issued
from handoff_conformance.providers.decoding import Object, objects, required
from handoff_conformance.providers.openai_responses.calls import CALL_TYPES
from handoff_conformance.providers.openai_responses.store import type_of


class OfferedTool(NamedTuple):
    param: str  # its place in the request, as OpenAI's errors give it
    definition: Object
    group: Object | None  # the definition of its namespace

    @property
    def name(self) -> str:
        return BUILT_IN_TOOLS.get(self.definition["type"]) or required(self.definition, "name", str)

    @property
    def namespace(self) -> str | None:
        return required(self.group, "name", str) if self.group else None

    @property
    def called_namespace(self) -> str | None:
        """OpenAI puts a deferred tool that has no namespace into one of the tool's own name."""
        return self.namespace or (self.name if self.definition.get("defer_loading") else None)

    @property
    def needs_loading(self) -> bool:
        return bool(self.definition.get("defer_loading")) and self.param.startswith("tools")


def offered_tools(body: Object, items: list[Object]) -> list[OfferedTool]:
    """An item that defines a tool again replaces the earlier definition, as a tool search's output does."""
    tools = list(_tools(body, "tools", None))
    for index, item in enumerate(items):
        if type_of(item) in ("additional_tools", "tool_search_output"):
            added = list(_tools(item, f"input[{index}].tools", None))
            replaced = {(tool.namespace, tool.name) for tool in added}
            tools = [tool for tool in tools if (tool.namespace, tool.name) not in replaced] + added
    return tools


def search_items(body: Object, called: list[OfferedTool], issued: Issued) -> list[Object]:
    """The search on OpenAI's side by which a model loads the deferred tools that it goes on to call."""
    found = {tool.called_namespace: tool.group or tool.definition for tool in called if tool.needs_loading}
    if not (found and any(map(_is_hosted_search, objects(body, "tools")))):
        return []
    done = {"execution": "server", "call_id": None, "status": "completed"}
    return [
        {"type": "tool_search_call", "id": issued.new_id("tsc_"), **done, "arguments": {"paths": [*found]}},
        {"type": "tool_search_output", "id": issued.new_id("tso_"), **done, "tools": [*found.values()]},
    ]


def _is_hosted_search(tool: Object) -> bool:
    return tool["type"] == "tool_search" and tool.get("execution") != "client"


def _tools(holder: Object, param: str, group: Object | None) -> Iterator[OfferedTool]:
    for index, tool in enumerate(objects(holder, "tools")):
        kind = required(tool, "type", str)
        if kind in CALL_TYPES:
            yield OfferedTool(f"{param}[{index}]", tool, group)
        elif kind == "namespace":
            yield from _tools(tool, f"{param}[{index}].tools", tool)
