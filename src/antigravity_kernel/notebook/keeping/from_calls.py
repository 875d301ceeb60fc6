"""From what a turn's calls did to the cells that do it again, one for each result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from ...core.events import Item, Notice, ToolCall
from ...core.performed import Cut, Performed, RanStatement
from ...core.results import SET_RESULT
from ...core.tools import as_json
from ...core.turn import Turn
from ...errors import UsageError
from ...values.as_source import NoSource, SourceWriter
from ...values.content import shorten
from ...values.describe.names import lookup
from ...values.quotations import Words
from ...values.secrets.redaction import Secrets
from ..page.kept_code import KeptCell, KeptCode
from .dead_ends import Sequel, remains_of
from .needs import made_by
from .tool_code import code_for

_PRINTED_CHARS = 4000
_ONLY_LOOKS = (
    "ask_question delegate describe_variable find_by_name grep_search list_cells list_dir "
    "propose_cell read_cell read_notebook read_skill read_url_content search_web set_result "
    "view_file"
)


@dataclass(frozen=True)
class Work:
    """A turn, and what its calls did."""

    turn: Turn
    performed: Sequence[Performed]
    root: Path
    namespace: Mapping[str, Any] = field(default_factory=dict)
    to: str = ""  # the variable that its result is put in
    is_typed: bool = False


def kept_code(work: Work) -> KeptCode:
    cells: list[KeptCell] = []
    gaps: list[str] = []
    sequel, unread = Sequel(work.namespace), list[str]()
    end = count = sum(len(call.displays) for call in work.performed)
    for call in reversed(work.performed):
        displays = tuple(range(end - len(call.displays), end))
        end -= len(displays)
        source = code_for(call, work.root) if call.python is None else call.python
        if source is None:
            subject = shorten(call.event.summary, 100)
            gaps.append(f"No cell repeats the call of {call.event.name} ({subject}).")
        elif call.cut:
            while unread:  # parsed only now, since most turns have no failure
                sequel.add(unread.pop(0))
            remains = remains_of(call.cut, sequel, _is_quoted(call, work))
            source = remains.source
            cells.append(KeptCell(source, "", displays if remains.has_its_displays else ()))
            gaps.append(remains.gap)
        else:
            cells.append(KeptCell(source.strip("\n").rstrip(), _printed(call), displays))
        unread += filter(None, [source])
    cells.reverse()
    gaps.reverse()
    if work.to and work.turn.status == "done":
        try:
            cells.append(KeptCell(_assignment(work)))
        except NoSource as reason:
            gaps.append(f"No cell makes `{work.to}`, because {reason}.")
    gaps = list(dict.fromkeys(filter(None, gaps)))
    notices = (item for item in work.turn.items if isinstance(item, Notice) and item.figures)
    caveat = " ".join(notice.text for notice in notices)
    return KeptCode(tuple(_one_for_each_result(cells)), tuple(gaps), count, caveat)


def left_by_a_record(work: Work) -> KeptCode:
    """Its cells are in the notebook, and Run All repeats none of its calls. Its result stays."""
    result = kept_code(replace(work, performed=(), namespace=_for_literals(work)))
    code = kept_code(replace(work, to=""))
    made = {n for n in made_by(code, work.namespace) if not _is_module(work.namespace.get(n))}
    if not (names := ", ".join(f"`{n}`" for n in sorted(made) if not n.startswith("_"))):
        return result
    gap = f"Besides its work on cells, it ran code that made or changed {shorten(names, 300)}."
    return replace(result, gaps=(*result.gaps, gap))


def _for_literals(work: Work) -> dict[str, Any]:
    """Without the variable that holds the result, which no code above may make."""
    return {name: value for name, value in work.namespace.items() if value is not work.turn.value}


def _is_module(value: object) -> bool:
    return issubclass(type(value), ModuleType)


def without_secrets(code: KeptCode, work: Work, secrets: Secrets) -> KeptCode:
    """A placeholder that the model wrote has had its value put in, and gets its place back."""
    written = [work.turn.answer, *(as_json(dict(call.event.arguments)) for call in work.performed)]
    restored = {v: p for p, v in secrets.placeholders("\n".join(written)).items() if v}

    def veiled(source: str) -> str:
        for value, placeholder in restored.items():
            source = source.replace(repr(value)[1:-1], placeholder).replace(value, placeholder)
        return secrets.redact(source)

    cells = (replace(cell, source=veiled(cell.source)) for cell in code.cells)
    return replace(code, cells=tuple(cells), gaps=tuple(map(secrets.redact, code.gaps)))


def as_performed(items: Sequence[Item]) -> Iterator[Performed]:
    """For a turn of format 1, which has only its calls. Where code failed in them is not known."""
    for call in items:
        if isinstance(call, ToolCall) and call.state in ("done", "failed", "stopped"):
            performed = Performed(call, call.name in _ONLY_LOOKS.split(), call.state)
            if call.name == "run_python" and call.state != "stopped":
                has_run = call.state == "done" or "Traceback:\n" in call.result
                performed.python = call.detail if has_run else ""
                if has_run and call.state == "failed":
                    performed.cut = Cut((), RanStatement(call.detail.strip()))
            if not call.result.endswith("It did not run."):
                yield performed
            yield from as_performed(call.steps)


def _printed(call: Performed) -> str:
    event = call.event
    if event.state == "denied" or event.change:  # a hook withheld it, or it is only our word
        return ""
    text = event.result if event.for_user is None else event.for_user
    for shown in call.displays:
        text = text.replace(shown, "", 1)
    return shorten(text.strip("\n"), _PRINTED_CHARS)


def _is_quoted(call: Performed, work: Work) -> bool:
    answer = Words([work.turn.answer], [])
    others = "\n".join(each.event.result for each in work.performed if not each.cut)
    printed = call.event.result.partition("Traceback:\n")[0]
    return bool(answer.quoted_numbers(printed) - answer.quoted_numbers(others))


def _assignment(work: Work) -> str:
    turn, writer = work.turn, SourceWriter(work.namespace)
    if not work.is_typed:
        return writer.assignment(work.to, turn.answer.strip())
    given = [call.arguments for call in turn.tool_calls if call.name == SET_RESULT]
    variable = str(given[-1].get("variable") or "" if given else "").strip().removeprefix("@")
    with suppress(UsageError):
        if variable and lookup(work.namespace, variable) is turn.value:
            return "" if variable == work.to else f"{work.to} = {variable}"
    return writer.assignment(work.to, turn.value)


def _one_for_each_result(cells: Sequence[KeptCell]) -> Iterator[KeptCell]:
    """Code that showed nothing goes with the code after it."""
    waiting = ""
    for cell in (each for each in cells if each.source):
        # IPython takes a cell's indentation, prompts and cell magic from its first line.
        stands_alone = cell.source.startswith(("%%", " ", "\t", ">>>", "In [", "from __future__"))
        if waiting and stands_alone:
            yield KeptCell(waiting)
        elif waiting:
            cell = replace(cell, source=f"{waiting}\n\n{cell.source}")
        waiting = ""
        if stands_alone or cell.printed or cell.displays:
            yield cell
        else:
            waiting = cell.source
    if waiting:
        yield KeptCell(waiting)
