"""`Memory` for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from obsmem.arguments import MemorySettings
from obsmem.context import Context
from obsmem.memory import Memory
from obsmem_schemas.feed import FeedItem

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _awaited(
    method: Callable[Concatenate[Memory, _Arguments], _Result],
) -> Callable[Concatenate["AsyncMemory", _Arguments], Coroutine[Any, Any, _Result]]:
    @wraps(method)
    async def twin(self: "AsyncMemory", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return await asyncio.to_thread(method, self._memory, *args, **kwargs)

    return twin


class AsyncMemory:
    """The same methods as `Memory`. Each runs on a thread, so digesting a large output never blocks the loop.

    >>> async with AsyncMemory(data_dir="memory") as memory:
    ...     context = await memory.context("checkout")
    """

    def __init__(self, **settings: Unpack[MemorySettings]) -> None:
        self._memory = Memory(**settings)

    append = _awaited(Memory.append)
    add_document = _awaited(Memory.add_document)
    documents = _awaited(Memory.documents)
    context = _awaited(Memory.context)
    recall = _awaited(Memory.recall)
    search = _awaited(Memory.search)
    remember = _awaited(Memory.remember)
    flush = _awaited(Memory.flush)
    forget = _awaited(Memory.forget)
    erase = _awaited(Memory.erase)
    strike = _awaited(Memory.strike)
    pin = _awaited(Memory.pin)
    unpin = _awaited(Memory.unpin)
    fields = _awaited(Memory.fields)
    stats = _awaited(Memory.stats)
    sessions = _awaited(Memory.sessions)
    export = _awaited(Memory.export)
    import_ = _awaited(Memory.import_)
    close = _awaited(Memory.close)

    def subscribe(self, session: str | None = None) -> AsyncIterator[Context]:
        """As `Memory.subscribe`, for `async for`.

        >>> async for context in memory.subscribe("checkout"):
        ...     print(context.state)
        """
        changes = self._memory._changes(session)

        async def contexts() -> AsyncIterator[Context]:
            # Each wait is a second at most, so a cancelled subscriber leaves no thread behind.
            while (context := await asyncio.to_thread(next, changes, False)) is not False:
                if isinstance(context, Context):
                    yield context

        return contexts()

    async def feed(
        self, sessions: str = "*", after: FeedItem | str | None = None, *, follow: bool = False
    ) -> AsyncIterator[FeedItem]:
        """As `Memory.feed`, for `async for`.

        >>> async for item in memory.feed("contracts/*", follow=True):
        ...     print(item.cursor)
        """
        batches = self._memory._feed(sessions, after, follow)
        while (items := await asyncio.to_thread(next, batches, None)) is not None:
            for item in items:
                yield item

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
