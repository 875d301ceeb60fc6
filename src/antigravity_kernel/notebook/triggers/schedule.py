"""Triggers: prompts that are sent by a timer, a changed file or the user's code."""

import asyncio
import inspect
import itertools
import math
import os
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...core.prompt import Prompt, gather
from ...core.restoring import restored_turn
from ...core.turn import Turn
from ...display.render import markup
from ...display.render.characters import one_line
from ...errors import AgentError, LimitError, UsageError
from ...jupyter.output_channel import OutputChannel
from ...remedies import UseCommand
from ...system.words import counted
from ...values.content import shorten
from ...values.failures import explain
from ..chat import Chat
from ..prompt_references import PromptReferences, folder_note
from .between_cells import BetweenCells
from .file_watch import FileWatch
from .firing import Firing, play, written

MAX_TRIGGERS = 20
MAX_FAILURES = 3  # in a row
MAX_WAITING = 100  # messages from `fire`
SHOWN_FIRINGS = 5
_LISTED_CAUSES = 20
_NOT_ATTACHED = "is not attached: a function's prompt may quote any text, so it attaches nothing."

# A prompt, or a function that returns one when there is something to ask.
Task = str | Callable[..., Any]


class Trigger:
    """What `agent.every`, `agent.watch` and `agent.trigger` return."""

    def __init__(
        self,
        chat: Chat,
        when: str,
        task: Task,
        limit: int,
        seconds: float | None = None,
        watch: FileWatch | None = None,
    ) -> None:
        if not (callable(task) or (isinstance(task, str) and task.strip())):
            raise UsageError("A trigger needs a prompt, or a function that returns one.")
        if type(limit) is not int or limit < 1:
            raise UsageError(f"limit cannot be {limit!r}. Give the most turns that it may take.")
        self.when, self.limit, self.cell = when, limit, chat.cell_log.current
        self.what = task if isinstance(task, str) else getattr(task, "__name__", "a function")
        self.count = 0  # of turns taken
        self.ended = ""  # why
        self.last: Turn | None = None
        self.firings: deque[Firing] = deque(maxlen=SHOWN_FIRINGS)
        self._chat, self._task, self._seconds, self._watch = chat, task, seconds, watch
        self._loop: asyncio.AbstractEventLoop = chat.shell.kernel.io_loop.asyncio_loop
        self._messages: deque[object] = deque(maxlen=MAX_WAITING)
        self._due = asyncio.Event()
        self._working = False
        self._channel = OutputChannel(chat.shell, "trigger")
        self._display: str | None = None

    @property
    def state(self) -> str:
        return self.ended or ("working" if self._working else "waiting")

    def fire(self, message: object = None) -> None:
        """Fire as soon as no cell is running. Any thread may call this."""
        if self.ended:
            raise UsageError(f"This trigger has {self.ended}. Run its cell again.")
        if message is not None:
            self._messages.append(message)
        if not self._due.is_set():
            self._loop.call_soon_threadsafe(self._due.set)

    def stop(self) -> None:
        """Stop it for good, and the turn that it is in the middle of."""
        self._end("stopped")

    def start(self) -> None:
        self._draw()
        self._running = asyncio.run_coroutine_threadsafe(self._serve(), self._loop)

    def __repr__(self) -> str:
        return f"<Trigger {self.when}: {one_line(self.what, 60)}>"  # no state, so that cells replay

    def _end(self, reason: str) -> None:
        if not self.ended:
            self.ended = reason
            self._running.cancel()
            self._draw()

    async def _serve(self) -> None:
        failures = 0
        while not self.ended:
            between = BetweenCells(self._chat.shell, self._chat.cell_log, self.stop)
            try:
                files = await self._wait()
            except AgentError as error:
                return self._end(f"stopped: {error}")
            await between.lull()
            self._due.clear()
            causes = [*files, *(self._messages.popleft() for _ in range(len(self._messages)))]
            firing = await self._fire(causes, between)
            failures = failures + 1 if firing.error else 0
            if not firing.is_blank:
                self.firings.append(firing)
                self._draw(firing)
            if firing.turn and firing.turn.status == "stopped":
                self.stop()
            elif failures >= MAX_FAILURES:
                self._end(f"stopped after {failures} failures in a row")
            elif self.count >= self.limit:
                self._end(f"reached its limit of {counted(self.limit, 'turn')}")

    async def _wait(self) -> list[object]:
        """It waits only between firings, so however much happens meanwhile, one follows."""
        due = asyncio.ensure_future(self._due.wait())
        changes = [asyncio.ensure_future(self._watch.changes())] if self._watch else []
        waits: list[asyncio.Future[Any]] = [due, *changes]
        try:
            await asyncio.wait(waits, timeout=self._seconds, return_when=asyncio.FIRST_COMPLETED)
            return [file for each in changes if each.done() for file in each.result()]
        finally:
            for each in waits:
                each.cancel()

    async def _fire(self, causes: list[object], between: BetweenCells) -> Firing:
        firing, workspace = Firing(between.printed), self._chat.running.agent.workspace
        try:
            names = [
                workspace.label(each) if isinstance(each, Path) else str(each) for each in causes
            ]
            firing.cause = one_line(", ".join(names), 100)
            if prompt := await self._prompt(causes, names, between):
                self.count, self._working = self.count + 1, True
                self._draw()
                firing.turn = await play(self._chat, prompt, between)
                self.last = restored_turn(firing.turn, self._chat.running.agent.secrets)
                firing.error = firing.turn.error
                if self._watch:  # or its own writing would set it off again
                    self._watch.overlook(map(workspace.resolve, written(firing.turn.items)))
        except Exception as error:
            firing.error = str(error) if isinstance(error, AgentError) else explain(error)
        finally:
            self._working = False
        return firing

    async def _prompt(
        self, causes: list[object], names: list[str], between: BetweenCells
    ) -> Prompt | None:
        task, agent = self._task, self._chat.running.agent
        earlier = shorten(self.last.redacted_answer or self.last.answer, 2000) if self.last else ""
        context = folder_note(agent)
        if earlier:
            context = f"{context}\nYour last report was:\n{earlier}".lstrip()
        if callable(task):
            takes_causes = bool(inspect.signature(task).parameters)
            text = await between.run(partial(task, causes) if takes_causes else task)
            if text and not isinstance(text, str):
                raise UsageError(
                    f"{self.what} returned a {type(text).__name__}. Return a prompt, or None."
                )
            if text and (ignored := PromptReferences(agent, text).found):
                between.printed.write(f"@{ignored[0].label} {_NOT_ATTACHED}\n")
            return Prompt(text, context=context) if text else None
        # Only the user's own words can attach anything: a file's name or a message cannot.
        named = PromptReferences(agent, task)
        for note in named.notes():
            between.printed.write(f"{note}\n")
        text = self._with_causes(task, names)
        attachments = named.attachments(self._chat.running.profile().attachment_chars)
        return Prompt(text, gather(text, attachments), context=context)

    def _with_causes(self, task: str, names: list[str]) -> str:
        if not names:
            return task
        lines = [f"- {shorten(name, 2000)}" for name in names[:_LISTED_CAUSES]]
        if len(names) > len(lines):
            lines.append(f"and {len(names) - len(lines):,} more")
        heading = "These changed:" if self._watch else "It was fired with:"
        return "\n".join([task, "", heading, *lines])

    def _draw(self, news: Firing | None = None) -> None:
        """One output, replaced in place. Where that cannot be done, only what is new is added."""
        in_place = self._channel.can_update and not self._channel.front.terminal
        if not in_place and self._working:
            return
        title = f"Trigger {self.when}: {one_line(self.what, 80)}"
        state = self.ended or f"{self.state} · {self.count:,} of {self.limit:,} turns"
        shown = [f.bundle() for f in (self.firings if in_place else filter(None, [news]))][::-1]
        html = f"<b>{markup.lines(title)}</b>{markup.muted(state)}"
        bundle = {
            "text/html": markup.styled("<hr>".join([html, *(html for html, _ in shown)])),
            "text/plain": "\n\n".join([f"{title} ({state})", *(text for _, text in shown)]),
        }
        self._display = self._channel.show(bundle, self._display if in_place else None)


