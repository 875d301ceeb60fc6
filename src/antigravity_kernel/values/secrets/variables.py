"""The secrets that variables hold: as text, inside containers and objects, and in tables."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..describe import kinds
from ..describe.kinds import Kind
from ..describe.tables import Table, table_of
from ..secret_names import (
    Claim,
    claim_of,
    claim_of_column,
    claim_of_items,
    is_login_name,
    is_secret_cell,
)

MAX_SECRET_CHARACTERS = 20_000
MAX_ENTRIES = 200  # of one container
MAX_VISITS = 400  # in one variable
MAX_DEPTH = 4
MAX_PLAIN_ITEMS = 12  # A longer list is data, unless its name says otherwise.
MAX_SETTINGS = 50  # A larger dictionary is data, and only its own texts are looked at.
MAX_ROWS = 100_000
_COMPARED_ROWS = 1_000
_NO_TEXT = frozenset({int, float, bool, type(None)})


class Held(NamedTuple):
    """A text or a table, with the nearest name above it and what that name claims."""

    name: str
    claim: Claim | None
    value: Any


def contents(name: str, value: Any) -> list[Held]:
    """The texts and tables in a variable, the nearest first. It runs no unknown code."""
    if type(value) in _NO_TEXT:
        return []
    found, level, visits = [], [Held(name, claim_of(name), value)], MAX_VISITS
    for depth in range(MAX_DEPTH + 1):
        below: list[Held] = []
        for held in level:
            if type(held.value) is str:
                if len(held.value) <= MAX_SECRET_CHARACTERS:
                    found.append(held)
            elif (kind := kinds.kind_of(held.value)) in kinds.TABLES:
                found.append(held)
            elif depth < MAX_DEPTH and len(below) < visits:
                below += _inside(held, kind, depth)
        if not below:
            break
        level, visits = below, visits - len(below)
    return found


def _inside(held: Held, kind: Kind, depth: int) -> Iterator[Held]:
    value = held.value
    claim = claim_of_items(held.name)
    if type(value) in (list, tuple, set, frozenset):
        if claim is Claim.SOME_KEY:
            claim = None
        if type(value) in (list, tuple) and len(value) == 2 and is_login_name(held.name):
            yield Held(held.name, None, value[0])
            yield Held(held.name, Claim.PASSWORD, value[1])
        elif claim or len(value) <= MAX_PLAIN_ITEMS:
            items = list(islice(value, MAX_ENTRIES))
            yield from (
                Held(held.name, claim, each) for each in items if type(each) not in _NO_TEXT
            )
        return
    # A client keeps its key near the top, and below that is a library's machinery.
    is_open = kind is Kind.OBJECT and (depth == 0 or kinds.is_users_class(type(value)))
    if kind is Kind.RECORD or is_open:
        value, claim = kinds.instance_dict(value), None
    if issubclass(type(value), dict):
        # `passwords = {"ada": ...}` holds nothing else, but `secrets` may hold a host too.
        is_plural = held.name.lower().endswith(("passwords", "keys"))
        shared = claim if is_plural and claim is not Claim.SOME_KEY else None
        is_data = dict.__len__(value) > MAX_SETTINGS
        for key, item in list(islice(dict.items(value), MAX_ENTRIES)):
            if type(item) in _NO_TEXT or (is_data and type(item) is not str):
                continue
            own = claim_of(key) if type(key) is str else None
            if own is Claim.SOME_KEY:
                own = None
            if shared and not own:
                yield Held(held.name, shared, item)
            else:
                yield Held(key if type(key) is str else "", own, item)


class SecretColumns:
    """Reads the secret columns of tables, each only until it has been read as it stands."""

    def __init__(self) -> None:
        self._read: set[tuple[object, ...]] = set()

    def unread(self, variable: str, value: Any) -> list[tuple[str, str, bool]]:
        """Each cell's column and text, and whether another column has the same text."""
        try:
            return list(self._unread(variable, table_of(value)))
        except Exception:  # A half-built table can fail anywhere in its library.
            return []

    def _unread(self, variable: str, table: Table) -> Iterator[tuple[str, str, bool]]:
        labels = table.labels()
        claims = {
            position: claim
            for position, label in enumerate(labels)
            if type(label) is str and (claim := claim_of_column(label))
        }
        for position, claim in claims.items():
            column = table.column(position)
            sample = _texts(table, table.sample(column, 64), 64)
            state = (variable, labels[position], table.rows, *sample)
            if state in self._read or not any(is_secret_cell(claim, cell) for cell in sample):
                continue
            self._read.add(state)
            elsewhere = set(map(str, labels))
            for other in range(min(table.width, 50)):
                if other not in claims:
                    elsewhere.update(_texts(table, table.column(other), _COMPARED_ROWS))
            for cell in dict.fromkeys(_texts(table, column, MAX_ROWS)):
                if is_secret_cell(claim, cell):
                    yield labels[position], cell, cell in elsewhere


def _texts(table: Table, column: Any, count: int) -> list[str]:
    return [cell for cell in table.cells(column, 0, count) if type(cell) is str]
