"""One body for the sync and the async API."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig

T = TypeVar("T")
Work = Generator[tuple[Runnable[Any, Any], Any], Any, T]


class Node(Runnable[Any, Any]):
    """A graph node written as a generator, where `output = yield runnable, input` stands for `invoke` or `ainvoke`."""

    def __init__(self, body: Callable[[Any], Work[Any]]) -> None:
        self.body = body

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        work = self.body(input)
        try:
            runnable, argument = next(work)
            while True:
                try:
                    output = runnable.invoke(argument, config)
                except BaseException as error:
                    runnable, argument = work.throw(error)
                else:
                    runnable, argument = work.send(output)
        except StopIteration as done:
            return done.value

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        work = self.body(input)
        try:
            runnable, argument = next(work)
            while True:
                try:
                    output = await runnable.ainvoke(argument, config)
                except BaseException as error:
                    runnable, argument = work.throw(error)
                else:
                    runnable, argument = work.send(output)
        except StopIteration as done:
            return done.value
