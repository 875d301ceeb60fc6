"""A turn in a notebook cell."""

import contextvars
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ..core.events import Event, Nested, Retracted, Spent, Text, Thought, Waiting
from ..core.host import Answers, Approval, Decision, Question
from ..core.turn import Fold, Turn
from ..core.view import View
from ..jupyter.clicks import Clicks
from ..jupyter.output_channel import OutputChannel
from .open_question import Asking
from .pace import Pace
from .render import plain
from .segment import Segments

# The second half of a double click must not land on the next question's button.
_DOUBLE_CLICK = 0.5
_ASKING = "Waiting for you"


class CellView(View):
    def __init__(self, channel: OutputChannel) -> None:
        self._channel = channel
        self._unseen = channel.front.headless or channel.captured
        self._clickable = Clicks.possible(channel.kernel)
        self._stop: Callable[[], None] = lambda: None
        self._fold, self._pace = Fold(), Pace()
        self._segments = Segments(channel)
        self._clicks: Clicks | None = None
        self._asking: Asking | None = None
        self._waiting: tuple[str, float] | None = None
        self._status = ""
        self._last_answer = 0.0
        self._stopping = self._closed = self._printed = self._cleared = False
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
            while isinstance(event, Nested):
                event = event.event
            self._waiting = None
            match event:
                case Text(text) | Thought(text):
                    self._pace.wrote(len(text))
                case Waiting(reason, seconds):
                    self._waiting = (reason, time.monotonic() + seconds)
                case Spent():
                    pass
                case _:
                    self._pace.changed()

    def tick(self) -> None:
        if self._asking:
            self._attend(self._asking)
        self._paint()

    def approve(self, approval: Approval, respond: Callable[[Decision | None], None]) -> None:
        self._begin(Asking(self._channel, approval, respond))

    def ask(self, questions: list[Question], respond: Callable[[Answers | None], None]) -> None:
        self._begin(Asking(self._channel, questions, respond))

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
            with self._channel.watching(self._before_output, self._before_clear):
                yield
        finally:
            finished.set()
            with self._lock:
                if self._printed and not self._cleared:
                    self._go_on_below()
                self._printed = self._cleared = False

    def close(self, turn: Turn) -> None:
        with self._exits, self._lock:
            self._closed = True
            if self._asking:
                self._asking.withdraw()
            # The error follows, and says it all.
            footer = "" if turn.status == "failed" and not turn.items else plain.footer(turn)
            self._segments.settle_earlier(turn.items)
            self._segments.last.settle(self._segments.current(turn.items), footer)

    def _begin(self, asking: Asking) -> None:
        if self._channel.front.headless:
            asking.answer(None)
        else:
            self._put_card_away()
            self._asking = asking
            self.tick()

    def _attend(self, asking: Asking) -> None:
        if asking.closed_at is not None or self._stopping:
            self._put_card_away()
            return
        if time.monotonic() < self._last_answer + _DOUBLE_CLICK:
            return
        with self._lock:
            if self._segments.last.page is None or self._status != _ASKING:
                self._paint(at_once=True)
            page, clicks = self._segments.last.page, self._clicks
            if page and clicks and asking.offer(page, clicks):
                return
            self._asking = None
            if page:
                page.withdraw()
            # A reloaded page would not show the input box either.
            if not self._channel.front.keyboard or (clicks and clicks.visitors):
                asking.answer(None)
                return
            self._go_on_below()
        if asking.closed_at is None:
            asking.type_in()

    def _put_card_away(self) -> None:
        asking, self._asking = self._asking, None
        if asking:
            asking.withdraw()
            self._last_answer = asking.closed_at or 0.0
            with self._lock:
                if page := self._segments.last.page:
                    page.withdraw()

    def _paint(self, at_once: bool = False) -> None:
        with self._lock:
            if self._unseen or self._closed or self._cleared:
                return
            now, segment = time.monotonic(), self._segments.last
            status = self._describe(now)
            if status != self._status or (segment.page and segment.page.needs_drawing()):
                self._status = status
                self._pace.changed()
            if not (at_once or self._pace.due(now)):
                return
            items = self._fold.items()
            if segment.page is None and (clicks := self._listen()) and not clicks.refused:
                from .widgets.live_turn import LiveTurn

                page = LiveTurn(clicks, self._on_stop)
                self._exits.callback(page.close)
                sent = self._segments.settle_earlier(items)
                segment.go_live(page, self._segments.current(items), status)
            else:
                sent = self._segments.draw(items, status)
            self._pace.drew(now, sent)

    def _describe(self, now: float) -> str:
        if self._stopping:
            return "Stopping"
        if self._asking:
            return _ASKING
        if self._waiting:
            return plain.countdown(self._waiting[0], math.ceil(self._waiting[1] - now))
        return "Working"

    def _listen(self) -> Clicks | None:
        if self._clicks is None and self._clickable:
            self._clicks = self._exits.enter_context(Clicks(self._channel.kernel))
        return self._clicks

    def _on_stop(self) -> None:
        if not (self._stopping or self._closed):
            self._stopping = True
            if asking := self._asking:
                asking.withdraw()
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
