"""What a `map` has to ask, found before anything is paid: each distinct row with no answer."""

import copy
from array import array
from collections.abc import Iterator
from typing import Any

from ...errors import UsageError
from ...models.recordings import MAX_KEYS, Origin
from ...models.tape import Recording
from ...models.wire import Json
from ...values.rows.items import Filled, Rows, TemplateError
from . import packs
from .questioner import Questioner
from .token_counts import tokens_in

_KEY_BYTES = 16
_UNCHANGING = (type(None), bool, int, float, str)


class Plan:
    """It keeps a few bytes for each row, and no text: a row is filled again when its turn comes."""

    def __init__(self, questioner: Questioner, rows: Rows, origin: Origin, batch: int) -> None:
        self.questioner, self.origin = questioner, origin
        self.rows, self.batch, self.packer = rows, batch, packs.Packer(rows.pieces)
        self.values: list[Any] = [None] * len(rows)
        self.errors: dict[int, str] = {}
        self.wanted = 0  # the rows that are not blank
        self.reused = 0  # those of them that a recording has answered
        self.waiting = array("q")  # the first of each group of equal rows that has no answer
        self.tokens = array("q")  # about what each of those adds to a request
        self.saved: dict[int, Recording] = {}  # whose tools have to run again
        self._alone: set[int] = set()
        self._keys = bytearray(_KEY_BYTES * len(rows))
        self._first_equal = array("q", range(len(rows)))
        self._group_sizes = array("q", [0]) * len(rows)

    def make(self, since: float | None, only_looking: bool) -> None:
        """Recorded answers serve if they were given `since` then. With None, none does."""
        firsts: dict[bytes, int] = {}
        for start in range(0, len(self.rows), MAX_KEYS):
            new: dict[str, tuple[int, int]] = {}  # by key, the row and its tokens
            for number in range(start, min(start + MAX_KEYS, len(self.rows))):
                if question := self._question(number):
                    key, tokens = question
                    first = self._first_equal[number] = firsts.setdefault(key, number)
                    self._group_sizes[first] += 1
                    if first == number:
                        self._keys[number * _KEY_BYTES : (number + 1) * _KEY_BYTES] = key
                        new[key.hex()] = (number, tokens)
            self._recall(new, since, only_looking)
        unanswered = sum(self._group_sizes[number] for number in self.waiting)
        self.reused = self.wanted - len(self.errors) - unanswered

    def key(self, number: int) -> str:
        return self._keys[number * _KEY_BYTES : (number + 1) * _KEY_BYTES].hex()

    def equal_rows(self, number: int) -> int:
        return self._group_sizes[number]

    def requests(self) -> Iterator[tuple[list[int], int]]:
        """The rows of each request, and about how many tokens they make."""
        pack: list[int] = []
        size = 0
        for number, tokens in zip(self.waiting, self.tokens, strict=True):
            if self.batch == 1 or number in self._alone:
                yield [number], tokens
                continue
            if pack and (len(pack) == self.batch or (size + tokens) * 4 > packs.MAX_CHARACTERS):
                yield pack, size
                pack, size = [], 0
            pack.append(number)
            size += tokens
        if pack:
            yield pack, size

    def can_pack(self, row: Filled) -> bool:
        """A secret may be known only by the words before it, from which a pack would part it."""
        return not row.attachments and self.questioner.agent.secrets.redact(row.text) == row.text

    def spread(self) -> None:
        """Give each row the answer or the error of the first that is equal to it."""
        for number, first in enumerate(self._first_equal):
            if first != number:
                value = self.values[first]
                self.values[number] = value if type(value) in _UNCHANGING else copy.deepcopy(value)
                if first in self.errors:
                    self.errors[number] = self.errors[first]

    def _question(self, number: int) -> tuple[bytes, int] | None:
        """A row's key and tokens. One that cannot be sent whole fails by itself."""
        questioner = self.questioner
        try:
            if (row := self.rows.fill(number)) is None:
                return None
            parts: list[Json] = questioner.prompt(row.text, row.attachments).question()
        except TemplateError:
            raise
        except UsageError as error:
            self.wanted += 1
            self.errors[number] = questioner.agent.secrets.redact(str(error))
            return None
        self.wanted += 1
        redacted = questioner.agent.secrets.redact_json(parts)
        if self.batch > 1 and not row.attachments and redacted == parts:
            tokens = tokens_in([{"text": f"123: {self.packer.item(row)}\n"}])
        else:
            tokens = tokens_in(redacted)
            if self.batch > 1:
                self._alone.add(number)
        return bytes.fromhex(questioner.keys.of(redacted)), tokens

    def _recall(
        self, new: dict[str, tuple[int, int]], since: float | None, only_looking: bool
    ) -> None:
        recordings, origin = self.questioner.agent.recordings, self.origin
        found = recordings.rows(origin, list(new), since) if new and since is not None else {}
        served = []
        for key, (number, tokens) in new.items():
            if answer := self.questioner.recalled(found.get(key)):
                self.values[number] = answer.value
                served.append(answer.recording)
                continue
            if key in found and self.questioner.equipment.tools:
                self.saved[number] = found[key]
            self.waiting.append(number)
            self.tokens.append(tokens)
        if not only_looking:
            recordings.keep(origin, served, is_row=True)
