"""A conversation: an agent, a journal of turns, and the harness session that runs them."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol

from ..errors import AgentError, HookError, UsageError
from ..harness.binary import find_binary
from ..harness.session import HarnessSession
from ..remedies import UseCommand
from ..settings import Settings
from .agent import Agent
from .events import Notice
from .history.journal import Entry, Journal
from .history.stored_turn import for_keeping
from .hooks import HookRefusal, HookRunner
from .host import Host
from .prompt import Prompt
from .restoring import restored_turn
from .run import TurnRun
from .thread_bridge import settle
from .tools import Context, Equipment
from .turn import Turn
from .turn_spec import TurnSpec
from .undo import UndoLog, Watch

log = logging.getLogger(__name__)

UNDO_DEPTH = 10


class Equips(Protocol):
    async def equip(
        self, settings: Settings, show: Callable[[Notice], None], host: Host | None
    ) -> Equipment: ...


class Conversation:
    """It has no globals: many can run at once, each one turn at a time."""

    def __init__(self, agent: Agent, toolbox: Equips, journal: Journal) -> None:
        self.agent = agent
        self.session = HarnessSession(agent.runtime.relay)
        self.last_undo = UndoLog()
        self.watch_variables: Watch | None = None
        self._toolbox = toolbox
        self._reserved = threading.Lock()
        self._in_turn = False
        self.switch(journal)

    def switch(self, journal: Journal) -> None:
        """Go on with another journal, in the same harness process."""
        self.journal = journal
        self.context = Context(journal.id, self.agent.workspace.root, {})
        self.started = False
        self._live: set[str] = set()  # turns that the model answered in this process
        self._undo_logs: deque[tuple[str, UndoLog]] = deque(maxlen=UNDO_DEPTH)

    def prepare(self) -> None:
        """Have a harness ready for the next prompt. Call it on the conversation's loop."""
        if not self._in_turn:
            with suppress(AgentError):  # the prompt will report it
                find_binary()
                self.session.prepare(self.agent.launch(), self.agent.settings.idle_timeout)

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Surrounds a turn, or any other change to the conversation. Any thread may use it."""
        if self._in_turn or not self._reserved.acquire(blocking=False):
            raise UsageError(
                "The conversation is in the middle of a turn.",
                "wait for its end",
                "use agent.ask, which can run at any time, inside a tool too",
            )
        try:
            yield
        finally:
            self._reserved.release()

    async def ask(
        self, prompt: Prompt, host: Host, notices: Sequence[str] = (), fresh: bool = False
    ) -> Turn:
        """One turn, however it ends. Cancel the task to stop it. A `fresh` one is not kept."""
        self._in_turn = True
        try:
            return await self._ask(prompt, host, [Notice(text) for text in notices], fresh)
        finally:
            self._in_turn = False
            if self.session.running:
                self.prepare()

    def spec(self, equipment: Equipment, prompt: Prompt, fresh: bool) -> TurnSpec:
        """The turn that this prompt would be, if it were asked now."""
        history = () if fresh else tuple(self.journal.path())
        # A recorded answer may lean on earlier ones, so none serves after one that is new.
        may_replay = self._live.isdisjoint(entry.id for entry in history)
        return TurnSpec(equipment, prompt, self.context, history, may_replay=may_replay)

    def rewind(self, entry: Entry) -> list[Entry]:
        """Go back to just before a turn. Returns the turns that are set aside."""
        path, journal = self.journal.path(), self.journal
        journal.move(entry.parent, [*journal.aside, journal.head])
        return path[len(journal.path()) :]

    def restore(self) -> None:
        """Return to where the last rewind started. What is left is set aside in its turn."""
        journal = self.journal
        if not journal.aside:
            raise UsageError("Nothing is set aside, so there is nothing to restore.")
        journal.move(journal.aside[-1], [*journal.aside[:-1], *filter(None, [journal.head])])

    def undo(self) -> list[str]:
        """Take back the last turn and what it did. Returns what was and was not taken back."""
        entry = self.journal.entries[self.journal.head]
        self.rewind(entry)
        for kept in reversed(self._undo_logs):
            if kept[0] == entry.id:
                self._undo_logs.remove(kept)
                return kept[1].take_back()
        if any(call.state in ("done", "stopped") for call in entry.turn.tool_calls):
            return [
                "Cannot take back what its tools did: that was too long ago, or in another kernel."
            ]
        return []

    def end(self) -> None:
        """Run the hooks for the end of a session, on the calling thread."""
        hooks = self.agent.hooks.of("session_end") if self.started else []
        self.started = False
        for hook in hooks:
            try:
                settle(hook.bind((), self.context)())
            except Exception:
                log.exception("The session_end hook %s raised", hook.name)

    async def close(self) -> None:
        await self.session.close()

    async def _ask(self, prompt: Prompt, host: Host, notices: list[Notice], fresh: bool) -> Turn:
        agent, journal = self.agent, self.journal
        equipment = await self._toolbox.equip(agent.settings, notices.append, host)
        hooks = HookRunner(
            agent.hooks, self.context, host, lambda text: notices.append(Notice(text, warning=True))
        )
        if not self.started:
            self.started = True
            await hooks.notify("session_start")
        prompt = await _screened(prompt, hooks)
        spec = replace(self.spec(equipment, prompt, fresh), notices=tuple(notices))
        run = TurnRun(agent, spec, host)
        run.undo.watch = self.watch_variables
        self.last_undo = run.undo
        turn = await run.play(self.session)
        if not fresh and (turn.status != "failed" or turn.text or turn.tool_calls):
            self._keep(spec, run, turn)
        if journal.problem:
            turn = replace(turn, items=(*turn.items, Notice(journal.problem, warning=True)))
            host.show(turn.items[-1])
            journal.problem = ""
        if turn.status != "stopped":
            with suppress(asyncio.CancelledError):
                await run.hooks.notify("post_turn", restored_turn(turn, self.agent.secrets))
        return turn

    def _keep(self, spec: TurnSpec, run: TurnRun, turn: Turn) -> None:
        entry = self.journal.append(
            for_keeping(turn, self.agent.secrets),
            run.replies.dialogue.contents,
            spec.prompt.cell,
            run.leads_to if turn.status == "done" else spec.follows,
            run.recording.id,
            run.replies.memory.record(),
        )
        if not turn.replayed:
            self._live.add(entry.id)
        self._undo_logs.append((entry.id, run.undo))


async def _screened(prompt: Prompt, hooks: HookRunner) -> Prompt:
    """The prompt as the `pre_turn` hooks leave it."""

    def revised(prompt: Prompt, answer: object) -> Prompt:
        return replace(prompt, text=answer) if isinstance(answer, str) else prompt

    try:
        return await hooks.review("pre_turn", prompt, lambda prompt: prompt.text, revised)
    except HookRefusal as refusal:
        reason = f"It raised {refusal.error!r}." if refusal.error else refusal.reason
        raise HookError(
            f"The hook {refusal.hook} refused this prompt. {reason}".strip(),
            "reword it",
            UseCommand("remove the hook", "hooks", f"remove {refusal.hook}"),
        ) from None
