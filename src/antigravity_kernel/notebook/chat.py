"""A notebook's conversation: from a cell's prompt to a turn that is drawn in that cell."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from ..core.history.journal import Entry
from ..core.prompt import Attachment, Expected, Prompt, gather
from ..core.stateless import would_replay
from ..core.thread_bridge import ThreadBridge
from ..core.turn import Turn
from ..core.view import View
from ..display import show_note, view_for
from ..errors import UsageError
from ..jupyter.capture import Capture
from ..models.profile import Profile
from ..tools.functions import FunctionTool
from ..values.attachments import attach
from .cell_log import CellLog
from .context import ContextTracker
from .prompt_references import PromptReferences, folder_note
from .resume import source_digest
from .running_agent import RunningAgent
from .setup.choosing import ensure_model
from .stream import Stream, attending
from .timeline import Placement, Timeline
from .tools.cells import Cells
from .tools.run_python import RunPython
from .undo.following import follow_variables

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
        self._folder_note = ""  # once there has been one, the conversation may hold it
        self._named: dict[str, str] = {}  # for each tool, the variable that holds its function
        running.agent.namespace = shell.user_ns
        running.conversation.watch_variables = follow_variables(shell, page).watching
        running.toolbox.place_instructions = INSTRUCTIONS
        running.toolbox.place_tools = [RunPython(shell), *self.cells.tools()]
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
        turn = self._turn(text, objects, result, whole, go_on, fresh, view)
        return Stream(turn, text, self.running.agent.secrets)

    def assign(self, name: str, value: object) -> None:
        """Bind the last turn's result, in a way that undo takes back."""
        with self.running.conversation.last_undo.watching([name]):
            self.shell.user_ns[name] = value

    def follow_definitions(self) -> None:
        """A tool follows its name: define it anew and it changes, delete it and it goes."""
        namespace, functions = self.shell.user_ns, self.running.toolbox.functions
        for name, tool in list(functions.items()):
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
        agent, conversation = self.running.agent, self.running.conversation
        with conversation.reserved():
            on_main_thread = threading.current_thread() is threading.main_thread()
            cell = self.page.current if on_main_thread else None
            self.follow_definitions()
            agent.learn_secrets()
            self._context.learn_secrets()
            profile = self.running.profile()
            named = PromptReferences(agent, text)

            def attachments(profile: Profile) -> tuple[Attachment, ...]:
                referenced = named.attachments(profile.attachment_chars)
                return gather(text, chain(referenced, attached(objects)))

            prompt = Prompt(  # one that is refused must not rewind anything
                text,
                attachments(profile),
                result,
                whole,
                cell=cell.id if cell else "",
                place=place_of(self.page),
            )
            journal = self.timeline.journal
            placement = Placement() if fresh else self.timeline.place(cell, go_on)
            path = [] if fresh else journal.path()
            replays = partial(self._would_replay, prompt, path, fresh)
            ensure_model(self.running, self.shell, agent.settings, replays)
            if (chosen := self.running.profile()) != profile:  # on the set-up card
                prompt = replace(prompt, attachments=attachments(chosen))
            snapshot = self._context.snapshot(path, agent.settings.context, chosen)
            self._folder_note = folder_note(agent, even_at_root=bool(self._folder_note))
            notes = [snapshot.text, placement.recap, self._folder_note]
            notices = [*placement.notices, *named.notes()]
            if text.split(maxsplit=1)[:1] == ["/plan"]:
                notes.append(_PLAN)
            prompt = replace(prompt, context="\n".join(filter(None, notes)), facts=snapshot.facts)
            head = journal.head
            try:
                with (
                    Capture(self.shell),  # the turn is no output of its cell
                    attending(
                        self.running,
                        lambda host: conversation.ask(prompt, host, notices, fresh),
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

    def _would_replay(self, prompt: Prompt, path: Sequence[Entry], fresh: bool) -> bool:
        running, settings = self.running, self.running.agent.settings
        snapshot = self._context.snapshot(path, settings.context, Profile(context_chars=0))
        prompt = replace(prompt, facts=snapshot.facts)

        async def check() -> bool:
            equipment = await running.toolbox.equip(settings, lambda notice: None, None)
            spec = running.conversation.spec(equipment, prompt, fresh)
            return await would_replay(running.agent, spec)

        return running.background.wait(check())


def attached(objects: Sequence[object]) -> Iterator[Attachment]:
    return ((f"object {number}", attach(value)) for number, value in enumerate(objects, 1))


def place_of(page: CellLog | None) -> str:
    return source_digest(page.current.source) if page and page.current else ""
