"""An agent's tools as an MCP server in the driver's own process."""

import json
from typing import Any

from agents.mcp import MCPServer
from mcp import types

import handoff_kit as kit
from openai_agents_observers import context_of


class ToolServer(MCPServer):  # type: ignore[misc]
    name = "office"

    def __init__(self, specs: list[kit.Json]) -> None:
        super().__init__(
            require_approval={spec["name"]: spec.get("approval", False) for spec in specs},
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
