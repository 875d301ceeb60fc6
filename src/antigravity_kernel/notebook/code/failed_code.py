"""How far code got before it raised: the statements that ran, and what the last may have done."""

import ast
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...core.performed import Cut, Effect, RanStatement
from ...system.python_text import parsed, statement_texts
from ...values.as_source import built_in_ancestor
from .names import names_bound
from .statement_effects import StatementEffects

_Span = tuple[tuple[int, int], tuple[int, int]]
_REPEATING = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp | ast.Lambda


def random_state() -> object:
    """How far NumPy's shared generator has got."""
    if (random := sys.modules.get("numpy.random")) is None:
        return None
    state = random.get_state(legacy=False)["state"]
    return [each if isinstance(each, int) else each.tobytes() for each in state.values()]


def cut_of(
    source: str,
    file: str,
    error: BaseException,
    namespace: Mapping[str, Any],
    random_before: object,
) -> Cut:
    """`file` is the name that the source was compiled under."""
    frames = traceback.extract_tb(error.__traceback__, limit=20)
    frame = next((each for each in frames if each.filename == file), None)
    if frame is None and isinstance(error, Exception):  # it ran, and its value could not be shown
        return Cut((RanStatement(f"{source.strip()}\npass"),))
    if frame and frame.lineno and frame.colno is not None:
        span = (frame.lineno, frame.colno), (frame.end_lineno or 0, frame.end_colno or 0)
        with suppress(RecursionError):
            cut = _cut_at(span, source, error, namespace, random_state() != random_before)
            bound = (name for each in cut.statements for name in each.binds)
            return replace(cut, identities={name: id(namespace.get(name)) for name in bound})
    return Cut((), RanStatement(source.strip()), built_in_ancestor(error))


def _cut_at(
    span: _Span, source: str, error: BaseException, namespace: Mapping[str, Any], took_random: bool
) -> Cut:
    statements, caught_by = parsed(source), built_in_ancestor(error)
    if not statements or _span(statements[-1])[1] <= span[0]:
        return Cut((), RanStatement(source.strip()), caught_by)
    texts = statement_texts(source, statements)
    place = next(n for n, each in enumerate(statements) if _span(each)[1] > span[0])
    last = statements[place]
    parts = _parts_that_ran(last, span, error)
    ran = [*statements[:place], *([last] if parts is None else parts)]
    effects = StatementEffects(ran, namespace, took_random)
    finished = [RanStatement(texts[n], *effects.next(statements[n])) for n in range(place)]
    if parts is None:
        return Cut(tuple(finished), RanStatement(texts[place], *effects.next(last)), caught_by)
    binds = effects.refitted(parts).union(*map(names_bound, parts))
    effect = effects.of(parts)
    if effect is Effect.NONE and effects.draws(last):
        effect = Effect.DRAWS
    return Cut(tuple(finished), RanStatement(texts[place], effect, binds), caught_by)


def _parts_that_ran(node: ast.stmt, failed: _Span, error: BaseException) -> list[ast.AST] | None:
    """If the statement failed in the expression that it begins with. Else any part may have."""
    match node:
        case ast.Import(names=[_]) | ast.ImportFrom(names=[_]) if isinstance(error, ImportError):
            return []
        case ast.Expr(first) | ast.Assign(value=first) | ast.If(first) if _holds(first, failed):
            return list(_evaluated(first, failed, error))
        case ast.AugAssign(target, _, first) if _holds(first, failed):
            return [*_looked_up(target), *_evaluated(first, failed, error)]
        # Where a later round fails, Python points at the whole of what is iterated.
        case ast.For(iter=first) if _holds(first, failed) and _span(first) != failed:
            return list(_evaluated(first, failed, error))
    return None


def _evaluated(node: ast.AST, failed: _Span, error: BaseException) -> Iterator[ast.AST]:
    """A call was never made if its function or one of its arguments failed."""
    children = [e for e in ast.iter_child_nodes(node) if isinstance(e, ast.expr | ast.keyword)]
    inner = next((child for child in children if _holds(child, failed)), None)
    if isinstance(node, ast.Attribute) and inner is None and isinstance(error, AttributeError):
        yield from _looked_up(node)
    elif inner is None or isinstance(node, _REPEATING | ast.JoinedStr):
        yield node
    else:
        for child in children:
            yield from _evaluated(child, failed, error) if child is inner else _looked_up(child)


def _looked_up(node: ast.AST) -> Iterator[ast.AST]:
    """What ran to give a value that was then never used."""
    match node:
        case ast.Attribute(value=inner) | ast.keyword(arg=str(), value=inner):
            yield from _looked_up(inner)
        case ast.Subscript(value=inner, slice=key):
            yield from (inner, key)
        case ast.Name():
            pass
        case _:
            yield node


def _span(node: Any) -> _Span:
    return (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)


def _holds(node: ast.AST, inner: _Span) -> bool:
    start, end = _span(node)
    return start <= inner[0] and inner[1] <= end
