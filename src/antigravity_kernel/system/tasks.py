"""Tasks for code that may call `sys.exit`, which asyncio answers by ending the whole loop."""

import asyncio
from collections.abc import Awaitable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_is_contained: ContextVar[bool] = ContextVar("is_contained", default=False)


def contained_task(loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> asyncio.Task[T]:
    """An exit in it, or in a task that it starts, is an ordinary error."""

    async def whole() -> T:
        _is_contained.set(True)
        return await without_exit(work)

    if loop.get_task_factory() is None:
        loop.set_task_factory(_new_task)
    return loop.create_task(whole())


async def without_exit(work: Awaitable[T]) -> T:
    try:
        return await work
    except SystemExit as error:
        raise RuntimeError(f"The code raised {error!r}.") from None


def _new_task(loop: asyncio.AbstractEventLoop, work: Any, **options: Any) -> asyncio.Task[Any]:
    return asyncio.Task(without_exit(work) if _is_contained.get() else work, loop=loop, **options)
