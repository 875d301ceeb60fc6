"""Carries running and queued cells over to the page that takes the place of theirs.

JupyterLab shows a run's outputs only on the page that started it. So they are kept here until a
page has shown their end. When a page connects, all are called, and a newcomer inherits the runs of
a page of the same notebook that does not answer.

All of this happens on the thread that publishes outputs, unless a method says otherwise.
"""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from . import private_names
from .extension import Channel, Json, PageMessage, Stamp
from .run_outputs import MOST_BYTES, OUTPUT_TYPES, RunOutputs

_CALLS_SECONDS = (0.0, 1.0, 4.0)  # a page that has just connected may miss the first messages
_ANSWER_SECONDS = 3.0  # for the old page, from when the newcomer connects
_LAST_CHANCE_SECONDS = 0.5  # and from the newcomer's answer, which may have been read late
_BATCH_SECONDS = 0.05
_MOST_RUNS = 1000
_UNFINISHED: Json = {"count": None, "succeeded": False}


@dataclass
class _Run:
    stamp: Stamp
    outputs: RunOutputs = field(default_factory=RunOutputs)
    unsent: list[Json] = field(default_factory=list)  # to the page that inherited it
    result: Json = field(default_factory=_UNFINISHED.copy)
    ended: bool = False


class Reloads:
    def __init__(self, kernel: Any) -> None:
        self.channel = Channel(kernel)
        self.on_end: list[Callable[[Stamp, list[Json]], None]] = []  # given a run's outputs
        self._kernel, self._loop = kernel, kernel.iopub_thread.io_loop
        self._runs: dict[str, _Run] = {}  # by request, oldest first
        self._notebooks: dict[str, str] = {}  # by each client that has run a cell
        self._heirs: dict[str, str] = {}
        self._newcomers: dict[str, float] = {}  # when each connected
        self._last_heard: dict[str, float] = {}
        self._latest: _Run | None = None  # of the cell's thread
        self.channel.listeners.append(lambda message: self._loop.add_callback(self._heard, message))
        self._watch_outputs()
        kernel.shell.events.register("pre_run_cell", self._cell_started)
        kernel.shell.events.register("post_run_cell", self._cell_ended)
        self._cell_started()  # the one that loads this package

    def page_of(self, client: str) -> str:
        """The client that now shows what this one started. For any thread."""
        return self._heirs.get(client, client)

    def catch_up(self) -> None:
        """Wait until all that has been published is noted. For the cell's thread."""
        done = threading.Event()
        self._loop.add_callback(done.set)
        done.wait(_ANSWER_SECONDS)

    def _cell_started(self, _: object = None) -> None:
        """On the cell's thread, and also for cells that the cell runs."""
        stamp = Stamp.running(self._kernel)
        if stamp and not (self._latest and self._latest.stamp.request == stamp.request):
            self._latest = _Run(stamp)
            self._loop.add_callback(self._begin, self._latest)

    def _cell_ended(self, result: Any) -> None:
        """On the cell's thread. Of nested cells, the outermost comes last."""
        run, stamp = self._latest, Stamp.running(self._kernel)
        if result and run and stamp and stamp.request == run.stamp.request and not run.ended:
            run.result = {"count": result.execution_count, "succeeded": result.success}

    def _watch_outputs(self) -> None:
        thread, process = self._kernel.iopub_thread, os.getpid()
        send = thread.send_multipart

        def send_and_note(frames: Sequence[Any], *arguments: Any, **options: Any) -> None:
            send(frames, *arguments, **options)
            # A forked child's outputs pass here again, in the kernel's own process.
            if self._latest and not self._latest.ended and os.getpid() == process:
                self._loop.add_callback(self._published, frames)

        thread.send_multipart = send_and_note

    def _begin(self, run: _Run) -> None:
        request = run.stamp.request
        self._notebooks[request.client] = run.stamp.notebook
        self._runs[request.id] = run
        size = sum(each.outputs.size for each in self._runs.values())
        while size > MOST_BYTES or len(self._runs) > _MOST_RUNS:
            size -= self._runs.pop(next(iter(self._runs))).outputs.size
        if request.client in self._heirs:
            self._send_whole(run)

    def _published(self, frames: Sequence[Any]) -> None:
        session = self._kernel.session
        with suppress(ValueError, LookupError, TypeError):  # anybody may publish anything
            _, header, parent, _, content, *_ = session.feed_identities(list(frames))[1]
            run = self._runs[session.unpack(parent)["msg_id"]]
            type = session.unpack(header)["msg_type"]
            if run.ended:
                return
            if type in OUTPUT_TYPES:
                messages = run.outputs.add(type, session.unpack(content), len(content))
                if messages and run.stamp.request.client in self._heirs:
                    if not run.unsent:
                        self._loop.call_later(_BATCH_SECONDS, self._send_batch, run)
                    run.unsent += messages
            elif type == "comm_msg" and b'"msg_id"' in content:
                run.outputs.note_widget_update(session.unpack(content))
            elif type == "status" and session.unpack(content)["execution_state"] == "idle":
                run.ended = True
                self._send(run)
                for listener in self.on_end:
                    listener(run.stamp, run.outputs.messages())

    def _heard(self, message: PageMessage) -> None:
        client = message.client
        self._last_heard[client] = time.monotonic()
        if client in self._heirs:
            self._hand_back(client)
        if message.kind == "greeting" and self._notebooks and client not in self._notebooks:
            self._newcomers[client] = self._last_heard[client]
            for seconds in _CALLS_SECONDS:
                self._loop.call_later(seconds, self.channel.send, None, "roll_call")
        elif message.kind == "present" and client in self._newcomers:
            notebook, connected = message.data.get("notebook"), self._newcomers.pop(client)
            seconds = max(connected + _ANSWER_SECONDS - time.monotonic(), _LAST_CHANCE_SECONDS)
            self._loop.call_later(seconds, self._hand_over, notebook, client, connected)
        elif message.kind == "shown":
            self._forget(client, message.data.get("request"))

    def _hand_back(self, client: str) -> None:
        """It was only busy, or cut off."""
        heir = self._heirs.pop(client)
        for id, run in self._runs.items():
            if run.stamp.request.client == client and not run.ended:
                self.channel.send(heir, "run", request=id, outputs=[], end=_UNFINISHED)

    def _hand_over(self, notebook: str, heir: str, connected: float) -> None:
        gone = {
            client
            for client, its_notebook in self._notebooks.items()
            if its_notebook == notebook
            and self._last_heard.get(self.page_of(client), 0.0) < connected
        }
        self._heirs |= dict.fromkeys(gone, heir)
        for run in self._runs.values():
            if run.stamp.request.client in gone:
                self._send_whole(run)

    def _forget(self, page: str, request: object) -> None:
        """A page that has shown the end of a run has shown its earlier runs too."""
        if request not in self._runs:
            return
        for id, run in list(self._runs.items()):
            if self.page_of(run.stamp.request.client) == page:
                del self._runs[id]
            if id == request:
                break

    def _send_whole(self, run: _Run) -> None:
        stamp, run.unsent = run.stamp, run.outputs.messages()
        self._send(run, {"cell": stamp.request.cell_id, "code": stamp.code, "place": stamp.place})

    def _send_batch(self, run: _Run) -> None:
        if run.unsent:
            self._send(run)

    def _send(self, run: _Run, start: Json | None = None) -> None:
        request, outputs, run.unsent = run.stamp.request, run.unsent, []
        end = run.result if run.ended else None
        page = self.page_of(request.client)
        self.channel.send(page, "run", request=request.id, start=start, outputs=outputs, end=end)


_following: Reloads | None = None


def follow(kernel: Any) -> Reloads | None:
    """From now on, take note of requests and their outputs. None if this kernel allows neither."""
    global _following
    if (
        _following is None
        and private_names.SOCKET.exists(kernel)
        and getattr(kernel, "iopub_thread", None)
    ):
        _following = Reloads(kernel)
    return _following
