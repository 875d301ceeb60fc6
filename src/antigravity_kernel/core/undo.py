"""What a turn did outside the conversation, and how each thing is taken back."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext

# Takes something back, or says why it cannot. Returns a line for the user, or nothing.
Reversal = Callable[[], str]
# Given a log and the arguments of `UndoLog.watching`, notes there what code does to variables.
Watch = Callable[
    ["UndoLog", Collection[str], Sequence[object], Collection[str]], AbstractContextManager[None]
]


class UndoLog:
    def __init__(self) -> None:
        self.watch: Watch | None = None  # none where there are no variables, or there is no undo
        self._reversals: list[Reversal] = []

    def watching(
        self,
        names: Collection[str] = (),
        functions: Sequence[object] = (),
        expected: Collection[str] = (),
    ) -> AbstractContextManager[None]:
        """Surrounds code that uses these names and functions, and is `expected` to alter some."""
        return self.watch(self, names, functions, expected) if self.watch else nullcontext()

    def add(self, reversal: Reversal) -> None:
        self._reversals.append(reversal)

    def add_irreversible(self, what: str) -> None:
        self.add(lambda: f"Cannot take back {what}.")

    def take_back(self) -> list[str]:
        """Newest first. Returns what was and was not taken back."""
        lines = [reversal() for reversal in reversed(self._reversals)]
        self._reversals.clear()
        return list(dict.fromkeys(filter(None, lines)))
