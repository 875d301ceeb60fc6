"""Messages to and from our JupyterLab extension, whose source is in labextension/.

They are comm messages under one fixed id. No comm is opened, so a reload has none to lose.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import requests
from .requests import Request

Json = dict[str, Any]

VERSION = 1
_COMM_ID = "a9719a71-page"


@dataclass(frozen=True)
class Stamp:
    """What the extension adds to each request. A page without it is never spoken to."""

    request: Request
    code: str
    notebook: str  # the server's session, which outlasts a reload and a rename
    together: bool  # false of the first cell of several, which is sent before they are known
    ask_again: bool
    place: Json  # for the page to put the cell back by

    @classmethod
    def running(cls, kernel: Any) -> "Stamp | None":
        message = kernel.get_parent("shell") if kernel else {}
        match (message.get("metadata") or {}).get("antigravity"):
            # A cell's own metadata is sent too, but a notebook cannot know the client's id.
            case {
                "version": version,
                "client": client,
                "notebook": str(notebook),
                "together": bool(together),
                "askAgain": bool(ask_again),
                "place": dict(place),
            } if version == VERSION and client == message["header"]["session"]:
                code = message["content"]["code"]
                return cls(Request.running(kernel), code, notebook, together, ask_again, place)
        return None


@dataclass(frozen=True)
class PageMessage:
    client: str
    kind: str  # "greeting" when any front end connects
    data: Json
    payload: bytes = b""


class Channel:
    """Listeners are called on the thread that reads the shell socket, and must not block."""

    def __init__(self, kernel: Any) -> None:
        self.listeners: list[Callable[[PageMessage], None]] = []
        self._kernel = kernel
        requests.follow(kernel)
        requests.takers.append(self._take)

    def send(self, client: str | None, kind: str, **data: Any) -> None:
        """To one page, or to all. Any thread may call this."""
        data |= {"version": VERSION, "to": client, "kind": kind}
        content = {"comm_id": _COMM_ID, "data": data}
        self._kernel.session.send(self._kernel.iopub_socket, "comm_msg", content)

    def _take(self, request: Request, frames: Sequence[Any]) -> bool:
        if request.kind == "kernel_info_request":
            self._tell(PageMessage(request.client, "greeting", {}))
        elif request.kind == "comm_msg":
            content = self._kernel.session.unpack(frames[0].bytes)
            if content["comm_id"] == _COMM_ID:
                data, payload = content["data"], b"".join(each.bytes for each in frames[1:])
                self._tell(PageMessage(request.client, data["kind"], data, payload))
                return True
        return False

    def _tell(self, message: PageMessage) -> None:
        for listener in list(self.listeners):
            listener(message)
