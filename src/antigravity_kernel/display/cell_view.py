"""A turn in a notebook cell."""

import contextvars
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ..core.events import (
    Drafted,
    Event,
    Nested,
    Printed,
    Retracted,
    Spent,
    Text,
    Thought,
    ToolCall,
    Waiting,
)
from ..core.host import Answers, Approval, Decision, Question
from ..core.turn import Fold, Turn
from ..core.view import View
from ..jupyter import requests
from ..jupyter.capture import before_output
from ..jupyter.clicks import Clicks
from ..jupyter.output_channel import OutputChannel
from ..models.wire import Json
from .open_question import OpenQuestion
from .pace import Pace
from .partial_call import PartialCall
from .render import markup, plain
from .segments import Segments

# The second half of a double click must not land on the next question's button.
_DOUBLE_CLICK = 0.5
_ASKING = "Waiting for you"
# While words arrive the timer rests, since it would cost more to send than they do.
_PAUSE_IN_WRITING = 3.0


class CellView(View):
    tells_of_a_stop = True

    def __init__(self, channel: OutputChannel) -> None:
        self._channel = channel
        self._unseen = channel.front.headless or channel.captured
        self._clickable = Clicks.possible(channel.kernel)
        self._stop: Callable[[], None] = lambda: None
        self._fold, self._pace = Fold(), Pace()
        self._segments = Segments(channel)
        self._clicks: Clicks | None = None
        self._question: OpenQuestion | None = None
        self._waiting: tuple[str, float] | None = None
        self._status = self._timer = self._last_words = ""
        self._draft: PartialCall | None = None
        self._started, self._writing_until = time.monotonic(), 0.0
        self._last_answer = 0.0
        self._stopping = self._closed = self._printed = self._cleared = False
        self._mark: Json | None = None
        self._exits = ExitStack()
        # While a tool has the cell's thread, another thread draws. Clicks never take this lock.
        self._lock = threading.RLock()

    def open(self, stop: Callable[[], None]) -> None:
        self._stop = stop

    def show(self, event: Event) -> None:
        with self._lock:
            self._fold.add(event)
            if isinstance(event, Retracted):
                self._segments.pull_back(self._fold.items())
            self._follow_draft(event)
            while isinstance(event, Nested):
                event = event.event
            self._waiting = None
            match event:
                case Text(text):
                    self._pace.wrote(len(text))
                    self._writing_until = time.monotonic() + _PAUSE_IN_WRITING
                case Thought(text) | Drafted(text):
                    self._pace.wrote(len(text))
                case Printed():
                    self._pace.ticked()
                case Waiting(reason, seconds):
                    self._waiting = (reason, time.monotonic() + seconds)
                case Spent():
                    pass
                case _:
                    self._pace.changed()
                    self._writing_until = 0.0

    def show_meanwhile(self, event: Printed) -> None:
        self.show(event)

    def tick(self) -> None:
        self._stop_if_replaced()
        if self._question:
            self._attend(self._question)
        self._paint()

    def approve(self, approval: Approval, respond: Callable[[Decision | None], None]) -> None:
        self._begin(OpenQuestion(approval, respond))

    def ask(self, questions: list[Question], respond: Callable[[Answers | None], None]) -> None:
        self._begin(OpenQuestion(questions, respond))

    @contextmanager
    def running(self) -> Iterator[None]:
        finished = threading.Event()

        def keep_painting() -> None:
            while not finished.wait(0.05):
                self._paint()

        try:
            if not self._unseen:
                self._listen()  # on ipykernel 6, only the cell's thread can start this
                # The context tells the kernel which cell the thread's output belongs to.
                run = contextvars.copy_context().run
                threading.Thread(target=run, args=[keep_painting], daemon=True).start()
            with before_output(self._channel.publisher, self._before_output, self._before_clear):
                yield
        finally:
            finished.set()
            with self._lock:
                if self._printed and not self._cleared:
                    self._go_on_below()
                self._printed = self._cleared = False

    def keep(self, mark: Json) -> None:
        self._mark = mark

    def close(self, turn: Turn) -> None:
        with self._exits, self._lock:
            self._closed = True
            if self._question:
                self._question.withdraw()
            # The error follows, and says it all.
            footer = "" if turn.status == "failed" and not turn.items else plain.footer(turn)
            self._segments.settle_earlier(turn.items)
            self._segments.last.settle(self._segments.current(turn.items), footer, self._mark)
            if words := self._last_words:  # in a new output, since ours may have been cleared
                self._channel.show({"text/html": markup.note(words), "text/plain": words})

    def _follow_draft(self, event: Event) -> None:
        if isinstance(event, Drafted):
            self._draft = PartialCall(event.name) if event.name else self._draft
            if self._draft:
                self._draft.pieces.append(event.piece)
        elif self._draft:
            self._draft = None
            self._pace.changed()

    def _begin(self, question: OpenQuestion) -> None:
        if self._channel.front.headless:
            question.answer(None)
        else:
            self._put_card_away()
            self._question = question
            self.tick()

    def _attend(self, question: OpenQuestion) -> None:
        if question.closed_at is not None or self._stopping:
            self._put_card_away()
            return
        if time.monotonic() < self._last_answer + _DOUBLE_CLICK:
            return
        with self._lock:
            if self._segments.last.live is None or self._status != _ASKING:
                self._paint(at_once=True)
            if live := self._segments.last.live:
                from .widgets.visibility import GONE, Seen

                if live.question is not question:
                    live.ask(question)
                if (seen := live.visibility.check()) is Seen.YES:
                    return
                if seen is Seen.GONE:
                    self._last_words = GONE
                    self._on_stop()
                    return
                live.withdraw()
            self._question = None
            if not self._channel.front.keyboard:
                question.answer(None)
                return
            self._go_on_below()
        if question.closed_at is None:
            question.type_in(self._channel)

    def _stop_if_replaced(self) -> None:
        """Nobody will read the rest of a turn whose cell was run again. A running call may end."""
        if self._stopping or not (self._clicks and requests.is_replaced(self._clicks.request)):
            return
        with self._lock:
            items = self._fold.items()
        if not any(isinstance(item, ToolCall) and item.state == "running" for item in items):
            self._clicks.spare_successors()
            self._on_stop()

    def _put_card_away(self) -> None:
        question, self._question = self._question, None
        if question:
            question.withdraw()
            self._last_answer = question.closed_at or 0.0
            with self._lock:
                if live := self._segments.last.live:
                    live.withdraw()

    def _paint(self, at_once: bool = False) -> None:
        with self._lock:
            if self._unseen or self._closed or self._cleared:
                return
            now, segment = time.monotonic(), self._segments.last
            status = self._describe(now)
            if status != self._status or (segment.live and segment.live.needs_drawing()):
                self._status = status
                self._pace.changed()
            if self._timer != (timer := self._time_so_far(now)):
                self._timer = timer
                self._pace.ticked()
            if not (at_once or self._pace.due(now)):
                return
            status = " · ".join(filter(None, [status, timer]))
            items = self._fold.items()
            if self._draft:
                items = (*items, self._draft.as_call())
            clicks = None if segment.live else self._listen()
            if clicks and not clicks.refused and Clicks.widgets_work():
                from .widgets.live_turn import LiveTurn

                live = LiveTurn(clicks, self._on_stop)
                self._exits.callback(live.close)
                sent = self._segments.settle_earlier(items)
                segment.go_live(live, self._segments.current(items), status)
            else:
                sent = self._segments.draw(items, status)
            self._pace.drew(now, sent)

    def _describe(self, now: float) -> str:
        if self._stopping:
            return "Stopping"
        if self._question:
            return _ASKING
        if self._waiting:
            return plain.countdown(self._waiting[0], math.ceil(self._waiting[1] - now))
        return "Working"

    def _time_so_far(self, now: float) -> str:
        seconds = int(now - self._started)
        if self._status != "Working" or now < self._writing_until or not seconds:
            return ""
        return plain.clock(seconds)

    def _listen(self) -> Clicks | None:
        if self._clicks is None and self._clickable:
            self._clicks = self._exits.enter_context(Clicks(self._channel.kernel))
        return self._clicks

    def _on_stop(self) -> None:
        if not (self._stopping or self._closed):
            self._stopping = True
            if question := self._question:
                question.withdraw()
            self._stop()

    def _before_output(self) -> None:
        """What came before a tool's output has to be on the page before it."""
        if self._printed:
            return
        with self._lock:
            self._printed, segment = True, self._segments.last
            if self._channel.can_update and not (segment.displayed or self._cleared):
                segment.settle(self._segments.current(self._fold.items()))

    def _before_clear(self) -> None:
        with self._lock:
            self._cleared = True
            self._segments.start_again()

    def _go_on_below(self) -> None:
        self._segments.go_on_below(self._fold.items())
        self._pace.wait()
