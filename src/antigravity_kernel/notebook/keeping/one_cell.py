"""`%agent code` where the page takes one new cell and no other change, so the prompts stay.

Code that would do harm if it ran twice stands in a section that names its prompt. Straight after
that prompt has run, as under Run All, the section is passed over.
"""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from ...core.performed import Effect
from ...display import show_note
from ...models.tape import digest
from ...system.python_text import Positions, parsed
from ..cell_log import Cell, CellLog
from ..code.magics import without_magics
from ..code.statement_effects import StatementEffects
from ..page.kept_code import KeptCell, KeptCode

_SECTION = re.compile(
    r"^# In place of the prompt “.*” \((\w{8})\)\..*\n(?s:.*?)^# End of that prompt's code\.$\n*",
    re.MULTILINE,
)
_SILENT = ("print", "display", "show", "savefig", "run_cell_magic", "run_line_magic", "system")


def as_one_cell(turns: Sequence[tuple[str, KeptCode]], namespace: Mapping[str, Any]) -> str:
    """Each turn is given as its prompt and its code."""
    sources = [_joined(code.cells) for _, code in turns]
    if len(turns) == 1 and _is_repeatable(sources[0], namespace):
        return sources[0]
    sections = (
        f"# In place of the prompt “{opening_of(prompt)}” ({_key(prompt)}). Delete that prompt.\n"
        f"{source}\n# End of that prompt's code."
        for (prompt, _), source in zip(turns, sources, strict=True)
    )
    return "\n\n".join(sections)


def without_sections(source: str, prompts: Collection[str]) -> str:
    """Without the code of these prompts."""
    if not _SECTION.search(source):
        return source
    keys = set(map(_key, prompts))
    return _SECTION.sub(lambda found: "" if found[1] in keys else found[0], source)


def has_section(source: str, prompt: str) -> bool:
    return _key(prompt) in _SECTION.findall(source)


def opening_of(prompt: str) -> str:
    words = " ".join(prompt[:200].split())
    return words if len(words) <= 50 else words[:49] + "…"


def showing_its_value(source: str, function: str) -> str:
    """For code that no longer ends a cell."""
    match parsed(source):
        case [*_, ast.Expr(value)] if not source.rstrip().endswith(";"):
            called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
            if called.rpartition(".")[2] not in _SILENT:
                return Positions(source).wrapped([(value, f"{function}(", ")")])
    return source


class SectionGuard:
    """An AST transformer for IPython, which passes over a section whose prompt has just run."""

    def __init__(self, shell: Any, log: CellLog, prompts_above: Callable[[], list[str]]) -> None:
        self._shell, self._log, self._prompts_above = shell, log, prompts_above
        self._just_ran: set[str] = set()
        self._seen: Cell | None = None

    def note(self, prompt: str) -> None:
        self._just_ran.add(prompt)
        if self not in self._shell.ast_transformers:
            self._shell.ast_transformers.append(self)

    def visit(self, tree: ast.Module) -> ast.Module:
        cell = self._log.current
        if cell is None or cell is self._seen or not _SECTION.search(cell.source):
            return tree
        self._seen = cell  # a magic in the cell comes here too
        done = {prompt for prompt in self._just_ran if has_section(cell.source, prompt)}
        self._just_ran -= done
        if not (done := done and done.intersection(self._prompts_above())):
            return tree
        names = ", ".join(f"“{opening_of(prompt)}”" for prompt in sorted(done))
        show_note(
            f"The code of {names} was not run, because that prompt has just run it. "
            "Delete the prompt, and this cell takes its place."
        )
        python = self._shell.transform_cell(cell.source)
        keys = set(map(_key, done))
        spans = (found.span() for found in _SECTION.finditer(python) if found[1] in keys)
        lines = [
            range(python.count("\n", 0, a) + 1, python.count("\n", 0, b) + 1) for a, b in spans
        ]
        tree.body = [node for node in tree.body if not any(node.lineno in e for e in lines)]
        return tree


def _joined(cells: Sequence[KeptCell]) -> str:
    return "\n\n".join(_as_parts(cells))


def _as_parts(cells: Sequence[KeptCell]) -> Iterator[str]:
    """Each shows what it showed as a cell, and its figures are finished before the next begin."""

    for cell in cells:
        source = cell.source
        if source.startswith("%%") or (cell is not cells[-1] and parsed(source) is None):
            source = without_magics(source).strip()
        if cell is not cells[-1] or cell.displays:
            if cell.printed:
                source = showing_its_value(source, "display")
            if cell.displays and not source.endswith(".show()"):
                source += '\nget_ipython().events.trigger("post_execute")  # shows the figures'
        yield source


def _is_repeatable(source: str, namespace: Mapping[str, Any]) -> bool:
    statements = parsed(source.replace('get_ipython().events.trigger("post_execute")', "pass"))
    if statements is None:
        return False
    effects = StatementEffects(statements, namespace)
    return all(effects.next(node)[0] is not Effect.UNKNOWN for node in statements)


def _key(prompt: str) -> str:
    return digest(prompt)[:8]
