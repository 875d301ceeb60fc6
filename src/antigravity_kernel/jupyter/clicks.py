"""Deliver widget messages while a cell runs.

A kernel reads no message until the running cell ends, and under Run All a click stands behind
every queued cell. So we tap the shell socket, take out the messages for our own widgets, and pass
on the rest in order.
"""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Self

from . import private_names, requests
from .extension import Stamp
from .frontend import inside_request

Message = dict[str, Any]
_WIDGET_CONTROL = "jupyter.widget.control"
_ID_PREFIX = "a9719a71"
_RESTORE_ATTEMPTS = 10
_POLL_MILLISECONDS = 5  # the longest that giving the socket back takes


def widget_id() -> str:
    """A `model_id` by which a widget is still known as ours after it has closed."""
    return _ID_PREFIX + os.urandom(12).hex()


class Clicks:
    """While open, the callbacks of watched widgets run at once, on a background thread.

        with Clicks(shell.kernel) as clicks:
            clicks.watch(button, password)
            display(card)
            while not clicked.wait(0.05): ...

    Check `possible` first, and watch a widget before it is displayed.
    """

    def __init__(self, kernel: Any) -> None:
        self.refused = False  # the page answered that it has no widget extension
        self.request = requests.Request.running(kernel)
        self.stamped = Stamp.running(kernel) is not None  # the page has our extension
        self._kernel = kernel
        self._message = kernel.get_parent("shell")
        self._widgets: dict[str, Any] = {}
        self._depth = 0  # of cells that the running cell runs

    @staticmethod
    def possible(kernel: Any) -> bool:
        """Whether messages can be delivered. Whether widgets can take them is asked apart."""
        needed = (private_names.SOCKET, private_names.LENDING_THE_SOCKET, private_names.STATUS)
        return all(each.exists(kernel) for each in needed) and inside_request(kernel)

    @staticmethod
    def widgets_work() -> bool:
        """It imports ipywidgets, so ask only when about to draw one."""
        return private_names.WIDGETS.exists(None)

    def __enter__(self) -> Self:
        global _tap
        with _lock:
            _tap = _tap or _Tap(self._kernel)
            _tap.users.append(self)
        self._kernel.shell.events.register("pre_run_cell", self._cell_started)
        self._kernel.shell.events.register("post_run_cell", self._cell_ended)
        return self

    def __exit__(self, *_: object) -> None:
        global _tap
        with _lock:
            self._widgets.clear()
            if (tap := _tap) is None or self not in tap.users:
                return
            tap.users.remove(self)
            with suppress(ValueError):  # an interrupt came before they were registered
                self._kernel.shell.events.unregister("pre_run_cell", self._cell_started)
                self._kernel.shell.events.unregister("post_run_cell", self._cell_ended)
            if tap.users:
                return
            _tap = None
        tap.remove()

    def watch(self, *widgets: Any) -> None:
        self._widgets.update((widget.model_id, widget) for widget in widgets)

    def spare_successors(self, queued: int | None = None) -> None:
        requests.spare_successors(self._kernel, self.request, queued)

    def _cell_started(self, _: object) -> None:
        self._depth += 1

    def _cell_ended(self, _: object) -> None:
        """A half-read stream can outlive its cell, and the kernel needs its socket back."""
        self._depth -= 1
        if self._depth < 0:
            self.__exit__()

    def _handler(self, header: Message, content: Message) -> Callable[[Message], None] | None:
        """What to do with a message now, or None if it is for the kernel."""
        kind, own_page = header["msg_type"], header["session"] == self.request.client
        if (widget := self._widgets.get(content.get("comm_id", ""))) is None:
            return None
        if kind == "comm_close":
            self.refused |= own_page
            return lambda _: None
        # Not through the comm, which would fire the running cell's `post_execute` hooks early.
        return widget._handle_msg if kind == "comm_msg" and widget.comm else lambda _: None


