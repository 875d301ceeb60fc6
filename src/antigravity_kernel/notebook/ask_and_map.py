"""`agent.ask` and `agent.map` as the caller sees them: silent but for warnings and approvals."""

import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..core.events import Event, Notice
from ..core.host import Approval, Decision, Host
from ..core.prompt import Expected, Prompt, gather
from ..core.restoring import restored_turn
from ..core.stateless import Batch, ask, value_of, would_replay
from ..core.thread_bridge import ThreadBridge
from ..core.tools import Equipment, Tool
from ..core.turn import Turn
from ..core.view import View
from ..display import Progress, show_mark, view_for
from ..display.render.characters import printable
from ..errors import AgentError, LimitError, ModelError, StoppedError, UsageError
from ..jupyter.frontend import front_end
from ..models.tape import digest
from ..models.wire import Json
from ..settings import Settings
from ..tools.functions import FunctionTool
from ..values.rows import Rows
from .cell_log import CellLog
from .page_turns import attached
from .running_agent import RunningAgent
from .setup.choosing import ensure_model
from .stream import attending

_MAX_COUNTED = 100_000
_counting = threading.Lock()


class ApprovalsOnlyView(View):
    """It opens a real view only to ask for an approval."""

    def __init__(self, shell: Any, on_tick: Callable[[], None] = lambda: None) -> None:
        self._shell = shell if threading.current_thread() is threading.main_thread() else None
        self._on_tick = on_tick
        self._shown: View | None = None

    def open(self, stop: Callable[[], None]) -> None:
        self._stop = stop

    def show(self, event: Event) -> None:
        if isinstance(event, Notice) and event.warning:
            print(printable(event.text), file=sys.stderr)

    def tick(self) -> None:
        self._on_tick()
        if self._shown:
            self._shown.tick()

    def approve(self, approval: Approval, respond: Callable[[Decision | None], None]) -> None:
        if self._shown is None:
            self._shown = view_for(self._shell) if self._shell else View()
            self._shown.open(self._stop)
        self._shown.approve(approval, respond)

    def keep(self, mark: Json) -> None:
        if self._shell:
            show_mark(mark)

    def close(self, turn: Turn) -> None:
        if self._shown:
            self._shown.close(replace(turn, items=()))


@dataclass(frozen=True)
class Asker:
    """What one call of `ask` or `map` works with."""

    running: RunningAgent
    shell: Any
    cell_log: CellLog | None
    equipment: Equipment
    result: Expected | None

    def one(
        self, text: str, objects: Sequence[object]
    ) -> AbstractContextManager[ThreadBridge[Turn]]:
        attachments = gather(text, attached(objects))
        prompt = self._counted(
            Prompt(text, attachments, self.result, True, place=_place_of(self.cell_log))
        )
        self._ensure_model([prompt])

        async def work(host: Host) -> Turn:
            return (await ask(self.running.agent, self.equipment, prompt, host))[0]

        return attending(self.running, work, ApprovalsOnlyView(self.shell), text)

    def value(self, bridge: ThreadBridge[Turn]) -> Any:
        turn = bridge.result or Turn("", status="stopped")
        return value_of(restored_turn(turn, self.running.agent.secrets), self.result is not None)

    def many(self, template: str, items: Any) -> Any:
        rows, place = Rows(template, items), _place_of(self.cell_log)

        def prompt_for(number: int) -> Prompt:
            return self._counted(Prompt(*rows.fill(number), self.result, True, place=place))

        wanted = [number for number in range(len(rows)) if not rows.is_missing(number)]
        prompts = (Prompt(*rows.fill(number), self.result, True) for number in wanted)
        with suppress(LimitError):  # that row will fail by itself
            self._ensure_model(prompts)
        batch = Batch(len(rows), ((number, partial(prompt_for, number)) for number in wanted))

        def report() -> None:
            notes = {
                "tokens": batch.tokens,
                "replayed": batch.replayed,
                "failed": len(batch.errors),
            }
            progress.update(
                batch.finished, " · ".join(f"{n:,} {what}" for what, n in notes.items() if n)
            )

        try:
            with Progress(self.shell, "agent.map", len(wanted)) as progress:
                work = partial(batch.run, self.running.agent, self.equipment)
                with attending(self.running, work, ApprovalsOnlyView(self.shell, report)) as bridge:
                    bridge.wait()
                    report()
            if not bridge.result:
                raise StoppedError("agent.map was cancelled.")
            if batch.errors and len(batch.errors) == len(wanted):
                raise ModelError(f"Every row failed. The first: {batch.errors[wanted[0]]}")
        except AgentError as error:
            done = batch.finished - len(batch.errors)
            if done:
                error.cause += f" The {done:,} finished rows are kept: run it again to go on."
            vars(error)["results"] = rows.shape(batch.values, batch.errors)
            raise
        if batch.errors:
            first = min(batch.errors)
            message = (
                f"{len(batch.errors):,} of {len(rows):,} rows failed and are None. Run it again to "
                f"ask only those. Row {rows.label(first)!r}: {batch.errors[first]}"
            )
            print(printable(message), file=sys.stderr)
        return rows.shape(batch.values, batch.errors)

    def _ensure_model(self, prompts: Iterable[Prompt]) -> None:
        agent, wait = self.running.agent, self.running.background.wait

        def replays() -> bool:
            return all(wait(would_replay(agent, self.equipment, prompt)) for prompt in prompts)

        ensure_model(self.running, self.shell, self.equipment.settings, replays)

    def _counted(self, prompt: Prompt) -> Prompt:
        """Number equal questions, so that a replay gives each the answer that it had."""
        key, asked = digest(prompt.question()), self.running.asked
        with _counting:
            if len(asked) > _MAX_COUNTED:
                asked.clear()
            asked[key] += 1
            return replace(prompt, occurrence=asked[key] - 1)


def equipment_for(
    running: RunningAgent,
    shell: Any,
    tools: Sequence[object],
    instructions: str,
    overrides: dict[str, object],
) -> Equipment:
    settings = Settings(running.agent.settings)
    settings.update({name: value for name, value in overrides.items() if value is not None})
    if settings.origin("replay") == "default" and (shell is None or front_end(shell).headless):
        settings.update({"replay": "off"})  # a job that runs every night wants tonight's answer
    running.agent.learn_secrets()
    if isinstance(tools, str) or callable(tools):
        raise UsageError("tools= takes a list of functions or tool names. Put brackets around it.")
    chosen = [as_tool(running, each) for each in tools]
    return Equipment(settings, instructions, {tool.name: tool for tool in chosen})


def as_tool(running: RunningAgent, given: Any) -> Tool:
    """A tool by name, or for a function. One that is a tool already keeps its options."""
    if isinstance(given, str):
        return running.toolbox.named(given)
    for tool in running.toolbox.functions.values():
        if tool.function == given:
            return tool
    return FunctionTool(given)


def _place_of(cell_log: CellLog | None) -> str:
    return digest(cell_log.current.source.strip()) if cell_log and cell_log.current else ""
