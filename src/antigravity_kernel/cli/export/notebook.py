"""A whole notebook with each turn as ordinary cells. It asks no model and runs no code."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...jupyter.output_channel import WIDGET_VIEW
from ...models.tape import digest
from ...models.wire import Json
from ...notebook.cell_kinds import PROMPT_MAGIC
from ...notebook.code.magics import statements_run_by
from ...notebook.code.names import names_bound
from ...notebook.keeping.one_cell import without_sections
from ...notebook.keeping.prose import as_quotation
from ...notebook.keeping.turn_cells import (
    as_note,
    cells_for,
    code_cell,
    code_of,
    is_cell_of,
    is_ours,
    markdown_cell,
    prompt_in,
)
from ...notebook.page.marks import Mark, TurnMark, undone
from ...routing.decision import is_prompt, without_python_line
from ...system.python_text import parsed, statement_texts
from .script import has_line_magics

_PYTHON_3 = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
_OUR_LINE = re.compile(
    r"^([ \t]*)%(?:agent\b|(?:re|un)?load_ext[ \t]+antigravity(?:_kernel)?\b).*\n?", re.MULTILINE
)
# The rest choose the model, the policy and the like.
_ABOUT_TURNS = re.compile(r"\s*%agent\s+(?:code|export|fix|history|reset|sessions|undo)\b")
_COUNTS_CELLS = re.compile(r"\bOut\[\d|^_$|(?:^|= )_[.\[]|= _$", re.MULTILINE)
_IMPORTS_US = re.compile(r"^\s*(?:from|import)\s+antigravity_kernel\b", re.MULTILINE)
_ASKS_A_MODEL = re.compile(r"\bagent\.(?:ask|chat|every|map|stream|trigger|watch)(?:_async)?\(")


@dataclass(frozen=True)
class SourceCell:
    saved: Json  # as the file has it, but with its source as one text
    marks: tuple[Mark, ...]

    @property
    def source(self) -> str:
        return str(self.saved["source"])

    @property
    def turns(self) -> list[TurnMark]:
        return [mark for mark in self.marks if isinstance(mark, TurnMark)]


@dataclass
class Export:
    notebook: Json
    turns: int = 0
    gaps: list[tuple[int, str]] = field(default_factory=list)  # each with its cell's number


def exported(notebook: Json, cells: Sequence[SourceCell], root: Path) -> Export:
    result = Export(notebook)
    exporter = _Exporter(cells, root, _is_for_our_kernel(notebook, cells), result)
    groups = [exporter.cells_of(number, cell) for number, cell in enumerate(cells, 1)]
    if any(_ASKS_A_MODEL.search(each["source"]) for each in _code(groups)):
        _load_the_magics(groups)
    else:
        groups = [list(_without_our_lines(group)) for group in groups]
    has_ids = notebook.get("nbformat_minor", 0) >= 5
    new = [each for n, group in enumerate(groups) for each in _identified(group, n, has_ids)]
    metadata = dict(notebook.get("metadata", {}))
    if exporter.has_prose or "kernelspec" not in metadata:
        metadata["kernelspec"] = _PYTHON_3
    if not any(WIDGET_VIEW in output.get("data", ()) for output in _outputs(new)):
        metadata.pop("widgets", None)  # the state of our own, which nbconvert saves
    result.notebook = notebook | {"cells": new, "metadata": metadata}
    return result


class _Exporter:
    def __init__(
        self, cells: Sequence[SourceCell], root: Path, has_prose: bool, result: Export
    ) -> None:
        self.has_prose = has_prose
        self._root, self._result = root, result
        self._undone = undone(mark for cell in cells for mark in cell.marks)
        self._defined: set[str] = set()
        self._prompts: list[str] = []
        self._number = 0

    def cells_of(self, number: int, cell: SourceCell) -> list[Json]:
        self._number = number
        if cell.saved["cell_type"] != "code":
            return [cell.saved]
        cells = self._of_prompt(cell) if self._is_prompt(cell) else self._of_code(cell)
        for each in _code([cells]):
            self._defined.update(*map(names_bound, statements_run_by(each["source"])))
        return cells

    def _is_prompt(self, cell: SourceCell) -> bool:
        if PROMPT_MAGIC.match(cell.source) or _is_answered_prose(cell):
            return True
        return self.has_prose and is_prompt(cell.source, self._defined.__contains__)

    def _of_prompt(self, cell: SourceCell) -> list[Json]:
        prompt = prompt_in(cell.source)
        if prompt in ("/help", "/clear"):
            return []
        if not cell.turns:
            gap = "This prompt has no saved answer, so what its code would do is missing."
            if any(map(is_ours, cell.saved.get("outputs", ()))):
                gap += " Run it again and save the notebook."
            self._note(gap)
            return [markdown_cell(f"{as_quotation(prompt or cell.source)}\n\n{as_note(gap)}")]
        mark = cell.turns[-1]
        if not is_cell_of(cell.source, mark):
            self._note("This prompt was edited after it ran. The export has the one that ran.")
        return self._of_turn(mark, cell.saved)

    def _of_turn(self, mark: TurnMark, cell: Json) -> list[Json]:
        code = code_of(mark, cell["source"], self._root)
        if id(mark) in self._undone:
            if code.cells:
                self._note(
                    "This turn was undone, so it is left out. Cells that ran before the undo, and "
                    "files or random numbers, may have depended on it."
                )
            return []
        if any(_ASKS_A_MODEL.search(each.source) for each in code.cells):
            self._note("This turn's code calls the agent, so it still needs a model when it runs.")
        if mark.interrupted:
            self._note("The replay of this turn did not finish. Only what ran is exported.")
        for gap in code.gaps:
            self._note(gap)
        self._result.turns += 1
        self._prompts.append(mark.entry.turn.prompt)
        return cells_for(mark, code, cell)

    def _of_code(self, cell: SourceCell) -> list[Json]:
        source = without_sections(cell.source, self._prompts)
        if source != cell.source and not source.strip():
            return []
        if self.has_prose:
            source = without_python_line(source)
        if cell.turns and (cells := self._around_chats(cell)) is not None:
            return cells
        if cell.turns and not _OUR_LINE.sub("", source).strip():  # as after `%agent fix`
            return [each for mark in cell.turns for each in self._of_turn(mark, cell.saved)]
        if _COUNTS_CELLS.search(source):
            self._note("This cell reads an earlier output, and the cells above it have changed.")
        if cell.turns or _ASKS_A_MODEL.search(source):
            self._note("This cell calls the agent itself, so it still needs a model when it runs.")
            return [cell.saved | {"source": source}]
        if _IMPORTS_US.search(source):
            self._note("This cell imports antigravity_kernel, so it still needs the package.")
        outputs = [each for each in cell.saved.get("outputs", ()) if not is_ours(each)]
        return [cell.saved | {"source": source, "outputs": outputs}]

    def _around_chats(self, cell: SourceCell) -> list[Json] | None:
        """Only where each turn is a statement of its own, whose value nothing uses."""
        statements = parsed(cell.source) or []
        chats = [place for place, node in enumerate(statements) if _is_chat(node)]
        if len(chats) != len(cell.turns) or len(chats) != len(_ASKS_A_MODEL.findall(cell.source)):
            return None
        texts, cells, start = statement_texts(cell.source, statements), [], 0
        for place, mark in zip([*chats, len(texts)], [*cell.turns, None], strict=True):
            if source := "\n".join(texts[start:place]):
                cells += self._of_code(SourceCell(code_cell(source, []), ()))
            if mark:
                # The outputs of several statements cannot be told apart.
                cells += self._of_turn(mark, cell.saved if len(texts) == 1 else code_cell("", []))
            start = place + 1
        return cells

    def _note(self, gap: str) -> None:
        self._result.gaps.append((self._number, gap))


def _is_for_our_kernel(notebook: Json, cells: Sequence[SourceCell]) -> bool:
    """It can be installed under any name, and a notebook can be saved under another kernel."""
    if "antigravity" in str(notebook.get("metadata", {}).get("kernelspec")).lower():
        return True
    return any(map(_is_answered_prose, cells))


def _is_answered_prose(cell: SourceCell) -> bool:
    is_answered = any(is_cell_of(cell.source, mark) for mark in cell.turns)
    return is_answered and not PROMPT_MAGIC.match(cell.source)


def _is_chat(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(function) as call) | ast.Expr(ast.Await(ast.Call(function) as call)):
            is_ours = ast.unparse(function) in ("agent.chat", "agent.chat_async")
            return is_ours and sum(isinstance(e, ast.Call) for e in ast.walk(call)) == 1
    return False


def _without_our_lines(
    cells: Sequence[Json], only: re.Pattern[str] | None = None
) -> Iterator[Json]:
    def replacement(line: re.Match[str]) -> str:
        if only and not only.match(line[0]):
            return line[0]
        return f"{line[1]}pass\n" if line[1] else ""

    for cell in cells:
        source = cell["source"]
        if cell["cell_type"] == "code" and _OUR_LINE.search(source) and has_line_magics(source):
            source = _OUR_LINE.sub(replacement, source)
        if source == cell["source"]:
            yield cell
        elif source.strip():
            yield cell | {"source": source.strip("\n")}


def _load_the_magics(groups: list[list[Json]]) -> None:
    """Cells that still call the agent must get the model and the rules that the notebook chose."""
    groups[:] = [list(_without_our_lines(group, _ABOUT_TURNS)) for group in groups]
    first = next((each for each in _code(groups) if _OUR_LINE.search(each["source"])), None)
    if first and "load_ext" not in first["source"]:
        group = next(each for each in groups if any(cell is first for cell in each))
        group.insert(0, code_cell("%load_ext antigravity", []))


def _identified(cells: Sequence[Json], place: int, has_ids: bool) -> Iterator[Json]:
    """The ids are the same in each export, so that two can be compared."""
    for number, cell in enumerate(cells):
        if has_ids and "id" not in cell:
            cell = cell | {"id": digest(place, number, cell["source"])[:12]}
        yield cell


def _code(groups: Sequence[Sequence[Json]]) -> Iterator[Json]:
    return (cell for group in groups for cell in group if cell["cell_type"] == "code")


def _outputs(cells: Sequence[Json]) -> Iterator[Json]:
    return (output for cell in cells for output in cell.get("outputs", ()))
