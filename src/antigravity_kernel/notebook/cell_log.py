"""The cells that have run in this kernel. It is on every cell's path, so it only takes notes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ..jupyter.capture import Capture
from ..jupyter.frontend import front_end, is_whole_cell, running_cell
from ..system import interrupts
from ..system.output_text import without_timings
from .cell_kinds import has_only_commands

_KEPT_CELLS = 2000
_KEPT_WITH_FIGURES = 40


@dataclass(eq=False)
class Cell:
    """One execution of a cell."""

    id: str  # empty where the front end sends none
    source: str
    capture: Capture | None = None
    error: str = ""
    was_interrupted: bool = False
    is_prompt: bool = False
    stable_id: bool = True  # whether the cell keeps its id when the kernel restarts
    started: float = field(default_factory=time.time)
    ended: float = 0.0
    first_run: float = field(default_factory=time.time)  # when the cell first ran in this kernel

    @property
    def key(self) -> str:
        return self.id or self.source

    @property
    def output(self) -> str:
        """What is the same in each run, so that replay can depend on it."""
        return without_timings(self.timed_output)

    @property
    def timed_output(self) -> str:
        return self.capture.text if self.capture else ""

    @property
    def is_code(self) -> bool:
        """Whether it is the user's work, and not their talk with the agent."""
        return not self.is_prompt and not self.is_command

    @property
    def is_command(self) -> bool:
        return has_only_commands(self.source)


class CellLog:
    def __init__(self, shell: Any) -> None:
        self.cells: dict[str, Cell] = {}  # the last execution of each, oldest first
        self.deleted: set[str] = set()
        self.agents_cell = ""  # the id of the one that the agent is running
        self.on_failure: list[Callable[[Cell], None]] = []  # of the user's code
        self.on_start: list[Callable[[], None]] = []
        self._shell = shell
        self._running: list[Cell] = []  # magics such as %%capture run a cell within a cell
        # Loaded as an extension, we come after some cells, and in the middle of one.
        sources = shell.history_manager.input_hist_raw[1:]
        for source in sources[:-1]:
            self._note(Cell("", source))
        if sources:
            front = front_end(shell)
            self._running.append(Cell(front.cell_id or "", sources[-1], stable_id=front.stable_ids))
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    @property
    def current(self) -> Cell | None:
        return self._running[0] if self._running else None

    def catch_up(self) -> None:
        """An interrupt can keep us from hearing of a cell's start, and IPython runs it anyway."""
        if not self._running and (source := running_cell(self._shell)):
            self._start(source)

    def execution(self, id: str, source: str) -> Cell | None:
        """A cell's last run. One from before we were loaded is known by its source alone."""
        return self.cells.get(id) or self.cells.get(source)

    def note_kept(self, prompt: str, sources: dict[str, str]) -> None:
        """Cells with these ids and sources have taken a prompt's place. They have run if it has."""
        executions, self.cells = self.cells, {}
        for key, ran in executions.items():
            if key != prompt:
                self.cells[key] = ran
                continue
            for id, source in sources.items():
                self.cells[id] = replace(ran, id=id, source=source, is_prompt=False)

    def replace_run(self, id: str, run: Cell | None) -> None:
        """For a cell that the agent deleted, or that Undo put back as it was."""
        if run:
            self._note(run)
        else:
            self.cells.pop(id, None)

    @contextmanager
    def for_agent(self, id: str) -> Iterator[None]:
        """Surrounds a cell that the agent runs, which is noted as if the user had run it."""
        outer, self._running, self.agents_cell = self._running, [], id
        try:
            yield
        finally:
            try:
                self._close()
            finally:
                self._running, self.agents_cell = outer, ""

    def _before(self, info: Any) -> None:
        if self._running and not info.store_history:
            self._running.append(Cell("", info.raw_cell))
        elif info.store_history or not self._is_front_end_s_own():
            self._start(info.raw_cell)

    def _is_front_end_s_own(self) -> bool:
        """VS Code runs code of its own between cells, as for its list of variables."""
        return not front_end(self._shell).cell_id and any(each.id for each in self.cells.values())

    def _start(self, source: str) -> None:
        self._close()
        front = front_end(self._shell)
        for id in front.deleted_cells:
            self.deleted.add(id)
            self.cells.pop(id, None)
        cell = Cell(self.agents_cell or front.cell_id or "", source, stable_id=front.stable_ids)
        self.deleted.discard(cell.id)
        if earlier := self.cells.get(cell.key):
            cell.first_run = earlier.first_run
        cell.capture = Capture(self._shell).__enter__()
        self._running.append(cell)
        for listener in self.on_start:
            listener()

    def _after(self, result: Any) -> None:
        if not self._running or (result and not result.info.raw_cell.strip()):
            return  # IPython announces the end of an empty cell, but not its start
        if len(self._running) > 1:
            self._running.pop()
            return
        cell = self._running[0]
        self._close()
        error = result and (result.error_before_exec or result.error_in_exec)
        if cell.is_prompt or isinstance(error, KeyboardInterrupt):
            self._shield_reply(cell)
        if error and cell.is_code:
            from ..values.failures import explain

            cell.error, cell.was_interrupted = explain(error), isinstance(error, KeyboardInterrupt)
            for listener in self.on_failure:
                listener(cell)

    def _shield_reply(self, cell: Cell) -> None:
        """A late or second interrupt would tear ipykernel's reply, and the cell would never end.

        ipykernel sets its own handler again for each request.
        """
        if is_whole_cell(self._shell, cell.source):
            interrupts.ignore()

    def _close(self) -> None:
        for cell in self._running:
            if cell.capture:
                cell.capture.__exit__()
        if ended := self.current:  # here, since an interrupt can keep us from hearing of its end
            ended.ended = time.time()
            self._note(ended)
        self._running.clear()

    def _note(self, cell: Cell) -> None:
        self.cells.pop(cell.key, None)
        self.cells[cell.key] = cell
        if cell.capture and cell.capture.figures:
            captures = (each.capture for each in self.cells.values())
            for capture in [each for each in captures if each and each.figures][
                :-_KEPT_WITH_FIGURES
            ]:
                capture.figures = ()
        if len(self.cells) > _KEPT_CELLS:
            del self.cells[next(iter(self.cells))]