class Triggers:
    def __init__(self, chat: Chat) -> None:
        if getattr(chat.shell, "kernel", None) is None:
            raise UsageError("Triggers need a Jupyter kernel. Here, call agent.ask in a loop.")
        self.all: dict[int, Trigger] = {}
        self._chat, self._numbers = chat, itertools.count(1)
        chat.cell_log.on_start.append(self._follow_cells)

    def every(self, seconds: float, task: Task, limit: int) -> Trigger:
        if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
            raise UsageError(f"{seconds!r:.40} is no interval. Give a number of seconds above 0.")
        return self._add(Trigger(self._chat, f"every {seconds:g} s", task, limit, seconds))

    def watch(self, path: str | os.PathLike[str], task: Task, limit: int) -> Trigger:
        watch = FileWatch(os.fspath(path), self._chat.running.agent.workspace)
        return self._add(Trigger(self._chat, f"on {os.fspath(path)}", task, limit, watch=watch))

    def manual(self, task: Task, limit: int) -> Trigger:
        return self._add(Trigger(self._chat, "from code", task, limit))

    def _add(self, new: Trigger) -> Trigger:
        # This also holds where the front end sends no cell ids.
        self._drop(
            lambda old: (
                (old.when, old.what) == (new.when, new.what)
                and not (new.cell and old.cell is new.cell)
            )
        )
        if len(self.all) >= MAX_TRIGGERS:
            self._drop(lambda old: bool(old.ended))
        if len(self.all) >= MAX_TRIGGERS:
            remedy = UseCommand("list them", "triggers")
            raise LimitError(f"The limit is {MAX_TRIGGERS} triggers.", remedy)
        self.all[next(self._numbers)] = new
        new.start()
        return new

    def _follow_cells(self) -> None:
        """A trigger goes with its cell, when that runs again or is deleted."""
        cell_log = self._chat.cell_log
        gone = cell_log.deleted | {cell.key for cell in [cell_log.current] if cell}
        self._drop(lambda old: bool(old.cell and old.cell.key in gone))

    def _drop(self, unwanted: Callable[[Trigger], bool]) -> None:
        for number, trigger in list(self.all.items()):
            if unwanted(trigger):
                trigger.stop()
                del self.all[number]


@cache
def triggers_of(chat: Chat) -> Triggers:
    return Triggers(chat)
