"""What adds tools and instructions to an agent."""

from collections.abc import Callable, Iterable

from ..core.events import Notice
from ..core.host import Host
from ..core.tools import Tool


class Extension:
    """A source of tools and instructions, such as MCP servers or skills."""

    async def refresh(self, show: Callable[[Notice], None], host: Host | None) -> None:
        """Get ready for a turn. Report a failure through `show`, and go on without."""

    def tools(self) -> Iterable[Tool]:
        return ()

    def instructions(self) -> str:
        return ""

    async def close(self) -> None:
        """End whatever was started."""
