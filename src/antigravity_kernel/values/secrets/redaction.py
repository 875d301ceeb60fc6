"""Swaps secrets for stable placeholders on the way out, and back on the way in."""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from ..secret_names import (
    HAS_KEYWORD,
    KEYWORD,
    Claim,
    claim_of,
    is_dummy,
    is_ordinary,
    is_secret,
    is_secret_name,
    looks_random,
)
from . import arguments, assignments, printed_tables, shapes, typed, variables
from .found import Found
from .knowledge import Knowledge
from .placeholders import PLACEHOLDER, Placeholders
from .variables import Held

# A file full of passwords must not fill the room for values that are scanned for.
MAX_LEARNT_FROM_TEXT = 100
MAX_CONNECTION_CHARACTERS = 2_000

_WORTH_KEEPING = range(30_000, 4_000_001)  # the lengths of a long prompt, which passes many times
_UNTOUCHED_KEYS = frozenset({"thoughtSignature", "opaque", "inlineData"})
_INPUTS = re.compile(r"In|_i(?:h|i*|\d+)")  # IPython's copies of the cells' code
_KEYWORD = re.compile(KEYWORD)
_TYPED = "getpass"


class Secrets:
    """The secrets that this process has met, and their placeholders."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._known = Knowledge()
        self._placeholders = Placeholders()
        self._columns = variables.SecretColumns()
        self._seen: set[tuple[str, str, str]] = set()
        self._credentials: set[str] = set()
        self._typed: list[str] = []
        self._learnt_from_text = 0
        # A result holds until another secret is known.
        self._redacted_text = lru_cache(1)(lambda text, _version: self._redact(text, ""))
        self._redacted_json = lru_cache(16)(
            lambda text, _version: self.redact_json(json.loads(text))
        )

    def learn(self, mapping: Mapping[str, Any]) -> None:
        """Remember the secrets in an environment or a namespace."""
        texts: list[tuple[str, Held, bool]] = []
        tables: list[tuple[str, Any]] = []
        for variable, value in list(mapping.items()):
            if type(variable) is not str or (variable[:1] in "I_" and _INPUTS.fullmatch(variable)):
                continue
            contents = variables.contents(variable, value)
            for held in contents:
                if type(held.value) is not str:
                    tables.append((variable, held.value))
                elif self._is_worth_learning(variable, held):
                    uses = sum(type(e.value) is str and e.value == held.value for e in contents)
                    texts.append((variable, held, uses == 1))
        with self._lock:
            # Sorted, so that a value under two names gets the same placeholder in every process.
            texts.sort(key=lambda each: (each[1].name, each[1].value))
            for variable, held, is_only_use in texts:
                self._seen.add((variable, held.name, held.value))
                self._learn_text(held, variable if is_only_use else held.name)
            for variable, table in tables:
                self._learn_table(variable, table)

    def learn_code(self, code: str) -> None:
        """Remember the secrets that code spells out, and the variables that it builds from any."""
        with self._lock:
            self._learn_typed()
            for start, end, label in _by_form_or_place(code):
                value = code[start:end]
                if is_ordinary(value):
                    self._known.add_ordinary(label, value, label)
                elif " " not in value:
                    self._learn_from_text(label, value)
            self._known.follow(code)

    def add(self, name: str, value: str) -> None:
        """Remember a value whatever its name, unless it is a stand-in such as `EMPTY`."""
        if not is_dummy(value):
            with self._lock:
                self._remember(name, value, name)

    def redact(self, text: str, code: str = "") -> str:
        """`code` is what made the text: a cell, a call's arguments, or a variable's name."""
        with self._lock:
            self._learn_typed()
            if len(text) in _WORTH_KEEPING and not code:
                return self._redacted_text(text, self._known.version)
            return self._redact(text, code)

    def redact_json(self, value: Any) -> Any:
        """A copy of a JSON value with its strings redacted, but for signatures and media."""
        match value:
            case str():
                return self.redact(value)
            case list() | tuple():
                return [self.redact_json(item) for item in value]
            case dict():
                return dict(self._redact_entry(key, item) for key, item in value.items())
        return value

    def redact_recurring(self, value: Any) -> Any:
        """`redact_json` for what comes with every request. The result is shared, so leave it be."""
        with self._lock:
            self._learn_typed()
            return self._redacted_json(json.dumps(value), self._known.version)

    def screen(self, name: str, value: Any) -> Any:
        """A variable's value, or its placeholder if it is a secret, however short or ordinary."""
        name = name.rpartition(".")[2]
        if type(value) is not str:
            return self._screen_inside(name, value, 2) if self._known.is_holder(name) else value
        if any(value is answer for answer in typed.answers):
            with self._lock:
                self._learn_typed()
                return self._placeholders.of(_TYPED, value)
        if is_secret_name(name):
            return self._redact_entry(name, value)[1]
        return self.redact(value, name) if self._known.is_holder(name) else value

    def holds_typed(self, name: str, value: Any) -> bool:
        """Whether a variable has in it what the user typed at a password prompt."""
        if not typed.answers:
            return False
        if type(value) is int or type(value) is bytes:
            value = repr(value[:1000]) if type(value) is bytes else str(value % 10**20)
        texts = [held.value for held in variables.contents(name, value) if type(held.value) is str]
        return any(
            answer == text or (len(answer) >= 4 and answer in text)
            for answer in typed.answers
            for text in texts
        )

    def placeholders(self, text: str) -> dict[str, str | None]:
        """The placeholders in a text and their values: None for one from another process."""
        return {found: self._placeholders.value(found) for found in PLACEHOLDER.findall(text)}

    def is_credential(self, value: str) -> bool:
        """Whether it is one of the user's own, and not something that was met in their data."""
        return value in self._credentials

    def restore(self, text: str) -> str:
        """Put the real values back. An unknown placeholder stays."""
        return self._placeholders.restore(text)

    def restore_json(self, value: Any) -> Any:
        """`restore` for every string of a JSON value, its keys too."""
        return self._placeholders.restore_json(value)

    def _screen_inside(self, name: str, value: Any, depth: int) -> Any:
        if type(value) is str:
            return self.redact(value, name)
        if (
            not depth
            or type(value) not in (list, tuple, dict)
            or len(value) > variables.MAX_ENTRIES
        ):
            return value
        if type(value) is dict:
            return {key: self._screen_inside(name, item, depth - 1) for key, item in value.items()}
        return type(value)(self._screen_inside(name, item, depth - 1) for item in value)

    def _is_worth_learning(self, variable: str, held: Held) -> bool:
        may_be_secret = held.claim is not None or _may_be_connection_string(held.value)
        return may_be_secret and (variable, held.name, held.value) not in self._seen

    def _learn_text(self, held: Held, variable: str) -> None:
        if held.claim and is_secret(held.claim, held.value):
            self._remember(held.name, held.value, held.name, variable)
        if _may_be_connection_string(held.value):
            for start, end, label in _by_form_or_place(held.value):
                # Printed whole, the string has its password in the place that gives it away.
                self._remember(label, unquote(held.value[start:end]))

    def _learn_table(self, variable: str, table: Any) -> None:
        for column, cell, is_also_data in self._columns.unread(variable, table):
            if is_also_data:
                self._known.add_ordinary(column, cell, column)
            elif is_ordinary(cell):
                self._known.add_ordinary(column, cell, column, variable)
            else:
                self._known.add_whole(column, cell)

    def _learn_typed(self) -> None:
        for answer in typed.answers[len(self._typed) :]:
            self._typed.append(answer)
            if value := answer.strip():
                self._known.add_typed(_TYPED, value)
                self._credentials.add(value)

    def _learn_from_text(self, label: str, value: str) -> None:
        is_new = value not in self._known and "[secret:" not in value
        if is_new and self._learnt_from_text < MAX_LEARNT_FROM_TEXT:
            self._learnt_from_text += 1
            self._known.add(label, value)

    def _remember(self, name: str, value: str, *holders: str) -> None:
        if value := value.strip():
            self._known.add(name, value, *holders)
            self._credentials.add(value)
            if not is_ordinary(value):
                self._placeholders.of(name, value)

    def _redact(self, text: str, code: str) -> str:
        # A placeholder makes a word boundary, which can lay bare a secret next to it.
        while (redacted := self._replace(text, code)) is not text:
            text = redacted
        return text

    def _redact_entry(self, key: Any, item: Any) -> tuple[Any, Any]:
        if key in _UNTOUCHED_KEYS:
            return key, item
        item = self.redact_json(item)
        if not isinstance(key, str):
            return key, item
        claim = claim_of(key) if isinstance(item, str) else None
        is_named = claim and claim is not Claim.SOME_KEY and not PLACEHOLDER.search(item)
        if claim and is_named and is_secret(claim, item):
            with self._lock:
                item = self._placeholders.of(key, item)
        # A key of letters alone may be a field of the request, which must reach the service as is.
        return key if key.isalpha() else self.redact(key), item

    def _replace(self, text: str, code: str) -> str:
        """One pass. The very same object comes back if there was nothing to hide."""
        found = list(_by_form_or_place(text))
        for start, end, label in found:
            if end - start >= 8 and looks_random(text[start:end]):
                self._learn_from_text(label, text[start:end])
        found += self._known.search(text, code)
        pieces, done = [], 0
        for start, end, label in _joined(found, text):
            pieces += [text[done:start], self._placeholders.of(label, text[start:end])]
            done = end
        return "".join(pieces) + text[done:] if pieces else text


def _by_form_or_place(text: str) -> Iterator[Found]:
    """What is a secret whether or not it is known. Spans may overlap."""
    if len(text) < 8:
        return
    yield from shapes.search(text)
    # Faster than IGNORECASE. Only İ would change the length, and with it every position.
    lowered = text.replace("İ", "I").lower()
    yield from arguments.search(text, lowered)
    if _KEYWORD.search(lowered):
        yield from assignments.search(text, lowered)
        yield from printed_tables.search(text, lowered)


def _may_be_connection_string(value: str) -> bool:
    if "@" in value and "://" in value[:40]:
        return True
    if "=" not in value or len(value) > MAX_CONNECTION_CHARACTERS:
        return False
    return "\n" not in value.strip() and HAS_KEYWORD.search(value) is not None


def _joined(found: list[Found], text: str) -> list[Found]:
    """Overlapping spans as one, in order, without those that touch a placeholder."""
    if found and "[secret:" in text:
        taken = bytearray(len(text))
        for match in PLACEHOLDER.finditer(text):
            taken[match.start() : match.end()] = b"\1" * len(match[0])
        found = [span for span in found if taken.find(1, span.start, span.end) < 0]
    joined: list[Found] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined
