"""The limit on how long a turn or a question may take."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..errors import BudgetError
from ..remedies import ChangeSetting
from ..settings import Settings


@asynccontextmanager
async def time_limit(settings: Settings) -> AsyncIterator[None]:
    seconds = settings.turn_timeout
    try:
        async with asyncio.timeout(seconds or None) as limit:
            yield
    except TimeoutError:
        if not limit.expired():
            raise
        raise BudgetError(
            f"The turn reached its limit of {seconds:g} s.",
            ChangeSetting("raise it", "turn_timeout", "SECONDS"),
        ) from None
