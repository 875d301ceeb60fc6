"""One firing of a trigger: a turn outside the conversation, with nobody there to ask."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...core.events import Notice, ToolCall
from ...core.host import Forwarding, Host
from ...core.prompt import Prompt
from ...core.run import TurnRun
from ...core.stateless import stateless_spec
from ...core.turn import Turn
from ...core.view import View
from ...display.render import markup, plain
from ...display.render.characters import printable
from ...jupyter.capture import Capture
from ...settings import Settings
from ...values.content import shorten
from ..chat import Chat
from ..stream import attending
from .between_cells import BetweenCells

MAX_STEPS = 20
_ROLE = "A trigger sends this prompt while the user is away. Report in a line or two."


@dataclass
class Firing:
    printed: Capture
    cause: str = ""
    turn: Turn | None = None  # none if the trigger's function had nothing to ask
    error: str = ""
    clock: str = field(default_factory=lambda: time.strftime("%H:%M:%S"))

    @property
    def is_blank(self) -> bool:
        return not (self.turn or self.error or self.printed.text or self.printed.images)

    @property
    def gist(self) -> str:
        said = self.error or (self.turn.answer if self.turn else self.printed.text)
        return f"{self.clock} {shorten(said.strip(), 300)}"

    def bundle(self) -> tuple[str, str]:
        """As HTML and as text."""
        items, printed = self.turn.items if self.turn else (), self.printed.text
        footer = plain.footer(self.turn) if self.turn else ""
        heading = " · ".join(filter(None, [self.clock, self.cause, footer]))
        shown = ToolCall("", "", images=self.printed.images)
        html = (
            markup.muted(heading)
            + markup.items(items)
            + (f"<pre>{markup.lines(printed)}</pre>" if printed else "")
            + markup.images(shown)
            + (f'<p class="ag-failed">{markup.lines(self.error)}</p>' if self.error else "")
        )
        lines = (printable(heading), plain.items(items), printable(printed), printable(self.error))
        return html, "\n".join(filter(None, lines))


class _Unattended(Forwarding):
    def __init__(self, host: Host, between: BetweenCells) -> None:
        super().__init__(host)
        self._between = between

    async def call(self, function: Callable[[], Any]) -> Any:
        return await self._host.call(partial(self._between.run, function))


async def play(chat: Chat, prompt: Prompt, between: BetweenCells) -> Turn:
    """The plain `View` answers no question, so a call that needs approval fails the turn."""
    agent = chat.running.agent
    settings = Settings(agent.settings)
    settings.update({"behaviour": "autonomous", "max_steps": min(MAX_STEPS, settings.max_steps)})

    def tell(notice: Notice) -> None:
        between.printed.write(f"{notice.text}\n")

    async def work(host: Host) -> Turn:
        agent.learn_secrets()
        equipment = await chat.running.toolbox.equip(settings, tell, None)
        tools = {name: tool for name, tool in equipment.tools.items() if not tool.prompts_only}
        equipment = replace(equipment, system=f"{equipment.system}\n\n{_ROLE}", tools=tools)
        spec = stateless_spec(agent, equipment, prompt)
        return await TurnRun(agent, spec, _Unattended(host, between)).play()

    chat.timeline.protect_notebook()
    chat.follow_definitions()
    with attending(chat.running, work, View(), prompt.text) as bridge:
        await bridge.wait_async()
    return bridge.result or Turn(prompt.text, status="stopped")


def written(calls: Sequence[object]) -> list[str]:
    """The files that a turn's file tools wrote, its subagents' included."""
    found = []
    for call in calls:
        if isinstance(call, ToolCall):
            found += [call.change.path] if call.change and call.state == "done" else []
            found += written(call.steps)
    return found
