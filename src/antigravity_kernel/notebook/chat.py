"""A notebook's conversation: from a cell's prompt to a turn that is drawn in that cell."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from ..core.agent import is_light
from ..core.prompt import Attachment, Expected, Prompt, gather
from ..core.thread_bridge import ThreadBridge
from ..core.turn import Turn
from ..core.view import View
from ..display import show_note, view_for
from ..errors import UsageError
from ..jupyter.capture import Capture
from ..tools.functions import FunctionTool
from ..values import references
from ..values.attachments import attach
from .cell_log import CellLog
from .context import BUDGET_CHARS, LIGHT_BUDGET_CHARS, ContextTracker
from .resume import source_digest
from .running_agent import RunningAgent
from .setup.choosing import ensure_model_for_chat
from .stream import Stream, attending
from .timeline import Placement, Timeline
from .tools.bindings import Bindings
from .tools.cells import Cells
from .tools.run_python import RunPython

INSTRUCTIONS = """\
You are in the user's Jupyter notebook, and their data is in the kernel's variables. A <notebook> \
block before a prompt tells what changed since the last one.
- Compute every figure with run_python. Never guess one, or read it off a sample.
- Prefer run_python to the shell and to file tools. Look with describe_variable before you assume.
- Leave the user's objects unchanged unless asked: work on copies, under new names.
- The user sees your code's tables and plots. Do not repeat them; say what they show.
- When the user wants code to keep, give it with propose_cell.\
"""
_PLAN = "Do not carry this out yet. Look as far as you need, give a numbered plan, and stop."


class Chat:
    def __init__(self, shell: Any, page: CellLog, running: RunningAgent) -> None:
        self.shell, self.page, self.running = shell, page, running
        self.timeline = Timeline(shell, page, running.conversation)
        self.cells = Cells(shell, page, lambda: self.timeline.saved, running.agent.secrets)
        self.last: Turn | None = None
        self._context = ContextTracker(shell, page, running.agent.secrets)
        self._one_turn = threading.Lock()
        self._named: dict[str, str] = {}  # for each tool, the variable that holds its function
        running.agent.namespace = shell.user_ns
        running.agent.place_instructions = INSTRUCTIONS
        running.agent.place_tools = [RunPython(shell), *self.cells.tools()]
        page.on_start += [running.asked.clear, self.follow_definitions]

    def stream(
        self,
        text: str,
        objects: Sequence[object] = (),
        result: Expected | None = None,
        *,
        whole: bool = False,
        go_on: bool = False,
        fresh: bool = False,
        view: View | None = None,
    ) -> Stream:
        return Stream(self._turn(text, objects, result, whole, go_on, fresh, view), text)

    def assign(self, name: str, value: object) -> None:
        """Bind the last turn's result, in a way that undo takes back."""
        bindings = Bindings(self.shell.user_ns, self.running.conversation.last_effects)
        with bindings.noting():
            self.shell.user_ns[name] = value
        bindings.turn.append(bindings.undo)

    def follow_definitions(self) -> None:
        """A tool follows its name: define it anew and it changes, delete it and it goes."""
        namespace, functions = self.shell.user_ns, self.running.agent.functions
        for name, tool in list(functions.items()):
            if not isinstance(tool, FunctionTool):
                continue
            variable = getattr(tool.function, "__name__", "")
            if namespace.get(variable) is tool.function:
                self._named[name] = variable
            elif self._named.get(name) == variable:
                now = namespace.get(variable)
                del functions[name], self._named[name]
                if callable(now) and getattr(now, "__name__", "") == variable:
                    try:
                        functions[name] = FunctionTool(now, **tool.options)
                        self._named[name] = variable
                    except UsageError as error:
                        show_note(f"{name} is no longer a tool. {error}")

    def _attachments(self, text: str, objects: Sequence[object]) -> tuple[Attachment, ...]:
        return gather(text, chain(self._references(text), attached(objects)))

    def _references(self, text: str) -> Iterator[Attachment]:
        agent = self.running.agent
        workspace = agent.workspace
        for label, value in references.find(text, self.shell.user_ns, workspace.root):
            # Pasted text may have an @ in it, which must not send a key or a file from elsewhere.
            if isinstance(value, Path) and value == workspace.root / os.path.expanduser(label):
                path = workspace.resolve(str(value))
                if workspace.refusal(path) or workspace.is_sensitive(path):
                    raise UsageError(
                        f"@{label} is outside the workspace, hidden or secret, so nothing was "
                        f"sent. If you mean it, use agent.chat(PROMPT, Path({str(path)!r}))."
                    )
            yield label, attach(agent.secrets.screen(label, value), is_light(agent.settings))

    @contextmanager
    def _turn(
        self,
        text: str,
        objects: Sequence[object],
        result: Expected | None,
        whole: bool,
        go_on: bool,
        fresh: bool,
        view: View | None,
    ) -> Iterator[ThreadBridge[Turn]]:
        if not self._one_turn.acquire(blocking=False):
            raise UsageError(
                "The conversation is in the middle of a turn. Wait for it, or use agent.ask, "
                "which can run at any time, inside a tool too."
            )
        try:
            agent, conversation = self.running.agent, self.running.conversation
            cell = (
                self.page.current if threading.current_thread() is threading.main_thread() else None
            )
            self.follow_definitions()
            agent.learn_secrets()
            attachments = self._attachments(text, objects)
            Prompt(text, attachments)  # a prompt that is refused must not rewind anything
            journal = self.timeline.journal
            placement = Placement() if fresh else self.timeline.place(cell, go_on)
            path = [] if fresh else journal.path()

            def prompt_for_replay() -> Prompt:
                facts = self._context.snapshot(path, agent.settings.context, 0).facts
                return Prompt(text, attachments, result, facts=facts)

            was_light = is_light(agent.settings)
            ensure_model_for_chat(self.running, self.shell, path, prompt_for_replay)
            if is_light(agent.settings) != was_light:
                attachments = self._attachments(text, objects)
            budget = LIGHT_BUDGET_CHARS if is_light(agent.settings) else BUDGET_CHARS
            snapshot = self._context.snapshot(path, agent.settings.context, budget)
            notes = (
                snapshot.text,
                placement.recap,
                _PLAN * (text.split(maxsplit=1)[:1] == ["/plan"]),
            )
            prompt = Prompt(
                text,
                attachments,
                result,
                whole,
                "\n".join(filter(None, notes)),
                snapshot.facts,
                cell.id if cell else "",
                place_of(self.page),
            )
            head = journal.head
            try:
                with (
                    Capture(self.shell),  # the turn is no output of its cell
                    attending(
                        self.running,
                        lambda host: conversation.ask(prompt, host, placement.notices, fresh),
                        view or view_for(self.shell),
                        text,
                    ) as bridge,
                ):
                    yield bridge
                    self.last = bridge.result or self.last
            finally:
                if journal.head != head:
                    self._context.told(journal.head, snapshot)
                    self.timeline.kept(journal.head, placement)
        finally:
            self._one_turn.release()


def attached(objects: Sequence[object]) -> Iterator[Attachment]:
    return ((f"object {number}", attach(value)) for number, value in enumerate(objects, 1))


def place_of(page: CellLog | None) -> str:
    return source_digest(page.current.source) if page and page.current else ""
