"""One `localharness` process: its handshake, its socket and its end."""

import asyncio
import logging
import os
import shutil
import struct
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from ..errors import HarnessError
from ..remedies import ChangeSetting
from ..system.children import DETACHED, kill_tree, tethered
from . import frames
from .binary import find_binary

log = logging.getLogger(__name__)

_PREFIX = "antigravity-harness-"
START_SECONDS = 15
_PONG_SECONDS = 5
_TEMPORARY = ("TMP", "TEMP") if sys.platform == "win32" else ("TMPDIR",)
_PORT_FIELD, _KEY_FIELD = 1, 2  # of OutputConfig


class Process:
    """Call `spawn` and `configure`, read `events`, and always `stop` it."""

    def __init__(self) -> None:
        self._child: asyncio.subprocess.Process | None = None
        self._socket: ClientConnection | None = None
        self._folder: Path | None = None
        self._outbox: asyncio.Queue[frames.Frame] = asyncio.Queue()
        self._writer: asyncio.Task[None] | None = None

    @property
    def data_folder(self) -> Path:
        assert self._folder
        return self._folder / "data"

    async def spawn(self, launch: frames.Launch) -> None:
        """Set it going. That takes a while, in which other work can be done."""
        binary = find_binary()
        with self._explaining():
            _sweep()
            # Private, because the harness writes world-readable transcripts.
            folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()
            self._folder = folder
            (folder / "tmp").mkdir()
            with open(folder / "log", "wb") as stderr:
                self._child = await asyncio.create_subprocess_exec(
                    *tethered([binary]),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=stderr,
                    cwd=folder,
                    env={**launch.environment, **dict.fromkeys(_TEMPORARY, str(folder / "tmp"))},
                    **DETACHED,
                )
            log.debug("Started the harness under process %d", self._child.pid)
            assert self._child.stdin
            # An empty InputConfig names no storage folder, so the harness keeps no database.
            self._child.stdin.write(struct.pack("<I", 0))

    async def configure(self, launch: frames.Launch, relay_url: str, token: str) -> None:
        with self._explaining():
            async with asyncio.timeout(START_SECONDS):
                await self._connect(*await self._read_port_and_key())
                self.send(frames.configure(launch, relay_url, token, str(self.data_folder)))
                assert self._socket
                started = frames.parse(await self._socket.recv())
        if launch.sandbox and isinstance(started, frames.Started) and started.sandbox_problem:
            raise HarnessError(
                f"Commands cannot be sandboxed: {started.sandbox_problem}.",
                ChangeSetting("run them without", "sandbox", "off"),
            )

    def send(self, frame: frames.Frame) -> None:
        """A closed socket is not reported here: `events` ends."""
        self._outbox.put_nowait(frame)

    async def events(self) -> AsyncIterator[frames.Incoming]:
        assert self._socket
        with suppress(WebSocketException):
            async for message in self._socket:
                if event := frames.parse(message):
                    yield event

    async def responds(self) -> bool:
        assert self._socket
        try:
            async with asyncio.timeout(_PONG_SECONDS):
                # Without data, websockets takes a number from the user's seeded `random`.
                await (await self._socket.ping(os.urandom(4)))
        except (TimeoutError, WebSocketException):
            return False
        return True

    def last_words(self) -> str:
        """The end of its stderr, the only place where it explains a refusal."""
        with suppress(OSError, IndexError):
            if self._folder:
                return (self._folder / "log").read_text("utf-8", "replace").splitlines()[-1][-300:]
        return ""

    def kill(self) -> None:
        """End it and its commands now. It holds nothing worth a graceful exit."""
        if self._child and self._child.returncode is None:
            kill_tree(self._child.pid)
        if self._socket:
            self._socket.transport.abort()
        if self._writer:
            self._writer.cancel()

    async def stop(self) -> None:
        self.kill()
        if self._child:
            await self._child.communicate()  # closes the pipes too
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, ValueError, DecodeError, WebSocketException) as error:
            raise HarnessError(
                f"The harness did not start: {self.last_words() or repr(error)}.",
                "run `antigravity-kernel doctor`",
            ) from None

    async def _read_port_and_key(self) -> tuple[int, str]:
        assert self._child and self._child.stdout
        output = self._child.stdout
        (length,) = struct.unpack("<I", await output.readexactly(4))
        stranger = ValueError(f"{find_binary()} does not answer as localharness does")
        if length > 4096:
            raise stranger
        # Read by field number: the SDK's generated classes demand the newest protobuf.
        message = Empty.FromString(await output.readexactly(length))
        fields = {field.field_number: field.data for field in UnknownFieldSet(message)}
        match fields.get(_PORT_FIELD), fields.get(_KEY_FIELD):
            case int(port), bytes(key):
                return port, key.decode()
        raise stranger

    async def _connect(self, port: int, key: str) -> None:
        self._socket = await connect(
            f"ws://127.0.0.1:{port}/",
            additional_headers={"x-goog-api-key": key},
            proxy=None,
            compression=None,
            max_size=None,
            ping_interval=None,  # a busy cell can starve this thread, and would time it out
        )
        self._writer = asyncio.create_task(self._write(self._socket))

    async def _write(self, socket: ClientConnection) -> None:
        with suppress(WebSocketException):
            while True:
                await socket.send(frames.encode(await self._outbox.get()), text=True)


def _sweep() -> None:
    """Remove what killed kernels left behind. Other users' folders are closed to us."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
