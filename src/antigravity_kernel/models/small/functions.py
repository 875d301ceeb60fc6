"""Tools as Python functions: their signatures, and the calls of them that a block makes."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from ..wire import Json
from .blocks import parse

_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
    "object": "dict",
}
_NOT_LITERAL = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)


def python_name(tool: str) -> str:
    return tool.replace("-", "_").replace(".", "_").replace(":", "_")


def signature(declaration: Json) -> str:
    schema = declaration.get("parametersJsonSchema", {})
    parameters = []
    for name, each in schema.get("properties", {}).items():
        parameter = name
        if "enum" in each:
            parameter += f": Literal{each['enum']}"
        elif kind := _TYPES.get(str(each.get("type"))):
            parameter += f": {kind}"
        if name not in schema.get("required", ()):
            parameter += f" = {each.get('default')!r}"
        parameters.append(parameter)
    line = f"{python_name(declaration['name'])}({', '.join(parameters)})"
    purpose = " ".join(declaration.get("description", "").split())
    return f"{line}  # {purpose}" if purpose else line


def written(call: Json) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in call.get("args", {}).items())
    return f"{python_name(call['name'])}({arguments})"


def calls_in(code: str, declarations: Mapping[str, Json]) -> list[Json] | None:
    """The block's calls of tools, to be made as real calls. None if one needs code to run first."""
    by_name = {python_name(name): each for name, each in declarations.items()}
    tree = parse(code)
    if tree is None:  # IPython may run it all the same
        return [] if by_name.keys().isdisjoint(re.findall(r"\w+", code)) else None
    known: dict[str, object] = {}
    calls: list[Json] = []
    for statement in tree.body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        mentions = [n for n in names if n.id in by_name and isinstance(n.ctx, ast.Load)]
        made = [n for n in ast.walk(statement) if isinstance(n, ast.Call) and n.func in mentions]
        # Under an `if` or in a loop, nobody can tell how often a call would be made.
        is_plain = isinstance(statement, ast.Assign | ast.Expr) and not any(
            isinstance(node, ast.comprehension | ast.Lambda | ast.IfExp | ast.BoolOp)
            for node in ast.walk(statement)
        )
        if mentions and (len(made) < len(mentions) or not is_plain):
            return None
        try:
            calls += [_call(node, by_name[ast.unparse(node.func)], known) for node in made]
        except _NOT_LITERAL:
            return None
        for node in names:
            if isinstance(node.ctx, ast.Store):
                known.pop(node.id, None)
        match statement:
            case ast.Assign([ast.Name(name)], value):
                if not isinstance(value, ast.Lambda):  # as in `price = price("tea")`
                    by_name.pop(name, None)
                with suppress(*_NOT_LITERAL):
                    known[name] = _literal(value, known)
    return calls


def _call(node: ast.Call, declaration: Json, known: Mapping[str, object]) -> Json:
    names = list(declaration.get("parametersJsonSchema", {}).get("properties", {}))
    if len(node.args) > len(names) or any(each.arg is None for each in node.keywords):
        raise ValueError("The arguments do not fit the parameters.")
    given = dict(zip(names, node.args, strict=False))
    given |= {str(each.arg): each.value for each in node.keywords}
    arguments = {name: _literal(value, known) for name, value in given.items()}
    return {"name": declaration["name"], "args": arguments}


def _literal(node: ast.expr, known: Mapping[str, object]) -> object:
    if isinstance(node, ast.Name) and node.id in known:
        return known[node.id]
    return as_json(ast.literal_eval(node))


def as_json(value: object) -> object:
    """A Python literal as JSON would carry it. Raises for what JSON has no form of."""
    return json.loads(json.dumps(value, allow_nan=False))
