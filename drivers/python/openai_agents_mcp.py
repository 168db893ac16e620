"""An agent's tools as an MCP server in the driver's own process."""

import json
from typing import Any

from agents.mcp import MCPServer
from mcp import types

import handoff_kit as kit
from openai_agents_observers import context_of


class ToolServer(MCPServer):  # type: ignore[misc]
    name = "office"

    def __init__(self, specs: list[kit.Json], gated: set[str]) -> None:
        super().__init__(
            require_approval=dict.fromkeys(gated, True),
            tool_meta_resolver=lambda call: {"context": context_of(call.run_context)},
        )
        self.specs = {spec["name"]: spec for spec in specs}

    async def list_tools(self, run_context: Any = None, agent: Any = None) -> list[Any]:
        return [
            types.Tool(name=name, description=spec["description"], inputSchema=spec["parameters"])
            for name, spec in self.specs.items()
        ]

    async def call_tool(self, tool_name: str, arguments: kit.Json | None, meta: kit.Json | None = None) -> Any:
        result = await kit.acall_tool(self.specs[tool_name]["url"], arguments or {}, (meta or {}).get("context"))
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)])

    async def list_prompts(self) -> Any:
        return types.ListPromptsResult(prompts=[])

    async def get_prompt(self, name: str, arguments: kit.Json | None = None) -> Any:
        raise LookupError(f"there is no prompt {name}")

    async def connect(self) -> None: ...

    async def cleanup(self) -> None: ...


def served(specs: list[kit.Json], is_gated_by_agent: bool) -> kit.Json:
    """The options of `Agent` for one server. Either the server or the agent says which tools need approval."""
    gated = {spec["name"] for spec in specs if spec.get("approval")}

    def needs_approval(context: Any, server: Any, tool: Any) -> bool:
        kit.observe("mcp-policy", {"server": server.name, "tool": tool.name, "context": context_of(context)})
        return tool.name in gated

    if is_gated_by_agent:
        return {"mcp_servers": [ToolServer(specs, set())], "mcp_config": {"tool_needs_approval": needs_approval}}
    return {"mcp_servers": [ToolServer(specs, gated)]}
