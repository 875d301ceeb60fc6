"""Swaps secrets for stable placeholders on the way out, and back on the way in."""

import hashlib
import json
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote

from ..describe import kinds
from ..describe.kinds import Kind
from . import patterns as patterns
from .patterns import Claim, Found

MAX_SECRET_CHARACTERS = 20_000
MAX_DICT_ENTRIES = 200
# Each known value costs one scan of every text, so a file full of passwords must not add them all.
MAX_LEARNT_FROM_TEXT = 100
MIN_SECRET = 4
MIN_FRAGMENT = 6

_WORTH_KEEPING = range(30_000, 4_000_001)  # the lengths of a long prompt, which passes many times
_PLACEHOLDER = re.compile(r"\[secret:[A-Za-z0-9_:-]{1,80}\]")
_UNTOUCHED_KEYS = frozenset({"thoughtSignature", "opaque", "inlineData"})
_CUT_AFTER = ("…", "...", "\n[…", " …")
_CUT_BEFORE = ("…", "...", "…]\n", "… ")


def is_secret_name(name: str) -> bool:
    """Whether the name alone says that its value is a password, secret, token or API key."""
    return patterns.claim_of(name) in (Claim.PASSWORD, Claim.CREDENTIAL)


class Secrets:
    """The secrets that this process has met, and their placeholders.

    A placeholder is `[secret:NAME]`. Only a long random value adds digits of its hash, because
    for any other they would let a reader check guesses. Further values of one name are numbered.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._seen: set[tuple[str, str]] = set()
        self._known: dict[str, str] = {}  # Values to hide wherever they stand, with their names.
        self._learnt_from_text = 0
        self._placeholders: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._uses: Counter[str] = Counter()
        # A result holds until another secret is known.
        self._redacted_text = lru_cache(1)(lambda text, _known: self._redact(text))
        self._redacted_json = lru_cache(16)(lambda text, _known: self.redact_json(json.loads(text)))

    def learn(self, mapping: Mapping[str, Any]) -> None:
        """Remember the secrets in an environment or a namespace, and one level below."""
        found: set[tuple[str, str]] = set()
        for name, value in list(mapping.items()):
            if type(value) is str:
                if _may_hold_secret(name, value):
                    found.add((name, value))
            elif entries := _entries(value):
                for key, inner in entries:
                    if type(inner) is str and _may_hold_secret(key, inner):
                        found.add((key, inner))
        with self._lock:
            for name, value in sorted(found - self._seen):
                claim = patterns.claim_of(name)
                if claim and patterns.is_secret(claim, value) and _is_distinctive(value):
                    self._remember(name, value)
                for start, end, label in patterns.url_passwords(value):
                    if _is_distinctive(password := value[start:end]) and not password.isalpha():
                        self._remember(label, unquote(password))
            self._seen |= found

    def add(self, name: str, value: str) -> None:
        """Remember a value whatever its name, unless it is a stand-in such as `EMPTY`."""
        if _is_distinctive(value) and not patterns.is_dummy(value):
            with self._lock:
                self._remember(name, value)

    def redact(self, text: str) -> str:
        if len(text) in _WORTH_KEEPING:
            return self._redacted_text(text, len(self._known))
        return self._redact(text)

    def _redact(self, text: str) -> str:
        with self._lock:
            # A placeholder makes a word boundary, which can lay bare a secret next to it.
            while (redacted := self._replace(text)) is not text:
                text = redacted
        return text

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
        return self._redacted_json(json.dumps(value), len(self._known))

    def screen(self, name: str, value: Any) -> Any:
        """A variable's value, or its placeholder if its name makes it a secret, however short."""
        name = name.rpartition(".")[2]
        if type(value) is str and is_secret_name(name):
            return self._redact_entry(name, value)[1]
        return value

    def placeholders(self, text: str) -> dict[str, str | None]:
        """The placeholders in a text and their values: None for one from another process."""
        return {found: self._values.get(found) for found in _PLACEHOLDER.findall(text)}

    def restore(self, text: str) -> str:
        """Put the real values back. An unknown placeholder stays."""
        return _PLACEHOLDER.sub(lambda match: self._values.get(match[0], match[0]), text)

    def _redact_entry(self, key: Any, item: Any) -> tuple[Any, Any]:
        if key in _UNTOUCHED_KEYS:
            return key, item
        item = self.redact_json(item)
        if not isinstance(key, str):
            return key, item
        claim = patterns.claim_of(key) if isinstance(item, str) else None
        if claim and not _PLACEHOLDER.search(item) and patterns.is_secret(claim, item):
            with self._lock:
                item = self._placeholder(key, item)
        # A key of letters alone may be a field of the request, which must reach the service as is.
        return key if key.isalpha() else self.redact(key), item

    def _remember(self, name: str, value: str) -> None:
        value = value.strip()
        url_form = quote(value, safe="", errors="replace")
        for form in (value, repr(value)[1:-1], json.dumps(value)[1:-1], url_form):
            self._known.setdefault(form, name)
        self._placeholder(name, value)

    def _placeholder(self, name: str, value: str) -> str:
        if value not in self._placeholders:
            label = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:48].strip("-") or "value"
            if len(value) >= 20 and patterns.looks_random(value):
                label += ":" + hashlib.sha256(value.encode(errors="replace")).hexdigest()[:4]
            self._uses[label] += 1
            count = self._uses[label]
            placeholder = f"[secret:{label}]" if count == 1 else f"[secret:{label}:n{count}]"
            self._placeholders[value] = placeholder
            self._values[placeholder] = value
        return self._placeholders[value]

    def _replace(self, text: str) -> str:
        """One pass. The very same object comes back if there was nothing to hide."""
        if len(text) < MIN_SECRET:
            return text
        found = list(patterns.search(text))
        for start, end, label in found:
            value = text[start:end]
            if self._learnt_from_text >= MAX_LEARNT_FROM_TEXT:
                break
            is_new = value not in self._known and "[secret:" not in value
            if is_new and len(value) >= 8 and patterns.looks_random(value):
                self._learnt_from_text += 1
                self._remember(label, value)
        for value, name in self._known.items():
            if value[:MIN_FRAGMENT] in text or value[-MIN_FRAGMENT:] in text:
                found += _occurrences(text, value, name)
        pieces, done = [], 0
        for start, end, label in _joined(found, text):
            pieces += [text[done:start], self._placeholder(label, text[start:end])]
            done = end
        return "".join(pieces) + text[done:] if pieces else text


