"""A notebook's conversation: from a cell's prompt to a turn that is drawn in that cell."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from ..core.prompt import Expected
from ..core.thread_bridge import ThreadBridge
from ..core.turn import Turn
from ..core.view import View
from ..display import show_note, view_for
from ..errors import UsageError
from ..jupyter.capture import Capture
from ..tools.functions import FunctionTool
from .cell_log import CellLog
from .changed_variables import ChangedVariables
from .context.briefing import briefing
from .editing.cell_tools import CellTools
from .origins import CellOrigins
from .page_turns import PageTurns, Request
from .running_agent import RunningAgent
from .stream import Stream, attending
from .timeline import Timeline
from .tools.describe_variable import describe_variable
from .tools.run_python import RunPython
from .undo.following import follow_variables


class Chat:
    def __init__(self, shell: Any, cell_log: CellLog, running: RunningAgent) -> None:
        self.shell, self.cell_log, self.running = shell, cell_log, running
        self.timeline = Timeline(shell, cell_log, running.conversation)
        self.cell_tools = CellTools(shell, cell_log, running.conversation, self.timeline.place)
        self.last: Turn | None = None
        self._turns = PageTurns(shell, cell_log, running, self.timeline)
        self.keeper = self._turns.keeper
        self._named: dict[str, str] = {}  # for each tool, the variable that holds its function
        running.agent.namespace = shell.user_ns
        running.conversation.watch_variables = follow_variables(shell, cell_log).watching
        running.toolbox.place_instructions = lambda: briefing(self.timeline.notebook)
        describer = describe_variable(shell.user_ns, running.agent.secrets)
        run_python = RunPython(shell, self.cell_tools.note_changed)
        running.toolbox.place_tools = [run_python, describer, *self.cell_tools.tools]
        folder = running.agent.workspace.root
        running.origin = CellOrigins(shell, cell_log, self.timeline, folder).current
        running.changed_variables = ChangedVariables(shell.user_ns, cell_log)
        cell_log.on_start.append(self.follow_definitions)

    def stream(
        self,
        text: str,
        objects: Sequence[object] = (),
        result: Expected | None = None,
        *,
        whole: bool = False,
        fresh: bool = False,
        to: str = "",
        guidance: str = "",
        view: View | None = None,
    ) -> Stream:
        turn = self._turn(Request(text, objects, result, whole, fresh, to, guidance), view)
        return Stream(turn, text, self.running.agent.secrets)

    def assign(self, name: str, value: object) -> None:
        """Bind the last turn's result, in a way that undo takes back."""
        with self.running.conversation.last_undo.watching([name]):
            self.shell.user_ns[name] = value
        self._turns.note_result(name)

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
    def _turn(self, request: Request, view: View | None) -> Iterator[ThreadBridge[Turn]]:
        conversation = self.running.conversation
        with conversation.reserved(), ExitStack() as announced:
            self._turns.learn_secrets()
            announced.enter_context(self.running.announcing(request.text))
            self.follow_definitions()
            prompt, start = self._turns.begin(request)
            view = view or view_for(self.shell)
            work = partial(conversation.ask, prompt, start=start)

            def end() -> None:
                self._turns.end(view, request, bridge.result, self.cell_tools.bound_by_cells)

            with (
                self.cell_tools.turn(),
                Capture(self.shell),  # the turn is no output of its cell
                attending(self.running, work, view, request.text, end) as bridge,
            ):
                yield bridge
                self.last = bridge.result or self.last
