"""A conversation as a LangGraph thread: a run's config, and the thread's checkpoints as text."""

import ast
from typing import Any

import handoff_kit as kit


def config_for(params: kit.Json) -> Any:
    """A model call takes two steps: the model's node, and then the tools'."""
    limit = {"recursion_limit": 2 * params["step_limit"]} if "step_limit" in params else {}
    return {"configurable": {"thread_id": params["conversation"]}, **limit}


def dump(saver: Any, thread: str) -> str:
    """The rows that a database would hold. LangGraph has serialized them already."""
    writes, blobs = ({key: row for key, row in t.items() if key[0] == thread} for t in (saver.writes, saver.blobs))
    return repr([dict(saver.storage[thread]), writes, blobs])


def load(saver: Any, thread: str, text: str) -> None:
    for table, rows in zip([saver.storage[thread], saver.writes, saver.blobs], ast.literal_eval(text), strict=True):
        table.update(rows)
