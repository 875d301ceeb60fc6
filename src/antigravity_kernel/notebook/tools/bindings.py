"""The names that the agent's code binds: foreseen for the approval, and noted for undo."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...core.undo import UndoLog

_MISSING = object()
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_INNER = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Bindings:
    """The names that one turn's code bound. Only the last such turn holds on to old values."""

    def __init__(self, namespace: dict[str, Any], turn: UndoLog) -> None:
        self.turn = turn
        self._namespace = namespace
        self._names: dict[str, tuple[object, object]] = {}  # before and after

    @contextmanager
    def noting(self) -> Iterator[None]:
        before = dict(self._namespace)
        try:
            yield
        finally:
            for name in before.keys() | self._namespace.keys():
                old, new = before.get(name, _MISSING), self._namespace.get(name, _MISSING)
                if old is not new and not name.startswith("__"):
                    self._names[name] = (self._names.get(name, (old,))[0], new)

    def forget(self) -> None:
        self._names = dict.fromkeys(self._names, (None, object()))

    def undo(self) -> str:
        undone, left = [], []
        for name, (old, new) in sorted(self._names.items()):
            if self._namespace.get(name, _MISSING) is not new:
                left.append(name)
                continue
            undone.append(name)
            self._namespace.pop(name, None)
            if old is not _MISSING:
                self._namespace[name] = old
        self._names.clear()
        return (
            f"Put back as they were: {', '.join(undone)}. " * bool(undone)
            + f"Left alone, as code has run since: {', '.join(left)}." * bool(left)
        ).strip()


def targets(tree: ast.AST) -> tuple[set[str], set[str]]:
    """The global names that code would bind or delete, and those it plainly changes in place."""
    bound = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    changed: set[str] = set()
    pending = [tree]
    while pending:
        node = pending.pop()
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                bound.add(name)
            case (
                ast.Subscript(ctx=ast.Store() | ast.Del())
                | ast.Attribute(ctx=ast.Store() | ast.Del())
            ):
                changed.add(_root(node))
            case ast.Call(func=function) if any(word.arg == "inplace" for word in node.keywords):
                changed.add(_root(function))
            case ast.alias(name=name, asname=alias):
                bound.add(alias or name.partition(".")[0])
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                bound.add(name)
        if isinstance(node, _SCOPES):
            bound.add(node.name)
        elif isinstance(node, _INNER):
            bound |= {n.target.id for n in ast.walk(node) if isinstance(n, ast.NamedExpr)}
        else:
            pending += ast.iter_child_nodes(node)
    return bound, changed


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
