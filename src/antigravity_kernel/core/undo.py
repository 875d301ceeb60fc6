"""What a turn did outside the conversation, and how each thing is taken back."""

from collections.abc import Callable

# Takes something back, or says why it cannot. Returns a line for the user, or nothing.
Reversal = Callable[[], str]


class UndoLog:
    def __init__(self) -> None:
        self._reversals: list[Reversal] = []

    def add(self, reversal: Reversal) -> None:
        self._reversals.append(reversal)

    def add_irreversible(self, what: str) -> None:
        self.add(lambda: f"Cannot take back {what}.")

    def take_back(self) -> list[str]:
        """Newest first. Returns what was and was not taken back."""
        lines = [reversal() for reversal in reversed(self._reversals)]
        self._reversals.clear()
        return list(dict.fromkeys(filter(None, lines)))
