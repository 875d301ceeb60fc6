"""A turn as the cells that take its prompt's place. A cell is a dictionary of nbformat."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.results import SET_RESULT
from ...core.steps import ENDINGS
from ...core.turn import Turn
from ...jupyter.live_page import MARK_MIME
from ...jupyter.output_channel import MARK
from ...models.wire import Json
from ...system.python_text import Positions, parsed
from ...values.secrets.placeholders import PLACEHOLDER
from ..cell_kinds import PROMPT_MAGIC
from ..code.magics import without_magics
from ..page.kept_code import KeptCell, KeptCode
from ..page.marks import TurnMark
from .from_calls import Work, as_performed, kept_code
from .prose import as_markdown, as_quotation

_TO = re.compile(r"\s*%%agent[^\n]*?\s--to[ =]+(\w+)")
_SCHEMA = re.compile(r"\s*%%agent[^\n]*?\s--schema[ =]+(.*?)\s*(?:\s--[a-z]|$)", re.MULTILINE)
_JSON_TYPE = re.compile(r"(?:list|dict|int|str|bool|[\[\], ])+")


def code_of(mark: TurnMark, prompt_source: str, root: Path) -> KeptCode:
    """What the turn's cells hold. A secret in them is read from the environment."""
    code = mark.code or _of_format_1(mark, prompt_source, root)
    cells, gaps = [], list(code.gaps)
    for cell in code.cells:
        for placeholder in PLACEHOLDER.findall(cell.source):
            gaps.append(
                "Its code held a secret, which is not saved. Put it in the environment variable "
                f"{_variable_for(placeholder)}."
            )
        cells.append(replace(cell, source=_reading_secrets(cell.source)))
    return replace(code, cells=tuple(cells), gaps=tuple(dict.fromkeys(gaps)))


def cells_for(mark: TurnMark, code: KeptCode, prompt: Json) -> list[Json]:
    """The question, the code and the answer. The outputs and tags are the `prompt` cell's."""
    turn, outputs = mark.entry.turn, prompt.get("outputs", ())
    displays = [each for each in outputs if "data" in each and not is_ours(each)]
    cells = [markdown_cell(as_quotation(turn.prompt))] if turn.prompt.strip() else []
    # Otherwise a function of the user's displayed or cleared some, or the turn is of format 1.
    are_counted = len(displays) == code.displays
    for cell in code.cells:
        cells.append(code_cell(cell.source, list(_outputs(cell, displays if are_counted else ()))))
        cells[-1]["execution_count"] = prompt.get("execution_count")  # it has run
    if code.cells and not are_counted:
        cells[-1]["outputs"] += displays
    answer = turn.answer.strip()
    if turn.status != "done" or _ends_in_a_result(turn):
        answer = answer.removesuffix(ENDINGS[turn.status]).strip()
    ending = [as_markdown(answer)] if answer else []
    if code.caveat:
        ending.append(as_markdown(f"*{code.caveat}*"))
    if turn.status != "done":
        ending.append(f"*The turn {'failed' if turn.status == 'failed' else 'was stopped'} here.*")
    ending += map(as_note, code.gaps)
    if ending:
        cells.append(markdown_cell("\n\n".join(ending)))
    if tags := prompt.get("metadata", {}).get("tags"):
        for each in cells:
            each["metadata"]["tags"] = tags
    return cells


def prompt_in(source: str) -> str:
    """A cell's text, without the line of the magic."""
    return PROMPT_MAGIC.sub("", source, count=1).replace("\r\n", "\n").strip()


def is_cell_of(source: str, mark: TurnMark) -> bool:
    """Whether the cell is this turn's prompt, as it was when it ran."""
    magic = PROMPT_MAGIC.match(source)
    opening = magic[0].strip().removeprefix("%%agent").partition(" --")[0].strip() if magic else ""
    typed = f"{opening}\n{prompt_in(source)}".strip()
    first, *rest = PLACEHOLDER.split(mark.entry.turn.prompt.strip())
    return typed.startswith(first) and typed.endswith(rest[-1]) if rest else typed == first


def _ends_in_a_result(turn: Turn) -> bool:
    return any(call.name == SET_RESULT for call in turn.tool_calls)


def as_note(gap: str) -> str:
    return as_markdown(f"**Not kept:** {gap}")


def is_ours(output: Json) -> bool:
    return MARK in output.get("metadata", {}) or MARK_MIME in output.get("data", {})


def markdown_cell(source: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code_cell(source: str, outputs: list[Json]) -> Json:
    cell = {"cell_type": "code", "metadata": {}, "source": source}
    return cell | {"outputs": outputs, "execution_count": None}


def _outputs(cell: KeptCell, displays: Sequence[Json]) -> Iterator[Json]:
    if cell.printed:
        yield {"output_type": "stream", "name": "stdout", "text": f"{cell.printed}\n"}
    yield from (displays[place] for place in cell.displays if 0 <= place < len(displays))


def _of_format_1(mark: TurnMark, prompt_source: str, root: Path) -> KeptCode:
    turn = mark.entry.turn
    to, schema = _TO.match(prompt_source), _SCHEMA.match(prompt_source)
    work = Work(turn, list(as_performed(turn.items)), root, to=to[1] if to else "")
    if not (to and schema):
        return kept_code(work)
    given = [call.arguments.get("value") for call in turn.tool_calls if call.name == SET_RESULT]
    value = json.loads(json.dumps(given[-1])) if given else None
    code = kept_code(replace(work, turn=replace(turn, value=value), is_typed=True))
    if given and _JSON_TYPE.fullmatch(schema[1]):
        return code
    return replace(code, gaps=(*code.gaps, f"`{to[1]}` is plain data, and no {schema[1]}."))


def _reading_secrets(source: str) -> str:
    """Without the variable the cell raises, where the placeholder would give a wrong result."""
    if not PLACEHOLDER.search(source):
        return source
    if source.startswith("%%bash"):
        return PLACEHOLDER.sub(lambda found: f"${{{_variable_for(found[0])}:?}}", source)
    statements = parsed(source)
    if statements is None:  # it has a magic, and this gives that as Python
        statements = parsed(source := without_magics(source))
    wraps = []
    for node in (each for statement in statements or () for each in _strings(statement)):
        for placeholder in dict.fromkeys(PLACEHOLDER.findall(ast.unparse(node))):
            read = f".replace({placeholder!r}, os.environ[{_variable_for(placeholder)!r}])"
            wraps.append((node, "", read))
    return f"import os\n{Positions(source).wrapped(wraps)}" if wraps else source


def _strings(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.JoinedStr | ast.Constant):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def _variable_for(placeholder: str) -> str:
    name, *more = placeholder.removeprefix("[secret:").removesuffix("]").split(":")
    numbers = [each[1:] for each in more if each.startswith("n")]
    return re.sub(r"\W", "_", "_".join([name, *numbers])).upper()
