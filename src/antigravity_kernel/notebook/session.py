"""What this process has of the agent. It is cheap to make, and builds the rest when needed."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from ..system.garbage import few_collections
from ..system.interrupts import held
from . import own_imports

if TYPE_CHECKING:
    from ..jupyter.extension import PageMessage
    from .cell_log import Cell, CellLog
    from .chat import Chat
    from .running_agent import RunningAgent

log = logging.getLogger(__name__)

_WARM_UP_SECONDS = 10
_FIRST_PROMPT_SECONDS = 0.2


class NotebookSession:
    def __init__(self) -> None:
        self.shell: Any = None
        self.cell_log: CellLog | None = None
        self._running: RunningAgent | None = None
        self._parents: list[RunningAgent] = []  # kept, since collecting one would close its sockets
        self._chat: Chat | None = None
        self._lock = threading.RLock()
        self._warming: threading.Thread | None = None
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._before_fork, after_in_child=self._after_fork)

    def attach(self, shell: Any) -> bool:
        """Start to follow a shell's cells. Says whether that is new."""
        with self._lock:
            if self.shell is not None:
                return False
            own_imports.guard(shell.starting_dir)
            from ..jupyter import exits, password_prompts, quiet_stop
            from ..values.secrets import typed
            from .cell_log import CellLog

            exits.guard(shell)
            quiet_stop.install(shell, _show_note)
            password_prompts.listen(shell, typed.answers.append)
            self.shell, self.cell_log = shell, CellLog(shell)
            self.cell_log.on_failure.append(self._offer_fix)
            return True

    def warm_up(self, delay: float = 0, load_more: Callable[[], object] = lambda: None) -> None:
        """Load the rest and start a harness in the background, while the user is still typing.

        This also reads the notebook's saved answers, so it must not wait for a long first cell.
        """

        def load() -> None:
            time.sleep(delay)
            if earlier:
                earlier.join()
            try:
                self._load(load_more)
            except Exception as error:  # the first prompt meets it again, and reports it
                log.debug("Warming up failed: %r", error)

        earlier = self._warming
        self._warming = threading.Thread(target=load, name="antigravity-warm-up", daemon=True)
        self._warming.start()

    @property
    def running(self) -> "RunningAgent":
        with held(), self._lock:
            running = self.without_chat()
            if self._chat is None and self.cell_log and not self._parents:
                from .chat import Chat

                self._chat = Chat(self.shell, self.cell_log, running)
            return running

    def without_chat(self) -> "RunningAgent":
        """Enough to start a harness, with half of the imports still to come."""
        with self._lock:
            if self._running is None:
                self._running = self._parents[-1].after_fork() if self._parents else self._settle()
            return self._running

    @property
    def chat(self) -> "Chat":
        if self.running and self._chat is None:
            raise UsageError(
                "The conversation belongs to a notebook or IPython session, and this process has "
                "none. Use agent.ask, which works anywhere."
            )
        assert self._chat
        return self._chat

    def _load(self, load_more: Callable[[], object]) -> None:
        """What a first prompt needs comes first, and the rest keeps out of that prompt's way."""
        with few_collections():
            self.without_chat().prepare()  # the harness starts while the rest is imported
            running = self.running
            from .. import display

            load_more()
            display.warm_up()
            from aiohttp import web  # noqa: F401  # the relay's, which a fork must find whole

            time.sleep(_FIRST_PROMPT_SECONDS)
            from ..values.schemas.signatures import Signature

            display.warm_up_widgets()
            Signature(_example)
            running.runtime.services.warm_up(running.agent.settings)

    def hear(self, message: "PageMessage") -> None:
        if message.kind == "errors" and self.cell_log:
            from .editing.fix_button import offer_fix_for_saved

            notebook, cells = message.data["notebook"], message.data["cells"]
            offer_fix_for_saved(self.shell, self.cell_log, notebook, cells)

    def _offer_fix(self, failed: "Cell") -> None:
        from .editing.fix_button import offer_fix

        offer_fix(self.shell, failed)

    def _settle(self) -> "RunningAgent":
        from ..configuration import SECTION, load_settings
        from .running_agent import RunningAgent

        if self.shell is None:
            return RunningAgent(Path.cwd(), load_settings())
        return RunningAgent(
            Path(self.shell.starting_dir), load_settings(self.shell.config.get(SECTION))
        )

    def _before_fork(self) -> None:
        """A child would inherit the lock of a module that is half imported, and wait for ever."""
        if self._warming and self._warming is not threading.current_thread():
            self._warming.join(_WARM_UP_SECONDS)

    def _after_fork(self) -> None:
        self._parents += filter(None, [self._running])
        self.shell = self.cell_log = self._running = self._chat = None
        self._lock = threading.RLock()


def running_shell() -> Any:
    """The IPython shell of this process, if it has one."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def _show_note(text: str) -> None:
    from ..display import show_note

    show_note(text)


def _example(value: int) -> None:
    """Makes pydantic load what the first tool needs."""


notebook_session = NotebookSession()
