"""A conversation: an agent, a journal of turns, and the harness session that runs them."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Protocol

from ..errors import AgentError, HookError, UsageError
from ..harness.binary import find_binary
from ..harness.session import HarnessSession
from ..models.tape import Recording, digest
from ..remedies import UseCommand
from ..settings import Settings
from .agent import Agent
from .events import Notice
from .history.journal import Entry, Journal
from .history.stored_turn import for_keeping
from .hooks import HookRefusal, HookRunner
from .host import Host
from .performed import Performed
from .prompt import Prompt
from .restoring import restored_turn
from .run import TurnRun
from .thread_bridge import settle
from .tools import Context, Equipment
from .turn import Turn
from .turn_spec import SavedAnswer, TurnSpec
from .undo import UndoLog, Watch

log = logging.getLogger(__name__)

UNDO_DEPTH = 10


class Equips(Protocol):
    async def equip(
        self, settings: Settings, show: Callable[[Notice], None], host: Host | None
    ) -> Equipment: ...


@dataclass(frozen=True)
class Start:
    """How a turn begins, besides its prompt. It follows the turns that the journal keeps."""

    saved: SavedAnswer | None = None
    notices: tuple[str, ...] = ()
    fresh: bool = False  # then it follows none, and is not kept
    settings: Settings | None = None  # in place of the agent's


@dataclass(frozen=True)
class KeptTurn:
    entry: Entry
    recording: Recording | None  # if it came to its end
    lightweight: bool
    performed: Sequence[Performed]


_GO_ON = Start()


class Conversation:
    """It has no globals: many can run at once, each one turn at a time."""

    def __init__(self, agent: Agent, toolbox: Equips, journal: Journal) -> None:
        self.agent = agent
        self.session = HarnessSession(agent.runtime.relay)
        self.last_undo = UndoLog()
        self.last_kept: KeptTurn | None = None  # none if the last turn failed with nothing done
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

    async def ask(self, prompt: Prompt, host: Host, start: Start = _GO_ON) -> Turn:
        """One turn, however it ends. Cancel the task to stop it."""
        self._in_turn, self.last_kept = True, None
        try:
            return await self._ask(prompt, host, start)
        finally:
            self._in_turn = False
            if self.session.running:
                self.prepare()

    def undo(self) -> list[str]:
        """Take back the last turn and what it did. Returns what was and was not taken back."""
        entry = self.journal.entries[self.journal.head]
        self.journal.move(entry.parent)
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

    async def _ask(self, typed: Prompt, host: Host, start: Start) -> Turn:
        agent, journal = self.agent, self.journal
        notices = [Notice(text) for text in start.notices]
        equipment = await self._toolbox.equip(
            start.settings or agent.settings, notices.append, host
        )
        hooks = HookRunner(
            agent.hooks, self.context, host, lambda text: notices.append(Notice(text, warning=True))
        )
        if not self.started:
            self.started = True
            await hooks.notify("session_start")
        prompt, saved = await _screened(typed, hooks), start.saved
        rewritten = "" if prompt.text == typed.text else digest(agent.secrets.redact(prompt.text))
        if saved and saved.recording.key != rewritten:
            saved = None
            notices.append(Notice("Asked again: a hook words the prompt differently."))
        history = () if start.fresh else _with_true_summaries(journal.path())
        spec = TurnSpec(equipment, prompt, self.context, history, saved, tuple(notices))
        run = TurnRun(agent, spec, host)
        run.undo.watch = self.watch_variables
        self.last_undo = run.undo
        turn = await run.play(self.session)
        if turn.status != "failed" or turn.text or turn.tool_calls:
            entry = self._keep(run, turn, history, start.fresh)
            recording = run.recording and replace(run.recording, key=rewritten)
            self.last_kept = KeptTurn(entry, recording, bool(equipment.profile.name), run.performed)
        if journal.problem:
            turn = replace(turn, items=(*turn.items, Notice(journal.problem, warning=True)))
            host.show(turn.items[-1])
            journal.problem = ""
        if turn.status != "stopped":
            with suppress(asyncio.CancelledError):
                await run.hooks.notify("post_turn", restored_turn(turn, self.agent.secrets))
        return turn

    def _keep(self, run: TurnRun, turn: Turn, history: Sequence[Entry], fresh: bool) -> Entry:
        kept, contents = for_keeping(turn, self.agent.secrets), run.replies.dialogue.contents
        if fresh:
            return Entry(digest(contents), "", kept, contents, created=time.time())
        summary = run.replies.memory.record()
        entry = self.journal.append(
            kept, contents, summary and replace(summary, covers=_said_in(history))
        )
        self._undo_logs.append((entry.id, run.undo))
        return entry


def _with_true_summaries(turns: list[Entry]) -> tuple[Entry, ...]:
    """A summary of the turns above holds only while they are the same."""
    for place in range(len(turns) - 1, -1, -1):
        if summary := turns[place].summary:
            if summary.covers in ("", _said_in(turns[:place])):
                break
            turns[place] = replace(turns[place], summary=None)
    return tuple(turns)


def _said_in(turns: Sequence[Entry]) -> str:
    return digest([(entry.turn.prompt, entry.turn.text) for entry in turns])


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
