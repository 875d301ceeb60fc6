"""Which column holds the values that a prompt names or counts. A small model would guess."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from ...system.words import singulars
from ..secret_names import claim_of_column
from . import kinds
from .tables import Family, Table, table_of

_MAX_PROMPT_CHARS = 1000
_MAX_CELLS = 500_000  # looked at for one prompt, in all tables together
_MAX_ROWS = 20_000
_MAX_PHRASE_WORDS = 4
_MAX_NOTES = 4
_FEW_VALUES = 60  # Among more, such as towns, some are spelt like everyday words.
_WORD = re.compile(r"\w+")
_COUNTED = re.compile(r"(?:how many|number of) (?:different |distinct )?(?!days|times)(\w+)")
_EVERYDAY = frozenset({"all", "and", "any", "for", "none", "not", "one", "other", "the", "yes"})


def notes_on_named_cells(prompt: str, variables: Mapping[str, Any]) -> list[str]:
    if len(prompt) > _MAX_PROMPT_CHARS:
        return []
    words = _WORD.findall(prompt)
    counted = [stem for each in _COUNTED.findall(prompt.casefold()) for stem in singulars(each)]
    notes: dict[str, str] = {}
    for name, table, position in _text_columns(variables):
        column = f"{name}[{table.label(position)!r}]"
        sample = table.cells(table.sample(table.column(position), _MAX_ROWS), 0, _MAX_ROWS)
        cells = dict.fromkeys(cell for cell in sample if type(cell) is str and len(cell) <= 40)
        for cell in _named_in(words, cells, table):
            notes.setdefault(cell, f"{cell!r} is a value of {column}.")
        if table.name(position).casefold() in counted and 0 < len(cells) <= len(sample) // 2:
            notes[column] = f"Values repeat in {column}."
    return list(islice(notes.values(), _MAX_NOTES))


def _text_columns(variables: Mapping[str, Any]) -> Iterator[tuple[str, Table, int]]:
    room = _MAX_CELLS
    for name, value in variables.items():
        if kinds.kind_of(value) not in kinds.TABLES:
            continue
        try:
            table = table_of(value)
            families = [table.family(table.column(n)) for n in range(min(table.width, 200))]
        except Exception:  # A half-built object can fail anywhere in its library.
            continue
        for position, family in enumerate(families if table.is_frame else ()):
            is_text = family in (Family.TEXT, Family.CODED, Family.OBJECTS)
            if is_text and not claim_of_column(table.name(position)):
                room -= min(table.rows, _MAX_ROWS)
                if room < 0:
                    return
                yield name, table, position


def _named_in(words: list[str], cells: Collection[str], table: Table) -> Iterator[str]:
    is_category = len(cells) <= _FEW_VALUES
    by_words = {" ".join(_WORD.findall(cell.casefold())): cell for cell in cells}
    headings = set(re.findall(r"[^\W_]+", " ".join(table.names()).casefold()))
    for start in range(len(words)):
        for length in range(min(_MAX_PHRASE_WORDS, len(words) - start), 0, -1):
            phrase = " ".join(words[start : start + length])
            is_name = length > 1 or phrase.isupper() or (start > 0 and phrase[0].isupper())
            folded = phrase.casefold()
            is_word_of_category = is_category and length == 1
            for stem in _starts(folded, is_name) if is_word_of_category else singulars(folded):
                cell = by_words.get(stem)
                if cell is None or stem in headings or stem in _EVERYDAY or stem.isdigit():
                    continue
                if len(stem) < 3 and not (cell == phrase and phrase.isupper() and start > 0):
                    continue
                if is_name or is_category or (cell == phrase and phrase.islower()):
                    yield cell
                    break


def _starts(word: str, is_name: bool) -> list[str]:
    """A category may be the start of a word, as 'Sun' is of "Sundays"."""
    shortest = 3 if is_name else 4
    return [*singulars(word), *(word[:end] for end in range(len(word) - 1, shortest - 1, -1))]
