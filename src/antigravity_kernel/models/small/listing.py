"""The notebook's variables, as the prompts of a conversation have listed them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

_NOTEBOOK = re.compile(r"<notebook>\n(.*?)\n</notebook>", re.DOTALL)
_VARIABLE = re.compile(r"^(\w+): (.*)", re.MULTILINE)
_NAME = re.compile(r"(\w+)(?:,|$| \[)")
_QUOTED = re.compile(r"'([^']+)'")
_EXAMPLE = re.compile(r"\(e\.g\. '([^']*)'\)")
_COLUMN = re.compile(r"(?:: |, )'([^']+)' (\w+)")
_NAMED_CELL = re.compile(r"^'(.+)' is a value of (\w+)\['(.+)'\]\.$", re.MULTILINE)
_REPEATED = re.compile(r"^Values repeat in (\w+)\['(.+)'\]\.$", re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]{3,}")
_EVERYDAY = {"the", "and", "for", "per", "not", "you", "are", "was", "has", "yes", "with", "from"}


class Listing:
    def __init__(self) -> None:
        self.lines: dict[str, str] = {}  # by variable, with those told of last at the end
        self._named_cells: list[tuple[str, str, str]] = []  # by the last prompt
        self._repeated: dict[str, str] = {}

    def read(self, prompt: str) -> None:
        self._named_cells = _NAMED_CELL.findall(prompt)
        self._repeated = dict(_REPEATED.findall(prompt))
        for block in _NOTEBOOK.findall(prompt):
            for name, line in reversed(_VARIABLE.findall(block.partition("\n```")[0])):
                if name == "Deleted":
                    for each in _NAME.findall(line):
                        self.lines.pop(each, None)
                elif name in ("Also", "Names"):
                    self.lines = dict.fromkeys(_NAME.findall(line), "a variable") | self.lines
                else:
                    self.lines.pop(name, None)
                    self.lines[name] = line

    def as_block(self, room: int) -> str:
        """The lines that fit, tables first, in the form that `read` reads."""
        kept = []
        for name in dict.fromkeys([*reversed(self.tables), *reversed(self.lines)]):
            if len(line := f"{name}: {self.lines[name]}") < room:
                kept.append(line)
                room -= len(line) + 1
        return "\n".join(["<notebook>", *kept, "</notebook>"]) if kept else ""

    @property
    def tables(self) -> list[str]:
        return [name for name, line in self.lines.items() if "DataFrame" in line[:30]]

    @property
    def data(self) -> str:
        """The names under which the user's data is most likely to be found."""
        return ", ".join((self.tables or list(self.lines))[-8:])

    @property
    def examples(self) -> list[str]:
        """Those that are names. One in lower case may be an everyday word."""
        found = _EXAMPLE.findall(" ".join(self.lines.values()))
        return [each for each in dict.fromkeys(found) if len(each) > 3 and each[0].isupper()]

    def columns(self, table: str) -> dict[str, bool]:
        """Whether each holds text. A table too wide to be listed with its types has none."""
        found = _COLUMN.findall(self.lines[table])
        return {name: kind.lower().startswith(("str", "obj", "cat")) for name, kind in found}

    def named_cells(self, table: str) -> dict[str, str]:
        """The column of each value that the last prompt names."""
        return {cell: column for cell, name, column in self._named_cells if name == table}

    def repeated_column(self, table: str) -> str:
        """The column whose values the last prompt counts, if each stands in several rows."""
        return self._repeated.get(table, "")

    def is_named_in(self, text: str) -> bool:
        """Whether the text has a word of a variable's name, a column's or a category's."""
        data = {name: line for name, line in self.lines.items() if not line.startswith("function")}
        words = set(_WORD.findall(" ".join([*data, *_quoted(data)]).casefold())) - _EVERYDAY
        words |= {name for name in data if len(name) > 1}
        if self._named_cells:
            return True
        return not words.isdisjoint(re.findall(r"\w+", text) + _WORD.findall(text.casefold()))

    def closest_column(self, name: str) -> str | None:
        columns = {each.casefold(): each for each in _quoted(self.lines)}
        close = get_close_matches(name.casefold(), columns, 1)
        return columns[close[0]] if close and columns[close[0]] != name else None


def _quoted(lines: Mapping[str, str]) -> list[str]:
    return _QUOTED.findall(_EXAMPLE.sub("", " ".join(lines.values())))
