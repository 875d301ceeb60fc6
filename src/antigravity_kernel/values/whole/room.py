"""How much text a question has room for."""

from ...errors import LimitError
from ..attachments import MAX_STRING_CHARACTERS


class Room:
    """Counts down as an object is written, so that a huge one is refused at once."""

    def __init__(self, what: str) -> None:
        self._what = what  # "pandas.DataFrame, 2,000,000 rows × 6 columns"
        self._left = MAX_STRING_CHARACTERS

    def need(self, characters: int) -> None:
        """Refuse now what is sure to take at least so many."""
        if characters > self._left:
            raise LimitError(
                f"{self._what} is over the limit of {MAX_STRING_CHARACTERS:,} characters for a "
                "question, which is sent whole or not at all.",
                "pass a part or a summary of it",
                "ask about each row with agent.map",
                "use agent.chat, which can compute on it",
            )

    def take(self, characters: int) -> None:
        self.need(characters)
        self._left -= characters
