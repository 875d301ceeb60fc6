"""The earlier turns without which a turn's code would not run, or would give another result."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..code.code_effects import CodeEffects
from ..code.magics import statements_run_by
from ..code.names import names_bound, surely_bound
from ..page.kept_code import KeptCode

_FILE = re.compile(r"[\w./-]+\.[A-Za-z]\w{1,7}(?=['\"])")
_WRITES = re.compile(r"\.to_|save|write|dump|^_file = ")


def needed_turns(
    code: KeptCode, above: Sequence[KeptCode | str], namespace: Mapping[str, Any]
) -> list[int]:
    """Their places in `above`, where a text is the source of one of the user's own cells."""
    wanted: set[str] = set()
    _follow(code, wanted)
    needed = []
    for place, earlier in reversed(list(enumerate(above))):
        if isinstance(earlier, str):
            for node in statements_run_by(earlier):
                wanted -= names_bound(node) - _reads(node)
        elif not wanted.isdisjoint(made_by(earlier, namespace)):
            needed.append(place)
            _follow(earlier, wanted)
    return needed[::-1]


def _follow(code: KeptCode, wanted: set[str]) -> None:
    """From what is wanted after this code to what is wanted before it."""
    for node in reversed([node for cell in code.cells for node in statements_run_by(cell.source)]):
        wanted -= surely_bound(node)
        wanted |= _reads(node)


def _reads(node: ast.stmt) -> set[str]:
    """Variables and files. The names of its own loops and parameters are neither."""
    reads, own = set(_FILE.findall(ast.unparse(node))), set[str]()
    for each in ast.walk(node):
        match each:
            case ast.Name(name, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(name)):
                reads.add(name)
            case ast.For(target) | ast.comprehension(target):
                own |= names_bound(target)
            case ast.arg(name):
                own.add(name)
            case ast.alias(name) | ast.ImportFrom(str(name)):
                reads.add(f"{name}.py")
            case ast.Constant(str(text)):
                reads.update(re.findall(r"@(\w+)", text))
    return reads - own


def made_by(code: KeptCode, namespace: Mapping[str, Any]) -> Iterator[str]:
    """The variables that it binds or changes in place, and the files that it may write."""
    for cell in code.cells:
        yield from CodeEffects(cell.source, namespace).changed
        for node in statements_run_by(cell.source):
            yield from names_bound(node)
            if _WRITES.search(text := ast.unparse(node)):
                yield from _FILE.findall(text)
