"""A case's tools as each type of tool that the OpenAI Agents SDK runs itself."""

import json
import shlex
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

import agents
from agents.tool_context import ToolContext

import handoff_kit as kit
from openai_agents_observers import context_of, observe_policy

# The types of tool that take a text, by their names here and in `tool_types`.
TEXT_TOOLS = {"custom": "custom", "shell": "shell", "apply-patch": "apply_patch"}

Call = tuple[str, Any]  # a tool's name and its arguments
ToolOptions = Callable[[kit.Json], kit.Json]  # the further options of `function_tool`, for one tool


def function_from(spec: kit.Json, options: kit.Json) -> Any:
    async def call(context: ToolContext) -> Any:
        args = json.loads(context.tool_arguments or "{}")
        return await kit.acall_tool(spec["url"], args, context_of(context))

    async def gated_call(context: ToolContext, **_: Any) -> Any:
        return await call(context)

    if spec.get("approval"):  # the SDK asks an approval policy only about arguments that the signature names
        names = [Parameter(name, Parameter.KEYWORD_ONLY) for name in spec["parameters"].get("required", [])]
        vars(gated_call)["__signature__"] = Signature([Parameter("context", Parameter.POSITIONAL_OR_KEYWORD), *names])

    # The helper brings the SDK's error handling, but takes a schema only from a Python signature.
    tool = agents.function_tool(
        gated_call if spec.get("approval") else call,
        name_override=spec["name"],
        description_override=spec["description"],
        strict_mode=False,
        **options,
    )
    tool.params_json_schema = spec["parameters"]
    return tool


def call_in_command(command: str) -> Call:
    name, arguments = shlex.split(command)
    return name, json.loads(arguments)


def call_in_patch(path: str, diff: str) -> Call:
    return path, json.loads("".join(line.removeprefix("+") for line in diff.split("\n")))


def call_in(item: Any) -> Call:
    """The call that a pause is for."""
    match item.raw_item if isinstance(item.raw_item, dict) else item.raw_item.model_dump():
        case {"action": {"commands": [command]}}:
            return call_in_command(command)
        case {"operation": {"path": path, "diff": diff}}:
            return call_in_patch(path, diff)
    return item.name, json.loads(item.arguments or "{}")


class TextTools:
    """One agent's tools behind the types of tool that take a text. The object is also the patch tool's editor."""

    def __init__(self, specs: list[kit.Json]) -> None:
        self.specs = {spec["name"]: spec for spec in specs}

    async def run(self, context: Any, name: str, args: Any) -> str:
        return str(await kit.acall_tool(self.specs[name]["url"], args, context_of(context)))

    def is_gated(self, context: Any, call_id: str, name: str, args: Any) -> bool:
        observe_policy(context, name, args, call_id)
        return bool(self.specs.get(name, {}).get("approval"))  # a command may name a tool that the agent lacks

    def custom(self, name: str) -> Any:
        return agents.CustomTool(
            name,
            self.specs[name]["description"],
            lambda context, text: self.run(context, name, json.loads(text)),
            needs_approval=lambda context, text, id: self.is_gated(context, id, name, json.loads(text)),
        )

    def shell(self) -> Any:
        return agents.ShellTool(
            lambda request: self.run(request.ctx_wrapper, *call_in_command(*request.data.action.commands)),
            needs_approval=lambda context, action, id: self.is_gated(context, id, *call_in_command(*action.commands)),
        )

    def apply_patch(self) -> Any:
        return agents.ApplyPatchTool(
            self,
            needs_approval=lambda context, edit, id: self.is_gated(context, id, *call_in_patch(edit.path, edit.diff)),
        )

    async def create_file(self, edit: Any) -> str:
        return await self.run(edit.ctx_wrapper, *call_in_patch(edit.path, edit.diff))


def tools_from(specs: list[kit.Json], kind: str, options: ToolOptions) -> kit.Json:
    """The options of `Agent` that give the agent these tools."""
    match kind:
        case _ if not specs:
            return {"tools": []}
        case "mcp" | "mcp-policy":
            from openai_agents_mcp import served  # only here, since importing `mcp` slows every start of the driver

            return {"tools": [], **served(specs, is_gated_by_agent=kind == "mcp-policy")}
        case "custom":
            return {"tools": [TextTools(specs).custom(spec["name"]) for spec in specs]}
        case "shell":
            return {"tools": [TextTools(specs).shell()]}
        case "apply-patch":
            return {"tools": [TextTools(specs).apply_patch()]}
        case "deferred":
            deferred = [function_from(spec, options(spec) | {"defer_loading": True}) for spec in specs]
            return {"tools": [*deferred, agents.ToolSearchTool()]}
    return {"tools": [function_from(spec, options(spec)) for spec in specs]}