def _entries(value: Any) -> list[tuple[Any, Any]]:
    """The first entries of a dictionary, or attributes of an object such as a client."""
    cls = type(value)
    if cls is int or cls is float or cls is list:
        return []
    if not issubclass(cls, dict):
        if kinds.kind_of(value) not in (Kind.RECORD, Kind.OBJECT):
            return []
        value = kinds.instance_dict(value)
    return (
        list(islice(dict.items(value), MAX_DICT_ENTRIES)) if issubclass(type(value), dict) else []
    )


def _may_hold_secret(name: object, value: str) -> bool:
    return (
        type(name) is str
        and len(value) <= MAX_SECRET_CHARACTERS
        and (patterns.claim_of(name) is not None or ("@" in value and "://" in value[:40]))
    )


def _is_distinctive(value: str) -> bool:
    """Whether a value can be hidden everywhere. `test` and `1234` are ordinary data too."""
    value = value.strip()
    is_plain = value.isalpha() or value.replace(".", "").isdigit()
    return len(value) >= (MIN_FRAGMENT if is_plain else MIN_SECRET)


def _positions(text: str, part: str) -> Iterator[int]:
    position = text.find(part)
    while position >= 0:
        yield position
        position = text.find(part, position + len(part))


def _occurrences(text: str, value: str, name: str) -> Iterator[Found]:
    """Where a known value stands, whole or as the piece that a cut left."""
    is_wordlike = value.isalpha() or value.isdigit() or len(value) < MIN_FRAGMENT
    for start in _positions(text, value):
        end = start + len(value)
        around = text[max(0, start - 1) : start] + text[end : end + 1]
        inside_word = re.search("[A-Za-z0-9]", around) and text[max(0, start - 2) : start] != "\\n"
        if not (is_wordlike and len(value) < 16 and inside_word):
            yield Found(start, end, name)
    if len(value) <= MIN_FRAGMENT:
        return
    done = 0
    for start in _positions(text, value[:MIN_FRAGMENT]):
        if start >= done:
            piece = _shared_start(value, text[start : start + len(value)])
            done = start + len(piece)
            if _is_fragment(piece, value, text.startswith(_CUT_AFTER, done), done == len(text)):
                yield Found(start, done, f"start-of-{name}")
    done = 0
    for position in _positions(text, value[-MIN_FRAGMENT:]):
        end = position + MIN_FRAGMENT
        piece = _shared_start(value[::-1], text[max(done, end - len(value)) : end][::-1])[::-1]
        start, done = end - len(piece), end
        if _is_fragment(piece, value, text.endswith(_CUT_BEFORE, 0, start), start == 0):
            yield Found(start, end, f"end-of-{name}")


def _shared_start(one: str, other: str) -> str:
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differences, len(other))]


def _is_fragment(piece: str, value: str, at_cut: bool, at_edge: bool) -> bool:
    if piece == value:
        return False
    is_telling = len(piece) >= 8 and patterns.looks_random(piece)
    return at_cut or is_telling or (at_edge and not piece.replace("_", "").isalpha())


def _joined(found: list[Found], text: str) -> list[Found]:
    """Overlapping spans as one, in order, without those that touch a placeholder."""
    if found and "[secret:" in text:
        taken = bytearray(len(text))
        for match in _PLACEHOLDER.finditer(text):
            taken[match.start() : match.end()] = b"\1" * len(match[0])
        found = [span for span in found if taken.find(1, span.start, span.end) < 0]
    joined: list[Found] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined
