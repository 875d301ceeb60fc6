"""The secret values that have been met, and how widely each is hidden."""

import base64
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from ..secret_names import is_factory_password, is_ordinary
from .found import Found
from .known_values import WholeValues, occurrences
from .readers import built_from, names_read

# Each of these costs a scan of every text. Further values are found only where they stand whole.
MAX_SCANNED = 600

_HEADINGS = re.compile(r"""columns["']?(?: ?= ?|: )\[([^][]{1,2000}+)]""")
_INTRODUCED = re.compile(
    r"""(?i)(?:pass(?:word|phrase|wd)(?: is | was |: | ?= ?)|(?:the|my|with|and) password )"""
    r"""["'`]?\Z"""
)


class Knowledge:
    """A distinctive value is hidden wherever it stands.

    An ordinary one, such as `postgres`, would take data with it and could be guessed from the gaps.
    It is hidden after the word "password", and in the output of code that reads one of its holders:
    the variables, keys and columns that have it as a secret.
    """

    def __init__(self) -> None:
        self.version = 0  # grows whenever a text could be redacted differently
        self._scanned: dict[str, str] = {}
        self._whole = WholeValues()
        self._ordinary = WholeValues()
        self._held_by: dict[str, set[str]] = {}

    def __contains__(self, value: str) -> bool:
        return value in self._scanned or value in self._whole.labels

    def is_holder(self, name: str) -> bool:
        return name in self._held_by

    def add(self, name: str, value: str, *holders: str) -> None:
        if is_ordinary(value):
            self.add_ordinary(name, value, *holders)
        elif len(self._scanned) < MAX_SCANNED:
            self._scan_for(name, value)
        else:
            self.add_whole(name, value)

    def add_whole(self, name: str, value: str) -> None:
        self.version += 1
        self._whole.add(value, name)

    def add_ordinary(self, name: str, value: str, *holders: str) -> None:
        self.version += 1
        self._ordinary.add(value, name)
        for holder in holders:
            self._held_by.setdefault(holder, set()).add(value)

    def add_typed(self, name: str, value: str) -> None:
        """Nothing names what was typed at a prompt, so even a word is hidden everywhere."""
        if len(value) < 4 or is_factory_password(value):
            self.add_ordinary(name, value, "getpass")
            return
        self._scan_for(name, value)
        if len(value) >= 6:
            for form in (value.upper(), value.lower(), quote_plus(value, errors="replace")):
                self._scanned.setdefault(form, name)
            for form in _encoded(value.encode(errors="replace")):
                self._scanned.setdefault(form, name)

    def follow(self, code: str) -> None:
        """What code builds from a holder is a holder too."""
        if self._held_by and not self._held_by.keys().isdisjoint(re.findall(r"\w+", code)):
            for variable, sources in built_from(code):
                if values := self._values_of(sources):
                    self._held_by.setdefault(variable, set()).update(values)

    def search(self, text: str, code: str) -> Iterator[Found]:
        for value, name in self._scanned.items():
            yield from occurrences(text, value, name)
        yield from self._whole.search(text)
        read: set[str] = set()
        if self._held_by:
            # Rows that are written out beside their headings give the secret ones away.
            headings = " ".join(_HEADINGS.findall(text))
            read = self._values_of(names_read(code) | names_read(headings))
        for found in self._ordinary.search(text):
            is_read = text[found.start : found.end] in read
            if is_read or _INTRODUCED.search(text, max(0, found.start - 24), found.start):
                yield found

    def _values_of(self, names: set[str]) -> set[str]:
        return {value for name in names for value in self._held_by.get(name, ())}

    def _scan_for(self, name: str, value: str) -> None:
        self.version += 1
        url_form = quote(value, safe="", errors="replace")
        for form in (value, repr(value)[1:-1], json.dumps(value)[1:-1], url_form):
            self._scanned.setdefault(form, name)


def _encoded(data: bytes) -> Iterator[str]:
    """As hexadecimal, and as Base64 wherever in a longer text it may start."""
    yield data.hex()
    for skipped in range(3):
        whole_groups = data[skipped:][: (len(data) - skipped) // 3 * 3]
        if len(whole_groups) >= 6:
            yield base64.b64encode(whole_groups).decode()
