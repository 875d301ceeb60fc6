"""Puts the news of a notebook in words, within a profile's room."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...models.profile import Profile
from ...values.content import shorten
from ...values.describe.kinds import type_name
from ...values.describe.outlines import outline
from ...values.describe.summaries import BRIEF_CHARACTERS, brief, has_columns
from ...values.failures import without_locations
from ...values.secrets.placeholders import PLACEHOLDER
from ...values.secrets.redaction import Secrets
from .observing import ObservedCell
from .page_text import PageText

_TABLE_CHARS = 2400
_NEAREST_OUTPUT_CHARS = 3000
_MOST_WITHHELD = 20
_NOT_ABOVE = "made by a prompt that is no longer above, so do not rely on it"


@dataclass(frozen=True)
class News:
    cells: list[ObservedCell]  # nearest first
    variables: Mapping[str, Any]
    withheld: Mapping[str, Any]
    gone: list[str]
    libraries: Mapping[str, str]  # their versions


class ContextWording:
    def __init__(self, secrets: Secrets, page: PageText, profile: Profile) -> None:
        self._secrets, self._page, self._profile = secrets, page, profile

    def describe(self, news: News, mode: str) -> tuple[list[str], list[ObservedCell]]:
        """The sections of the text, and the cells that they show."""
        budget = self._profile.context_chars
        sections = [f"Deleted: {_listed(news.gone, budget // 20)}"] if news.gone else []
        withheld = list(self._withheld(news.withheld, mode))
        if self._profile.outlines and mode == "full":
            shown = _worth_an_outline(news)
            cells = [shorten(without_locations(cell.text()), budget // 4) for cell in shown]
            return [*sections, *self._outlines(news.variables), *withheld, *cells], shown
        if news.libraries:
            versions = ", ".join(f"{name} {each}" for name, each in news.libraries.items())
            sections.append(f"In use are {versions}.")
            budget -= len(sections[-1])
        room = budget // 2 if news.cells else budget * 4 // 5
        lines = self._lines(news.variables, room) if mode == "full" else []
        if rest := list(news.variables)[len(lines) :]:
            share = budget // 10 if mode == "full" else budget
            lines.append(f"{'Also' if lines else 'Names'}: {_listed(rest, share)}")
        if lines := lines + withheld:
            sections += ["Variables made or changed:", *lines]
        texts = list(_cell_texts(news.cells, budget - sum(map(len, lines))))
        shown = news.cells[: len(texts)]
        if texts:
            sections += ["Cells above, nearest first:", *texts]
        if left_out := len(news.cells) - len(shown):
            sections.append(f"[{left_out} earlier cells are left out.]")
        return sections, shown

    def _withheld(self, variables: Mapping[str, Any], mode: str) -> Iterator[str]:
        """A table keeps its columns' names, since it may be the user's own with a change."""
        for name, value in list(variables.items())[:_MOST_WITHHELD]:
            kind = type_name(value)
            if mode == "full" and has_columns(value):
                limit = self._profile.context_chars // 8
                kind = self._secrets.redact(brief(value, lambda text: False, limit), name)
            yield f"{name}: {kind}; {_NOT_ABOVE}"

    def _lines(self, variables: Mapping[str, Any], room: int) -> list[str]:
        """A short line for as many as fit. Tables then share what is left, to name every column."""
        lines: list[str] = []
        tables: list[tuple[int, str]] = []
        most = min(room * 3 // 4, _TABLE_CHARS)
        for name, value in variables.items():
            line = self._line(name, value, BRIEF_CHARACTERS)
            # Some room is kept back, or a crowd of small variables would leave a table none.
            if len(line) > room - (most // 3 if tables else 0):
                break
            room -= len(line) + 1
            if has_columns(value):
                tables.append((len(lines), name))
            lines.append(line)
        for done, (position, name) in enumerate(tables):
            share = min(room // min(len(tables) - done, 2), most)
            limit = len(lines[position]) - len(name) - 2 + share
            if limit > BRIEF_CHARACTERS:
                line = self._line(name, variables[name], limit)
                room -= len(line) - len(lines[position])
                lines[position] = line
        return lines

    def _line(self, name: str, value: Any, table_limit: int) -> str:
        if type(value) is str and PLACEHOLDER.fullmatch(value):
            return f"{name}: {brief(value)}"
        return f"{name}: {self._secrets.redact(brief(value, self._page.has, table_limit), name)}"

    def _outlines(self, variables: Mapping[str, Any]) -> Iterator[str]:
        """For a small model, with tables first."""
        room, quarter = self._profile.context_chars, self._profile.context_chars // 4
        names = sorted(variables, key=lambda name: not has_columns(variables[name]))
        for position, name in enumerate(names):
            if has_columns(value := variables[name]):
                text = outline(value, self._page.has, room // 2, self._profile.quotes_cells)
                line = f"{name}: {self._secrets.redact(text, name)}"
            else:
                line = self._line(name, value, BRIEF_CHARACTERS)
            if (room := room - len(line) - 1) < quarter:
                yield f"Also: {_listed(names[position:], quarter // 2)}"
                break
            yield line


def _cell_texts(cells: list[ObservedCell], room: int) -> Iterator[str]:
    """As many as fit. The nearest is what "this" means, so a regression's table comes whole."""
    for cell in cells:
        text = cell.text(_NEAREST_OUTPUT_CHARS) if cell is cells[0] else cell.text()
        if len(text) > room:
            text = cell.text()
        if (room := room - len(text)) < 0:
            break
        yield text


def _worth_an_outline(news: News) -> list[ObservedCell]:
    """A small model is shown no cell but one that it may be asked about."""
    nearest = next((cell for cell in news.cells if cell.output), None)
    if nearest is None:
        return []
    # Beside a new table the output is mostly its first rows, which get taken for all of it.
    beside_a_table = any(map(has_columns, news.variables.values()))
    return [nearest] if nearest.error or (nearest.printed and not beside_a_table) else []


def _listed(names: list[str], room: int) -> str:
    count = 0
    while count < len(names) and (room := room - len(names[count]) - 2) >= 0:
        count += 1
    text = ", ".join(names[:count])
    if count < len(names):
        text += f" [{len(names) - count} more are left out]"
    return text
