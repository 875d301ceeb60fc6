"""The server's process: its standard streams, and its end."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from typing import cast

import acp

from .server import Server

_READ_BUFFER_BYTES = 2**24


async def serve_stdio() -> None:
    # The protocol gets a descriptor of its own, and whatever else is printed goes to stderr.
    sys.stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    reader, writer = await acp.stdio_streams(_READ_BUFFER_BYTES)
    if sys.platform != "win32":  # there the package writes through `sys.stdout` itself
        sys.stdout = sys.stderr

    server, loop = Server(), asyncio.get_running_loop()
    serving = asyncio.create_task(
        acp.run_agent(cast(acp.Agent, server), writer, reader, observers=[server.observe])
    )
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(serving.cancel))
    try:
        with suppress(asyncio.CancelledError):
            await serving
    finally:
        await server.close()
