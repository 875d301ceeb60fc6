"""This process's one agent, with the thread and the runtime that it lives on."""

import atexit
import logging
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..configuration import closed_folders, store_folder
from ..core.agent import Agent
from ..core.conversation import Conversation
from ..core.runtime import Runtime
from ..core.thread_bridge import ThreadBridge
from ..models.profile import Profile
from ..models.recordings import Origin
from ..settings import Settings
from ..system.io_thread import Background
from ..tools.toolbox import Toolbox
from .origins import script_origin

_MAX_ANNOUNCED_CHARS = 10_000


class RecentLog(logging.Handler):
    """The last records of our logger, for `%agent log`."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: deque[str] = deque(maxlen=200)
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S"))

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(self.format(record))


class RunningAgent:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.pid = os.getpid()
        self.background = Background()
        self.runtime = Runtime(store_folder(), closed_folders())
        self.agent = Agent(self.runtime, folder, settings)
        self.toolbox = Toolbox(self.agent)
        self.conversation = Conversation(self.agent, self.toolbox, self.runtime.store.new(folder))
        self.bridges: set[ThreadBridge[object]] = set()  # under way, for `agent.cancel`
        # For `ask` and `map`. A notebook replaces these two, since it knows its cells.
        self.origin: Callable[[], Origin] = script_origin
        self.changed_variables: Callable[[], Mapping[str, Any] | None] = lambda: None
        self.unfinished_maps: dict[str, float] = {}  # when each began, by its question
        self.output_per_row: dict[tuple[str, int], float] = {}  # tokens, by question and batch
        self.log = RecentLog()
        logger = logging.getLogger(__name__.partition(".")[0])
        logger.addHandler(self.log)
        logger.setLevel(logger.level or logging.INFO)
        atexit.register(self.close)

    def prepare(self) -> None:
        """Have a harness ready that fits the settings as they now are."""
        self.background.loop.call_soon_threadsafe(self.conversation.prepare)

    @contextmanager
    def announcing(self, prompt: str) -> Iterator[None]:
        """Surrounds a turn, so that the harness takes its prompt in while we prepare the rest."""
        session, soon = self.conversation.session, self.background.loop.call_soon_threadsafe
        # A hook may reword it, and a long one has yet to be held to its limit.
        if len(prompt) <= _MAX_ANNOUNCED_CHARS and not self.agent.hooks.of("pre_turn"):
            soon(session.announce, self.agent.secrets.redact(prompt))
        try:
            yield
        finally:
            soon(session.withdraw)

    def profile(self, settings: Settings | None = None) -> Profile:
        return self.background.wait(self.toolbox.profile(settings or self.agent.settings))

    def after_fork(self) -> "RunningAgent":
        """The same agent for a forked child, which has neither our thread nor our sockets."""
        child = RunningAgent(self.agent.workspace.root, self.agent.settings)
        for name in ("policy", "hooks", "budget", "namespace"):
            setattr(child.agent, name, getattr(self.agent, name))
        child.toolbox.functions = self.toolbox.functions
        child.origin = self.origin
        return child

    def close(self) -> None:
        async def close() -> None:
            await self.conversation.close()
            await self.toolbox.close()
            await self.runtime.close()

        if os.getpid() == self.pid:
            self.conversation.end()
            with suppress(TimeoutError):
                self.background.wait(close(), timeout=3)