class _Tap:
    """The one tap on the socket, shared by every open `Clicks`."""

    def __init__(self, kernel: Any) -> None:
        requests.follow(kernel)
        self.users: list[Clicks] = []
        self._kernel, self._stream = kernel, kernel.shell_stream
        self._pass_on = self._stream._recv_callback
        self._controls: set[str] = set()
        self._held: list[Any] = []
        self._removed = threading.Event()
        self._reader: threading.Thread | None = None
        if not private_names.reads_on_the_cells_thread(kernel):
            self._stream._recv_callback = self._received
            return
        # ipykernel 6 reads the socket on the thread that the cell is using. Lend it to another,
        # and keep the event loop off it, because an async tool runs that loop.
        self._stream.io_loop.remove_handler(self._stream.socket)
        self._stream._handle_events = lambda *_: None
        self._reader = threading.Thread(target=self._read, name="antigravity-clicks", daemon=True)
        self._reader.start()

    def remove(self) -> None:
        if self._reader is None:
            self._stream._recv_callback = self._pass_on
            return
        try:
            self._removed.set()
            self._reader.join()
        finally:
            del self._stream._handle_events
            self._stream._init_io_state()
            for frames in self._held:
                self._stream._run_callback(self._pass_on, frames)
            self._stream._rebuild_io_state()

    def _received(self, frames: list[Any]) -> Any:
        return None if self._took(frames) else self._pass_on(frames)

    def _read(self) -> None:
        socket = self._stream.socket
        while not self._removed.is_set():
            if socket.poll(_POLL_MILLISECONDS):
                frames = socket.recv_multipart(copy=False)
                if not self._took(frames) and requests.note(self._kernel.session, frames):
                    self._held.append(frames)

    def _took(self, frames: list[Any]) -> bool:
        session = self._kernel.session
        with _lock:
            try:
                # Only a peek: the session refuses to verify the same signature twice.
                _, parts = session.feed_identities(frames, copy=False)
                header, content = session.unpack(parts[1].bytes), session.unpack(parts[4].bytes)
                handlers = [user._handler(header, content) for user in self.users]
                handler = next(filter(None, handlers), None) or self._restorer(header, content)
                if handler is None or not self.users:
                    return False
                message = session.deserialize(parts, content=True, copy=False)
            except (ValueError, LookupError, TypeError, AttributeError):
                return False  # malformed or unsigned: the kernel logs it
            # A widget sends nothing more until it has seen `idle` for its last message.
            self._kernel._publish_status("busy", "shell", message)
            try:
                handler(message)
            finally:
                self._kernel._publish_status("idle", "shell", message)
                self._kernel._publish_status("busy", "shell", self.users[0]._message)
            return True

    def _restorer(self, header: Message, content: Message) -> Callable[[Message], None] | None:
        """A reloaded page asks for the state of all widgets before it draws any."""
        comms = self._kernel.comm_manager
        if header["msg_type"] == "comm_open" and content["target_name"] == _WIDGET_CONTROL:
            self._controls.add(content["comm_id"])
            return lambda message: comms.comm_open(None, None, message)
        if header["msg_type"] == "comm_msg" and content["comm_id"] in self._controls:
            send_states = getattr(comms.get_comm(content["comm_id"]), "_msg_callback", None)
            return send_states and partial(_despite_closing_widgets, send_states)
        return None


def _despite_closing_widgets(send_states: Callable[[Message], None], message: Message) -> None:
    """ipywidgets fails if the cell's thread opens or closes a widget while it lists them."""
    for _ in range(_RESTORE_ATTEMPTS):
        with suppress(AttributeError, RuntimeError):
            return send_states(message)
        time.sleep(0.02)


def _is_news(record: logging.LogRecord) -> bool:
    """A message may be on its way when its widget closes. The warning would land in a cell."""
    return not record.getMessage().startswith(f"No such comm: {_ID_PREFIX}")


_lock = threading.RLock()
_tap: _Tap | None = None
logging.getLogger("Comm").addFilter(_is_news)
