"""The names that a piece of code binds."""

import ast


def names_bound(node: ast.AST) -> frozenset[str]:
    """The variables that a statement may bind or delete. A `*` stands for any."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return frozenset({node.name})
        case ast.alias():
            return frozenset({node.asname or node.name.partition(".")[0]})
        case ast.Name() if not isinstance(node.ctx, ast.Load):
            return frozenset({node.id})
        case ast.comprehension():
            return frozenset().union(*map(names_bound, node.ifs))
    return frozenset().union(*map(names_bound, ast.iter_child_nodes(node)))


def surely_bound(node: ast.stmt) -> frozenset[str]:
    match node:
        case ast.Assign(targets):
            return frozenset().union(*map(names_bound, targets))
        case ast.Import() | ast.ImportFrom() | ast.FunctionDef() | ast.ClassDef():
            return names_bound(node)
    return frozenset()


def last_name(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""
