"""What a thread that waits for a turn does with it. This base shows and answers nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from ..models.wire import Json
from .events import Event, Printed
from .host import Answers, Approval, Decision, Question
from .turn import Turn


class View:
    """Every method but `show_meanwhile` is called on the thread that asked for the turn.

    `approve` and `ask` may block, or return and call `respond` later from any thread. One
    question is open at a time. Responding None means that nobody can answer.
    """

    tells_of_a_stop = False

    def open(self, stop: Callable[[], None]) -> None:
        """The turn starts. `stop` ends it, from any thread."""

    def show(self, event: Event) -> None:
        """Take note of an event. Drawing can wait for `tick`."""

    def show_meanwhile(self, event: Printed) -> None:
        """The same from another thread, while the code that printed it has ours."""

    def tick(self) -> None:
        """Called whenever no event is waiting, and at least 40 times a second between tools."""

    def approve(self, approval: Approval, respond: Callable[[Decision | None], None]) -> None:
        respond(None)

    def ask(self, questions: list[Question], respond: Callable[[Answers | None], None]) -> None:
        respond(None)

    def running(self) -> AbstractContextManager[None]:
        """Surrounds the user's code (a tool or a hook), which may print, plot or take long."""
        return nullcontext()

    def keep(self, mark: Json) -> None:
        """The turn's last output is to carry this, where outputs are saved. `close` follows."""

    def close(self, turn: Turn) -> None:
        """The turn is over, however it ended. An open question is withdrawn."""
