"""A node that waits for something has an async twin. `Node(function, twin)` serves both of LangGraph's APIs."""

from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda


class Node(RunnableLambda[Any, Any]):
    @property
    def deps(self) -> list[Runnable[Any, Any]]:
        """LangChain would parse the function's source at every build, to find subgraphs for drawing and inspecting."""
        return []
