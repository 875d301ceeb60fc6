"""What one call did to one variable, and taking back those of a whole turn."""

import weakref
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ...values.describe.kinds import MISSING
from .sizes import sizes
from .snapshots import Allowance, Copy, Reader, Snapshot

_READ_ITEMS = 5_000_000
_READ_BYTES = 2 * 10**9
_LISTED = 40


class Outcome(Enum):
    RESTORED = "Put back as they were: {}."
    REMOVED = "Removed: {}."
    UNVERIFIED = (
        "Taken back as far as can be seen: {}. Not all of the contents could be copied, so a "
        "change in place may remain."
    )
    IN_PART = "Taken back only in part, as the contents still differ from before the turn: {}."
    NO_COPY = "Cannot take back the change in place, as there is no copy: {}."
    UNSEEN = "Used by its code, and not checked for changes in place (too large, or opaque): {}."
    DROPPED = "Cannot take back, as the earlier value was over undo's memory limit: {}."
    CHANGED = "Left alone, as changed or deleted since: {}."
    SHARED = "Left alone, as they share contents with a variable that has changed since: {}."
    MAYBE_CHANGED = "Left alone, as cells have run since and may have changed them: {}."


@dataclass
class Before:
    """How a variable stood before a call."""

    value: object  # MISSING if it did not exist. None, to hold nothing, if it is still bound.
    is_rebound: bool
    snapshot: Snapshot
    altered: list[tuple[Copy, bytes | None]]  # each with its digest after the call

    @property
    def held(self) -> list[object]:
        copies = self.snapshot.copies
        return [self.value, *(copy.state for copy in copies)]


def digest_reader(namespace: dict[str, Any]) -> Reader:
    return Reader(namespace, Allowance(_READ_ITEMS, _READ_BYTES))


class Change:
    """It never keeps the variable's new value alive, and lets go of the old when that dies."""

    def __init__(self, name: str, before: Before, reader: Reader, cells_run: int) -> None:
        value = reader.namespace.get(name, MISSING)
        self.name, self.cells_run = name, cells_run
        self.before: Before | None = before
        self.why_not = Outcome.CHANGED  # once `before` is gone
        self.altered_memory = {copy.memory for copy, _ in before.altered}
        self.large, self.rest = sizes(before.held, reader.namespace)
        self.identity, self._digest = id(value), reader.digest(value)
        me = weakref.ref(self)

        def on_death(_: object) -> None:
            if change := me():
                change.give_up()

        with suppress(TypeError):  # lists and the like are noticed at the end of the cell
            self._watcher = weakref.ref(value, on_death)

    def give_up(self, why: Outcome = Outcome.CHANGED) -> None:
        if self.before:
            self.before, self.why_not = None, why

    def is_as_left(self, value: object, reader: Reader) -> bool:
        return id(value) == self.identity and reader.digest(value) == self._digest is not None

    def obstacle(self, reader: Reader, cells_run: int) -> Outcome | None:
        """Why taking it back now could destroy later work."""
        value = reader.namespace.get(self.name, MISSING)
        if not (before := self.before):
            return self.why_not
        if id(value) != self.identity:
            return Outcome.CHANGED
        # An altered object may have left the variable, and be in use under another name.
        pairs = [(d, d and reader.own_digest(copy.target())) for copy, d in before.altered]
        pairs.append((self._digest, self._digest and reader.digest(value)))
        if any(then != now for then, now in pairs):
            return Outcome.CHANGED
        if cells_run != self.cells_run and any(then is None for then, _ in pairs):
            return Outcome.MAYBE_CHANGED
        return None


class TurnChanges:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.calls: list[dict[str, Change]] = []
        self.unseen: dict[str, Outcome] = {}  # variables of which there was no whole copy
        self._namespace = namespace

    def newest_first(self) -> list[Change]:
        return [change for call in reversed(self.calls) for change in call.values()]

    def take_back(self, cells_run: int) -> str:
        left: dict[str, Outcome] = {}
        taken: dict[str, Before] = {}
        still_altered: set[int] = set()
        earliest: dict[int, Snapshot] = {}  # for each altered object, the first that has a copy
        for call in reversed(self.calls):
            ready = self._judge(call, left, cells_run)
            copies = {copy for before in ready.values() for copy, _ in before.altered}
            for copy in copies:
                copy.restore()
            restored = {copy.memory for copy in copies if copy.matches()}
            for change in call.values():
                still_altered |= change.altered_memory - restored
            self._rebind(ready)
            taken |= ready
            for before in ready.values():
                earliest |= {id(copy.target()): before.snapshot for copy, _ in before.altered}
        outcomes = self.unseen | {
            name: self._outcome(name, before, still_altered, earliest)
            for name, before in taken.items()
        }
        outcomes |= {name: Outcome.IN_PART if name in taken else why for name, why in left.items()}
        self.calls, self.unseen = [], {}
        return _report(outcomes)

    def _judge(
        self, call: dict[str, Change], left: dict[str, Outcome], cells_run: int
    ) -> dict[str, Before]:
        """Those that can be taken back. The others are added to `left`.

        All are judged before any is touched, since variables may share objects.
        """
        reader, built_on = digest_reader(self._namespace), set()
        for name, change in call.items():
            if obstacle := left.get(name) or change.obstacle(reader, cells_run):
                left[name] = obstacle
                is_bound = id(self._namespace.get(name)) == change.identity
                if is_bound and change.before and not change.before.is_rebound:
                    built_on |= change.altered_memory
        for name, change in call.items():
            if change.altered_memory & built_on:
                left.setdefault(name, Outcome.SHARED)
        return {name: c.before for name, c in call.items() if c.before and name not in left}

    def _rebind(self, ready: dict[str, Before]) -> None:
        for name, before in ready.items():
            if before.value is MISSING:
                self._namespace.pop(name, None)
            elif before.is_rebound:
                self._namespace[name] = before.value

    def _outcome(
        self, name: str, before: Before, still_altered: set[int], earliest: dict[int, Snapshot]
    ) -> Outcome:
        """Found by looking at how things now stand, and not from what was tried."""
        if before.value is MISSING:
            return Outcome.REMOVED
        snapshot = before.snapshot
        # An object may rightly differ from this copy, if an earlier call had changed it already.
        witnesses = {earliest.get(id(copy.target()), snapshot) for copy in snapshot.altered()}
        copies = [copy for each in (snapshot, *witnesses) for copy in each.copies]
        if any(each.altered() for each in witnesses) or any(
            c.memory in still_altered for c in copies
        ):
            return Outcome.IN_PART
        if self.unseen.get(name) is Outcome.NO_COPY:
            return Outcome.NO_COPY
        is_whole = all(each.is_whole for each in (snapshot, *witnesses)) and name not in self.unseen
        return Outcome.RESTORED if is_whole else Outcome.UNVERIFIED


def _report(outcomes: dict[str, Outcome]) -> str:
    groups = defaultdict(list)
    for name, outcome in sorted(outcomes.items()):
        groups[outcome].append(name)
    lines = []
    for outcome in Outcome:
        if names := groups[outcome]:
            more = f" and {len(names) - _LISTED:,} more" if names[_LISTED:] else ""
            lines.append(outcome.value.format(", ".join(names[:_LISTED]) + more))
    return "\n".join(lines)
