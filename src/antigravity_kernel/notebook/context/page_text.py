"""What has stood on the page, which is all the text that a prompt may quote unasked."""

import re
from collections.abc import Iterable

# Each string that is asked about costs a scan, so only the newest text is searched.
MAX_CHARACTERS = 500_000
_MOST_TRIES = 200
_WORD_CHARACTER = re.compile(r"\w")


class PageText:
    def __init__(self, texts: Iterable[str]) -> None:
        """The texts come newest first and redacted, so a secret is not among them."""
        self._texts = texts
        self._joined: str | None = None

    def has(self, text: str) -> bool:
        """Whether it stood there whole: as it is, or as a literal or a repr writes it."""
        return any(map(self._stands_whole, {text, repr(text)[1:-1]}))

    def _stands_whole(self, text: str) -> bool:
        page, start = self._page(), -1
        for _ in range(_MOST_TRIES):
            if (start := page.find(text, start + 1)) < 0:
                break
            if not (_splits_word(page, start) or _splits_word(page, start + len(text))):
                return True
        return False

    def _page(self) -> str:
        if self._joined is None:
            kept, room = [], MAX_CHARACTERS
            for text in self._texts:
                kept.append(text[:room])
                if (room := room - len(text)) <= 0:
                    break
            self._joined = "\0".join(kept)
        return self._joined


def _splits_word(page: str, position: int) -> bool:
    return position > 0 and len(_WORD_CHARACTER.findall(page, position - 1, position + 1)) == 2
