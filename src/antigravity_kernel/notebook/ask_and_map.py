"""`agent.ask`, and what `agent.map` shares with it: silent but for warnings and approvals."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.asking.questioner import Answer, Questioner
from ..core.events import Event, Notice
from ..core.host import Approval, Decision, Host
from ..core.prompt import Attachment, Expected, Prompt, gather
from ..core.thread_bridge import ThreadBridge
from ..core.tools import Equipment, Tool
from ..core.turn import Turn
from ..core.view import View
from ..display import show_mark, view_for
from ..display.render.characters import printable
from ..errors import StoppedError, UsageError
from ..models.recordings import Origin
from ..models.tape import Recording
from ..models.wire import Json
from ..settings import Settings
from ..tools.functions import FunctionTool
from ..values.whole.objects import whole_content
from .running_agent import RunningAgent
from .setup.choosing import ensure_model
from .stream import attending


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
            warn(event.text)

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
        self._stop = lambda: None  # it holds the work, and the user's objects with that
        if self._shown:
            self._shown.close(replace(turn, items=()))


class Asker:
    """What one call of `ask` or `map` works with."""

    def __init__(
        self,
        running: RunningAgent,
        shell: Any,
        result: Expected | None,
        tools: Sequence[object],
        instructions: str,
        overrides: Mapping[str, object],
        origin: Origin | None = None,
    ) -> None:
        self.running, self.shell, self.origin = running, shell, origin or running.origin()
        self.settings = settings = Settings(running.agent.settings)
        settings.update({name: value for name, value in overrides.items() if value is not None})
        if settings.origin("replay") == "default" and self.origin.unattended:
            settings.update({"replay": "off"})  # a job that runs every night wants tonight's answer
        running.agent.learn_secrets(running.changed_variables())
        if isinstance(tools, str) or callable(tools):
            raise UsageError(
                "tools= takes a list of functions or tool names. Put brackets around it."
            )
        chosen = [as_tool(running, each) for each in tools]
        self.equipment = Equipment(settings, instructions, {tool.name: tool for tool in chosen})
        self.questioner = Questioner(running.agent, self.equipment, result)

    def one(
        self, text: str, objects: Sequence[object]
    ) -> AbstractContextManager[ThreadBridge[Answer]]:
        questioner, recordings = self.questioner, self.running.agent.recordings
        prompt = questioner.prompt(text, gather(text, _attached(objects)))
        key, saved = self._recorded(prompt)
        recalled = questioner.recalled(saved)
        self.ensure_model(replays=bool(saved if self.equipment.tools else recalled))

        async def work(host: Host) -> Answer:
            answer = recalled or await questioner.answer(prompt, key, host, saved)
            recordings.keep(self.origin, [answer.recording], is_row=False)
            if problem := recordings.take_problem():
                host.show(Notice(problem, warning=True))
            return answer

        return attending(self.running, work, ApprovalsOnlyView(self.shell), text)

    def value(self, bridge: ThreadBridge[Answer]) -> Any:
        if bridge.result is None:
            raise StoppedError("The turn was cancelled before it had an answer. Ask again.")
        return bridge.result.value

    def ensure_model(self, replays: bool) -> None:
        ensure_model(self.running, self.shell, self.settings, lambda: replays)

    def _recorded(self, prompt: Prompt) -> tuple[str, Recording | None]:
        """Equal questions are numbered, so that each is a sample with an answer of its own."""
        agent, keys, origin = self.running.agent, self.questioner.keys, self.origin
        parts = agent.secrets.redact_json(prompt.question())
        occurrence = agent.recordings.count(origin, keys.of(parts))
        key, mode = keys.of(parts, occurrence), self.settings.replay
        if mode == "off" or (origin.again_alone and mode != "only"):
            return key, None
        saved = agent.recordings.sample(origin, key)
        if saved is None and (unnamed := _as_in_format_1(prompt)) != prompt:
            earlier = keys.of(agent.secrets.redact_json(unnamed.question()), occurrence)
            saved = agent.recordings.sample(origin, earlier)
        return key, saved


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def as_tool(running: RunningAgent, given: Any) -> Tool:
    """A tool by name, or for a function. One that is a tool already keeps its options."""
    if isinstance(given, str):
        return running.toolbox.named(given)
    for tool in running.toolbox.functions.values():
        if tool.function == given:
            return tool
    return FunctionTool(given)


def _attached(objects: Sequence[Any]) -> Iterator[Attachment]:
    each = (item for value in objects for item in (value if _is_files(value) else [value]))
    for number, value in enumerate(each, 1):
        name = f" ({value.name})" if isinstance(value, Path) else ""
        yield f"object {number}{name}", whole_content(value)


def _is_files(value: Any) -> bool:
    """Of a list of paths, the names alone would be a part of the data."""
    is_list = type(value) in (list, tuple) and bool(value)
    return is_list and all(isinstance(item, Path) for item in value)


def _as_in_format_1(prompt: Prompt) -> Prompt:
    """It did not give the names of files."""
    numbered = enumerate(prompt.attachments, 1)
    return replace(prompt, attachments=tuple((f"object {n}", each[1]) for n, each in numbered))
