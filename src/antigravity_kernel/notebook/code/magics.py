"""A cell's magics as plain Python."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from ...system.python_text import parsed


def without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager  # a plain script never gets here

    return str(TransformerManager().transform_cell(source))


def statements_run_by(source: str) -> list[ast.stmt]:
    """A cell's statements, those inside `%time` and the like too. A broken cell runs none."""
    with suppress(SyntaxError, ValueError, RuntimeError, MemoryError):
        statements = parsed(source)
        if statements is None:
            statements = parsed(without_magics(source))
        return [each for node in statements or () for each in _unwrapped(node)]
    return []


def _unwrapped(node: ast.stmt) -> Iterator[ast.stmt]:
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant("time" | "capture"), *_, ast.Constant(str(code))],
            )
        ):
            yield from statements_run_by(code)
        case _:
            yield node
