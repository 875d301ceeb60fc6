"""A conversation: an agent, a journal of turns, and the harness session that runs them."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..errors import AgentError, HookError, UsageError
from ..harness.binary import find_binary
from ..harness.session import Session
from .agent import Agent
from .events import Notice
from .history.journal import START, Entry, Journal
from .history.memory import Memory
from .history.stored_turn import for_keeping
from .hooks import Deny
from .host import Host
from .prompt import Prompt
from .run import Effect, Run
from .thread_bridge import settle
from .tools import Context
from .turn import Turn

log = logging.getLogger(__name__)

UNDO_DEPTH = 10


class Conversation:
    """It has no globals: many can run at once, each one turn at a time."""

    def __init__(self, agent: Agent, journal: Journal) -> None:
        self.agent = agent
        self.session = Session(agent.runtime.relay)
        self.busy = False
        self.last_effects: list[Effect] = []
        self.switch(journal)

    def switch(self, journal: Journal) -> None:
        """Go on with another journal, in the same harness process."""
        self.journal = journal
        self.context = Context(journal.id, self.agent.workspace.root, {})
        self.started = False
        self._live: set[str] = set()  # turns that the model answered in this process
        self._effects: deque[tuple[str, list[Effect]]] = deque(maxlen=UNDO_DEPTH)

    def prepare(self) -> None:
        """Have a harness ready for the next prompt. Call it on the conversation's loop."""
        with suppress(AgentError):  # the prompt will report it
            find_binary()
            self.session.prepare(self.agent.launch(), self.agent.settings.idle_timeout)

    async def ask(
        self, prompt: Prompt, host: Host, notices: Sequence[str] = (), fresh: bool = False
    ) -> Turn:
        """One turn, however it ends. Cancel the task to stop it. A `fresh` one is not kept."""
        if self.busy:
            raise UsageError(
                "This conversation is in the middle of a turn. Wait for it, or use agent.ask, "
                "which can run at any time."
            )
        self.busy = True
        try:
            return await self._ask(prompt, host, notices, fresh)
        finally:
            self.busy = False
            if self.session.running:
                self.prepare()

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
        for kept in reversed(self._effects):
            if kept[0] == entry.id:
                self._effects.remove(kept)
                return list(dict.fromkeys(filter(None, (effect() for effect in kept[1][::-1]))))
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

    async def _ask(self, prompt: Prompt, host: Host, notices: Sequence[str], fresh: bool) -> Turn:
        agent, journal = self.agent, self.journal
        early = [Notice(text) for text in notices]
        for extension in agent.extensions:
            await extension.refresh(early.append, host)
        agent.learn_secrets()
        run = Run(agent, agent.brief(agent.settings), prompt, host, self.context)
        self.last_effects = run.effects
        for notice in early:
            run.show(notice)
        if not self.started:
            self.started = True
            await run.notify("session_start")
        run.prompt = await self._screen(prompt, host)
        path = [] if fresh else journal.path()
        run.memory, run.follows = Memory(path), path[-1].chain if path else START
        # A recorded answer may lean on earlier ones, so none serves after one that is new.
        run.may_replay = self._live.isdisjoint(entry.id for entry in path)
        turn = await run.play(self.session)
        if not fresh and (turn.status != "failed" or turn.text or turn.tool_calls):
            self._keep(run, turn)
        if journal.problem:
            turn = replace(turn, items=(*turn.items, Notice(journal.problem, warning=True)))
            host.show(turn.items[-1])
            journal.problem = ""
        if turn.status != "stopped":
            with suppress(asyncio.CancelledError):
                await run.notify("post_turn", turn)
        return turn

    def _keep(self, run: Run, turn: Turn) -> None:
        entry = self.journal.append(
            for_keeping(turn, self.agent.secrets),
            run.dialogue.contents,
            run.prompt.cell,
            run.leads_to if turn.status == "done" else run.follows,
            run.recording,
            run.memory.record(),
        )
        if not turn.replayed:
            self._live.add(entry.id)
        self._effects.append((entry.id, run.effects))

    async def _screen(self, prompt: Prompt, host: Host) -> Prompt:
        for hook in self.agent.hooks.of("pre_turn"):
            try:
                answer: Any = await host.call(hook.bind((prompt.text,), self.context))
            except Exception as error:
                answer = Deny(f"It raised {error!r}.")
            if answer is False or isinstance(answer, Deny):
                raise HookError(
                    f"The hook {hook.name} refused this prompt. {getattr(answer, 'reason', '')} "
                    f"Reword it, or use `%agent hooks remove {hook.name}`."
                )
            if isinstance(answer, str):
                prompt = replace(prompt, text=answer)
        return prompt
