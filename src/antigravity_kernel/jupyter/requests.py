"""What front ends have sent since the running request, which the kernel itself has yet to read.

It tells whether the cell that is asking a question still has a place on any page.
"""

import hmac
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from . import private_names

Message = dict[str, Any]
_KEPT = 2000


@dataclass(frozen=True)
class Request:
    id: str
    client: str  # changes when the page is loaded again
    kind: str
    cell_id: str | None = None
    deleted_cells: tuple[str, ...] = ()

    @classmethod
    def read(cls, header: Message, metadata: Message) -> "Request":
        # Colab nests its cell id.
        cell_id = metadata.get("cellId") or (metadata.get("colab") or {}).get("cell_id")
        return cls(
            header.get("msg_id", ""),
            header.get("session", ""),
            header.get("msg_type", ""),
            cell_id or None,
            tuple(metadata.get("deletedCells") or ()),
        )

    @classmethod
    def running(cls, kernel: Any) -> "Request":
        message = kernel.get_parent("shell")
        return cls.read(message.get("header", {}), message.get("metadata") or {})

    def replaces(self, earlier: "Request") -> bool:
        """Whether it runs the same cell again, or reports that the cell is deleted."""
        if not earlier.cell_id:
            return False
        # A cell that was cut and pasted is reported as deleted too, even when it runs itself.
        deleted = earlier.cell_id in self.deleted_cells
        return self.cell_id == earlier.cell_id or (
            deleted and earlier.cell_id not in earlier.deleted_cells
        )

    def is_from_another_page(self, earlier: "Request") -> bool:
        return bool(self.cell_id) and self.client != earlier.client


_lock = threading.Lock()
_seen: dict[str, Request] = {}  # in the order of arrival
_following = False

# Each is shown a message's content and buffers, and says whether to keep it from the kernel.
takers: list[Callable[[Request, Sequence[Any]], bool]] = []


def follow(kernel: Any) -> None:
    """From now on, take note of requests as they arrive."""
    global _following
    if _following or not private_names.SOCKET.exists(kernel):
        return
    _following, pass_on = True, kernel.shell_stream._recv_callback

    def received(frames: list[Any]) -> Any:
        return pass_on(frames) if note(kernel.session, frames) else None

    kernel.shell_stream._recv_callback = received


def note(session: Any, frames: list[Any]) -> bool:
    """Says whether the message is for the kernel."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # the kernel logs these
        signature, *parts = session.feed_identities(frames, copy=False)[1]
        header = session.unpack(parts[0].bytes)
        if header.get("subshell_id") and header["msg_type"] == "execute_request":
            return True
        # By hand, because the session refuses to verify the same signature twice.
        if hmac.compare_digest(signature.bytes, session.sign([part.bytes for part in parts[:4]])):
            request = Request.read(header, session.unpack(parts[2].bytes) or {})
            if request.id not in _seen and any(take(request, parts[3:]) for take in takers):
                return False
            with _lock:
                _seen.setdefault(request.id, request)
                if len(_seen) > _KEPT:
                    del _seen[next(iter(_seen))]
    return True


def since(request: Request) -> list[Request]:
    later = []
    with _lock:
        for each in reversed(_seen.values()):
            if each.id == request.id:
                break
            later.append(each)
    return later[::-1]


def visitors(request: Request) -> int:
    """It grows when another page connects, such as this one reloaded."""
    greetings = (each for each in since(request) if each.kind == "kernel_info_request")
    return sum(each.client != request.client for each in greetings)


def is_replaced(request: Request) -> bool:
    return any(each.replaces(request) for each in since(request))


def spare_successors(kernel: Any, request: Request, queued: int | None = None) -> None:
    """This request is about to fail, and the kernel will then drop the queued ones.

    That is right for cells that counted on it. It is wrong from the first request that replaces
    it, comes from another page, or came after the first `queued` ones.
    """
    if not private_names.ABORTING.exists(kernel):
        return
    late = set() if queued is None else {each.id for each in since(request)[queued:]}
    set_parent = type(kernel).set_parent

    # The kernel calls this for each message, just before it decides whether to drop it.
    def begin(ident: Any, parent: Message, channel: str = "shell") -> None:
        set_parent(kernel, ident, parent, channel)
        this = Request.read(parent.get("header", {}), parent.get("metadata") or {})
        if channel != "shell" or this.kind != "execute_request" or this.id == request.id:
            return
        if this.id in late or this.replaces(request) or this.is_from_another_page(request):
            kernel._aborting = False
        if not kernel._aborting:
            vars(kernel).pop("set_parent", None)

    kernel.set_parent = begin
