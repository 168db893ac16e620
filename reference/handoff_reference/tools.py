"""The node that runs an ordinary call. A tool's error is a result like any other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.runnables import RunnableLambda

from . import approval, wording
from .description import Tool
from .state import Visit


@dataclass
class Toolbox:
    tools: Mapping[str, Tool]

    def run(self, call: ToolCall) -> Visit:
        tool = self.tools[call["name"]]
        if not approval.is_granted(tool, call):
            return answered(call, wording.REJECTED, "error")
        try:
            text = RunnableLambda(tool.run, name=tool.name).invoke(call["args"])
        except Exception as error:
            return answered(call, wording.TOOL_FAILED.format(error=error), "error")
        return answered(call, str(text or wording.NO_OUTPUT))

    async def arun(self, call: ToolCall) -> Visit:
        tool = self.tools[call["name"]]
        if not approval.is_granted(tool, call):
            return answered(call, wording.REJECTED, "error")
        try:
            text = await RunnableLambda(tool.run, name=tool.name).ainvoke(call["args"])
        except Exception as error:
            return answered(call, wording.TOOL_FAILED.format(error=error), "error")
        return answered(call, str(text or wording.NO_OUTPUT))


def result_of(call: ToolCall, text: str, status: Literal["success", "error"] = "success") -> ToolMessage:
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status=status)


def answered(call: ToolCall, text: str, status: Literal["success", "error"] = "success") -> Visit:
    """The update that gives a call its result."""
    return Visit(results={str(call["id"]): result_of(call, text, status)})
