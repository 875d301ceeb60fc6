"""A turn in a terminal or a console: text that only grows, and questions through `input()`."""

import math
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.events import (
    Event,
    Nested,
    Notice,
    Retracted,
    Sources,
    Text,
    Thought,
    ToolCall,
    Waiting,
)
from ..core.host import Answers, Approval, Decision, Question
from ..core.turn import Turn
from ..core.view import View
from ..jupyter.output_channel import OutputChannel
from . import keyboard
from .render import plain
from .render.characters import printable


class TerminalView(View):
    tells_of_a_stop = True

    def __init__(self, channel: OutputChannel) -> None:
        self._channel = channel
        self._unsent: list[str] = []
        self._line_is_open = False
        self._thinking = False
        self._said = False  # whether the current reply has printed any text
        self._last_line = ""

    def show(self, event: Event) -> None:
        self._show(event, "")

    def _show(self, event: Event, indent: str) -> None:
        match event:
            case Text(text) if text and not indent:
                self._add(printable(text))
                self._said, self._thinking = True, False
            case Thought() if not self._thinking and not indent:
                self._line("Thinking…")
                self._thinking = True
            case ToolCall() if event.state != "waiting":
                self._line(textwrap.indent(plain.item(event), indent))
                self._said = self._thinking = False
            case Notice() | Sources():
                self._line(textwrap.indent(plain.item(event), indent))
            case Retracted() if self._said and not indent:
                # What has scrolled by cannot be taken back.
                self._line("[That reply broke off. It starts again below.]")
                self._said = False
            case Waiting(reason, seconds):
                self._line(indent + plain.countdown(reason, math.ceil(seconds)))
            case Nested(_, inner):
                self._show(inner, indent + "    ")

    def tick(self) -> None:
        if self._unsent:
            text, self._unsent = "".join(self._unsent), []
            self._channel.write(text)

    def approve(self, approval: Approval, respond: Callable[[Decision | None], None]) -> None:
        self._end_line()
        # The details go in the prompt: a console may show a prompt ahead of earlier output.
        preface = plain.approval(approval) + "\n"
        respond(keyboard.approve(approval, preface) if self._channel.front.keyboard else None)

    def ask(self, questions: list[Question], respond: Callable[[Answers | None], None]) -> None:
        self._end_line()
        respond(keyboard.ask(questions) if self._channel.front.keyboard else None)

    @contextmanager
    def running(self) -> Iterator[None]:
        self._end_line()
        yield

    def close(self, turn: Turn) -> None:
        if turn.items or turn.status != "failed":
            self._line(plain.footer(turn))
        self._end_line()

    def _add(self, text: str) -> None:
        if text:
            self._unsent.append(text)
            self._line_is_open, self._last_line = not text.endswith("\n"), ""

    def _line(self, line: str) -> None:
        if line and line != self._last_line:
            self._add(f"\n{line}\n" if self._line_is_open else f"{line}\n")
            self._last_line = line

    def _end_line(self) -> None:
        if self._line_is_open:
            self._add("\n")
        self.tick()
