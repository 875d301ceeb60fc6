"""Watches the agent's calls for what they do to variables, and bounds what is kept for undo."""

import re
import weakref
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...core.undo import UndoLog
from ...values.describe.kinds import MISSING
from .changes import Before, Change, Outcome, TurnChanges, digest_reader
from .snapshots import Allowance, Reader, Snapshot
from .tables import writable_memory

LAST_TURN_BYTES = 10**9  # kept for the last turn that changed a variable
ALL_TURNS_BYTES = 250 * 10**6  # earlier turns are kept while everything fits in this

# What is copied before a call, for each variable that it names and for all of them together.
COPIED_ITEMS = 500_000
COPIED_BYTES = 32 * 10**6
_VARIABLES_AT_THE_LIMIT = 4
# For the variables that the code plainly changes in place.
EXPECTED_BYTES = 500 * 10**6

_IPYTHON_S_OWN = re.compile(r"_|__.*|_i+|_i?\d+|_[iod]h|_exit_code|In|Out|get_ipython")
_REACH_EVERYTHING = frozenset({"globals", "locals", "vars", "eval", "exec", "user_ns", "__main__"})


class VariableHistory:
    def __init__(self, namespace: dict[str, Any], in_code_cell: Callable[[], bool]) -> None:
        self.cells_run = 0  # of the user's code
        self._in_code_cell = in_code_cell
        self._namespace = namespace
        # Oldest first. A turn's changes go when it can no longer be undone.
        self._turns: weakref.WeakKeyDictionary[UndoLog, TurnChanges] = weakref.WeakKeyDictionary()
        self._watching = 0

    @contextmanager
    def watching(
        self,
        undo: UndoLog,
        names: Collection[str],
        functions: Sequence[object],
        expected: Collection[str],
    ) -> Iterator[None]:
        if undo not in self._turns:
            turn = self._turns[undo] = TurnChanges(self._namespace)
            undo.add(lambda: turn.take_back(self.cells_run + int(self._in_code_cell())))
        bound, cells_run = dict(self._namespace), self.cells_run
        snapshots = self._snapshots(bound, names, functions, expected)
        self._watching += 1
        try:
            yield
        finally:
            self._watching -= 1
            try:
                self._note(self._turns[undo], bound, snapshots, expected, cells_run)
            finally:  # a traceback may keep this frame
                bound.clear()
                snapshots.clear()
            self._keep_within_limits()

    def release_stale(self) -> None:
        """Let go of what can no longer be taken back, as its variable is rebound or deleted."""
        if self._watching:
            return
        once_undone: dict[str, int] = {}
        for change in self._newest_first():
            if before := change.before:
                now = once_undone.get(change.name, id(self._namespace.get(change.name, MISSING)))
                if now != change.identity:
                    change.give_up()
                elif before.is_rebound:
                    once_undone[change.name] = id(before.value)

    def release_all(self) -> None:
        if self._watching:  # the agent's own doing, which undo takes back
            return
        for change in self._newest_first():
            change.give_up()

    def _newest_first(self) -> list[Change]:
        return [each for turn in list(self._turns.values())[::-1] for each in turn.newest_first()]

    def _snapshots(
        self,
        bound: dict[str, Any],
        names: Collection[str],
        functions: Sequence[object],
        expected: Collection[str],
    ) -> dict[str, Snapshot]:
        """Of the variables that the code can reach: by name, through a function or as an alias."""
        shared = Allowance(
            COPIED_ITEMS * _VARIABLES_AT_THE_LIMIT, COPIED_BYTES * _VARIABLES_AT_THE_LIMIT
        )
        reader = Reader(self._namespace, shared)
        for_expected = EXPECTED_BYTES
        found: dict[str, Snapshot] = {}
        pending = deque([*sorted(expected), *sorted(names)])
        for function in functions:
            pending += sorted(Snapshot(function, reader).globals)
        reached: set[int] = set()
        takes_all = False
        while pending:
            name = pending.popleft()
            if name in _REACH_EVERYTHING and not takes_all:
                takes_all = True
                pending += bound
            if name in bound and name not in found and _is_variable(name):
                items = min(COPIED_ITEMS, shared.items)
                size = for_expected if name in expected else min(COPIED_BYTES, shared.bytes)
                reader.allowance = Allowance(items, size)
                found[name] = snapshot = Snapshot(bound[name], reader)
                shared.items -= items - reader.allowance.items
                if name in expected:
                    for_expected = reader.allowance.bytes
                else:
                    shared.bytes -= size - reader.allowance.bytes
                pending += sorted(snapshot.globals)
                reached |= snapshot.reached
            if reached and not pending:
                pending += [n for n, v in bound.items() if n not in found and _is_in(v, reached)]
                reached = set()
        return found

    def _note(
        self,
        turn: TurnChanges,
        bound: dict[str, Any],
        snapshots: dict[str, Snapshot],
        expected: Collection[str],
        cells_run: int,
    ) -> None:
        now, reader = dict(self._namespace), digest_reader(self._namespace)
        rebound = {name for name, value in bound.items() if now.get(name, MISSING) is not value}
        rebound |= now.keys() - bound.keys()
        copies = {copy for snapshot in snapshots.values() for copy in snapshot.copies}
        altered = {copy for copy in copies if not copy.matches()}
        call: dict[str, Change] = {}
        for name in sorted(filter(_is_variable, rebound | snapshots.keys())):
            old = bound.get(name, MISSING)
            # Too late to copy, so it is whole only if it cannot change.
            snapshot = snapshots.get(name) or Snapshot(old, Reader(now, Allowance(0, 0)))
            own = [(c, reader.own_digest(c.target())) for c in snapshot.copies if c in altered]
            if not snapshot.is_whole and not _is_new_in(turn, name):
                if name in expected and not own:
                    turn.unseen[name] = Outcome.NO_COPY
                turn.unseen.setdefault(name, Outcome.UNSEEN)
            if own or name in rebound:
                before = Before(old if name in rebound else None, name in rebound, snapshot, own)
                if not own:
                    before = _skipping_intermediate(turn, name, before, reader)
                call[name] = Change(name, before, reader, cells_run)
                if cells_run != self.cells_run:  # while the call awaited, so it may be the user's
                    call[name].give_up(Outcome.MAYBE_CHANGED)
        if call:
            turn.calls.append(call)

    def _keep_within_limits(self) -> None:
        large: dict[int, int] = {}
        total, limit = 0, LAST_TURN_BYTES
        for turn in list(self._turns.values())[::-1]:
            kept = [change for change in turn.newest_first() if change.before]
            for change in kept:
                new = {key: size for key, size in change.large.items() if key not in large}
                size = change.rest + sum(new.values())
                # A large last turn does not cost earlier turns their small values.
                if total + size > limit and (new or size > limit // 1000):
                    change.give_up(Outcome.DROPPED)
                else:
                    total += size
                    large |= new
            if kept:
                limit = ALL_TURNS_BYTES


def _is_variable(name: object) -> bool:
    return type(name) is str and not _IPYTHON_S_OWN.fullmatch(name)


def _is_in(value: object, reached: set[int]) -> bool:
    return id(value) in reached or not reached.isdisjoint(writable_memory(value))


def _is_new_in(turn: TurnChanges, name: str) -> bool:
    first = next((call[name].before for call in turn.calls if name in call), None)
    return first is not None and first.value is MISSING


def _skipping_intermediate(turn: TurnChanges, name: str, before: Before, reader: Reader) -> Before:
    """A value that one call bound and the next replaced need not be kept."""
    call = next((call for call in reversed(turn.calls) if name in call), None)
    earlier = call[name].before if call else None
    if call and earlier and not earlier.altered and call[name].is_as_left(before.value, reader):
        del call[name]
        return earlier
    return before
