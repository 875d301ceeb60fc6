"""Keeps the requests that wait in the kernel's queue in step with edits of their cells.

A request carries the source that its cell had when it was scheduled.
"""

from functools import cache
from typing import Any

from .extension import Json


class QueuedCells:
    """Each is known by the id of its request. For the cell's thread."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._sources: dict[str, str] = {}
        self._dropped: set[str] = set()
        self._ran_ahead: dict[str, int | None] = {}  # with the count, if that run is good still
        self._execute = kernel.shell_handlers["execute_request"]
        kernel.shell_handlers["execute_request"] = self._handle

    def rewrite(self, request: str, source: str) -> None:
        self._sources[request] = source
        if request in self._ran_ahead:
            self._ran_ahead[request] = None

    def drop(self, request: str) -> None:
        self._dropped.add(request)

    def ran_ahead(self, request: str, count: int | None) -> None:
        """Its cell was run before its turn, with this count if it succeeded.

        It is not run twice, unless a cell that belongs before it has yet to run.
        """
        self._ran_ahead[request] = count

    def _handle(self, stream: Any, ident: Any, message: Json) -> Any:
        request, content = message["header"]["msg_id"], message["content"]
        content["code"] = self._sources.pop(request, content.get("code"))
        if request in self._dropped:
            self._dropped.remove(request)
            return self._pass_over(stream, ident, message, None)
        if request in self._ran_ahead:
            count = self._ran_ahead.pop(request)
            if self._keeps_its_place(count):
                return self._pass_over(stream, ident, message, count)
            self._kernel.session.send(
                self._kernel.iopub_socket, "clear_output", {"wait": False}, message
            )
        if not content.get("silent"):
            self._ran_ahead = dict.fromkeys(self._ran_ahead)
        return self._execute(stream, ident, message)

    def _keeps_its_place(self, count: int | None) -> bool:
        """A cell that ran ahead of this one, and belongs after it, has to run again."""
        if count is None:
            return False
        for request, other in self._ran_ahead.items():
            if other is not None and other < count:
                self._ran_ahead[request] = None
        return True

    def _pass_over(self, stream: Any, ident: Any, message: Json, count: int | None) -> None:
        reply: Json = {
            "status": "ok",
            "execution_count": count,
            "payload": [],
            "user_expressions": {},
        }
        self._kernel.session.send(stream, "execute_reply", reply, message, ident=ident)


queued_cells = cache(QueuedCells)
