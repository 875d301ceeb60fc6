"""A small model prints the greatest value, or its row number, when it is asked whose it is."""

import ast

_ROW_LABEL = {"max": "idxmax", "min": "idxmin", "idxmax": "idxmax", "idxmin": "idxmin"}


def with_whole_row(tree: ast.Module, table: str, numeric_columns: set[str]) -> str | None:
    """`print(t[rows]['a'].max())` as code that prints that row of the pandas frame `t`."""
    match tree.body:
        case [*before, ast.Expr(ast.Call(ast.Name("print"), [ast.Call(method, [], [])], []))]:
            pass
        case _:
            return None
    match method:
        case ast.Attribute(column, name) if name in _ROW_LABEL:
            if _column_of(column, table) in numeric_columns:
                row = f"print({table}.loc[{ast.unparse(column)}.{_ROW_LABEL[name]}()])"
                return "\n".join([*map(ast.unparse, before), row])
    return None


def _column_of(node: ast.expr, table: str) -> str | None:
    """The one column that is taken from the table, of all its rows or some."""
    columns = []
    while isinstance(node, ast.Subscript | ast.Attribute):
        match node:
            case ast.Attribute(attr=name) if name != "loc":
                columns.append(name)
            case ast.Subscript(slice=ast.Constant(name) | ast.Tuple([_, ast.Constant(name)])):
                columns.append(str(name))
        node = node.value
    is_of_table = isinstance(node, ast.Name) and node.id == table
    return columns[0] if is_of_table and len(columns) == 1 else None
