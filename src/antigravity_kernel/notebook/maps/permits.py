"""Shares a job's `concurrency` among workers that have no semaphore in common.

The process that defined the job listens. A worker holds its share for as long as it stays
connected, so one that is killed gives it back. Only numbers and warnings pass, never data.
"""

import json
import math
import secrets
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ...errors import SetupError
from ..ask_and_map import warn

_GATHERING_SECONDS = 0.2  # workers that begin together are given equal shares
_GREETING_SECONDS = 30
_LONGEST_LINE = 10_000


@dataclass(frozen=True)
class Permits:
    """What a worker needs to ask for its share."""

    host: str
    port: int
    token: str = field(repr=False)

    @contextmanager
    def share(self) -> Iterator[tuple[int, Callable[[str], None]]]:
        """How many requests it may have open, and a way to warn the user."""
        try:
            connection = socket.create_connection((self.host, self.port), _GREETING_SECONDS)
            connection.settimeout(None)
        except OSError as error:
            raise self._unreachable(str(error)) from None
        with connection, connection.makefile("rw", encoding="ascii") as lines:

            def send(text: str) -> None:
                print(json.dumps(text[: _LONGEST_LINE // 13]), file=lines, flush=True)

            send(self.token)
            if not (granted := lines.readline().strip()).isdecimal():
                raise self._unreachable("no answer")
            yield int(granted), send

    def _unreachable(self, why: str) -> SetupError:
        return SetupError(
            f"A worker cannot reach the notebook at {self.host}:{self.port} ({why}), which keeps "
            "the job within its concurrency.",
            "let the workers connect to it",
        )


class _Pool:
    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._present = 0
        self._changed = threading.Condition()

    @contextmanager
    def share(self) -> Iterator[int]:
        with self._changed:
            self._present += 1
        time.sleep(_GATHERING_SECONDS)
        with self._changed:
            self._changed.wait_for(lambda: self._free)
            taken = min(self._free, math.ceil(self._size / self._present))
            self._free -= taken
        try:
            yield taken
        finally:
            with self._changed:
                self._free, self._present = self._free + taken, self._present - 1
                self._changed.notify_all()


class _Worker(socketserver.StreamRequestHandler):
    server: Any

    def handle(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self.connection.settimeout(_GREETING_SECONDS)
        with suppress(OSError, ValueError, RecursionError):
            if (pool := self.server.pools.get(self._read())) is None:
                return
            self.connection.settimeout(None)
            with pool.share() as taken:
                self.wfile.write(b"%d\n" % taken)
                while True:  # until the worker has gone, and there is no line to read
                    warn(self._read())

    def _read(self) -> str:
        return str(json.loads(self.rfile.readline(_LONGEST_LINE)))


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, host: str) -> None:
        self.address_family = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0][0]
        super().__init__((host, 0), _Worker)
        self.pools: dict[str, _Pool] = {}  # by each job's token
        threading.Thread(target=self.serve_forever, name="antigravity-permits", daemon=True).start()


_server_at = cache(_Server)


def permits_for(concurrency: int, listen_at: str = "127.0.0.1", reached_at: str = "") -> Permits:
    server, token = _server_at(listen_at), secrets.token_hex()
    server.pools[token] = _Pool(concurrency)
    return Permits(reached_at or listen_at, server.server_address[1], token)
