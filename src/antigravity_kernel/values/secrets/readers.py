"""Which names a piece of code reads, and which variables it builds from them."""

import ast
import re
from collections.abc import Iterator

from ...system.python_text import parsed

# Not a name that is assigned to, unpacked with `**`, or the key of a dictionary being written.
_READ = re.compile(r"""(?<![\w*])[^\W\d]\w*+(?!["']?\]? ?=(?!=)|["']:)""")
_HANDED_OVER = re.compile(
    r"(?i)(?:connect|connection|engine|client|login|read_sql\w{0,8})"
    r"\((?:[^()]|\([^()]{0,200}+\)){0,600}+\)"
)
_BUILDING = "str bytes int dict list tuple format join strip encode decode get getenv getpass"
_BUILDERS = frozenset(_BUILDING.split())


def names_read(code: str) -> set[str]:
    """`connect(host, secret)` hands a secret over, and what it prints is not that secret."""
    return set(_READ.findall(_HANDED_OVER.sub(" ", code)))


def built_from(code: str) -> Iterator[tuple[str, set[str]]]:
    """Each variable that is put together from others, as a pair or a URL is, with their names."""
    tree = ast.Module(parsed(re.sub(r"(?m)^[%!].*", "", code)) or [], [])
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
    for assignment in sorted(assignments, key=lambda node: node.lineno):
        parts = list(ast.walk(assignment.value))
        if all(_name(part.func) in _BUILDERS for part in parts if isinstance(part, ast.Call)):
            for target in assignment.targets:
                if isinstance(target, ast.Name):
                    yield target.id, set(map(_name, parts))


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(name))):
            return name
        case ast.Call(args=[ast.Constant(value=str(name)), *_]):
            return name
    return ""
