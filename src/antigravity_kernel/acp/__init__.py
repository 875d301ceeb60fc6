"""The agent for editors and chat bridges: an Agent Client Protocol server on stdio."""

import os
import stat
import sys
from importlib.util import find_spec

from ..errors import SetupError, UsageError


def serve() -> None:
    """Serve one client, until it closes standard input."""
    if find_spec("acp") is None:
        raise SetupError(
            "The ACP server needs the `acp` extra. Run `pip install agent-client-protocol`."
        )
    if sys.platform != "win32" and not all(map(_is_stream, (0, 1))):
        raise UsageError(
            "Standard input and output must be pipes. Have an editor start this command."
        )
    import asyncio

    from .stdio import serve_stdio

    asyncio.run(serve_stdio())


def _is_stream(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or os.isatty(descriptor)
