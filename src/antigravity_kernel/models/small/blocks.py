"""The Python in a small model's reply: finding it, and mending its commonest slips."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator

from ...system.python_text import parsed
from ...values.figures.support import unsupported
from .brackets import with_brackets_mended
from .listing import Listing

_FENCE = re.compile(r"```[ \t]*(\w*)[ \t]*\n(.*?)(?:^[ \t]*```|```[ \t]*$|\Z)", re.DOTALL | re.M)
_PYTHON = ("python", "py", "python3", "ipython")
_CLASS_FOR_TABLE = re.compile(r"\b(?:pandas|pd)\.DataFrame(?=\[|\.(?!from_)\w+\(['\")\[])")
_USUAL_IMPORTS = {
    "pd": "import pandas as pd",
    "np": "import numpy as np",
    "plt": "import matplotlib.pyplot as plt",
    "stats": "from scipy import stats",
    "math": "import math",
    "statistics": "import statistics",
}


def find_block(text: str, variables: Collection[str] = ()) -> str | None:
    """The first block of Python. Its closing fence may be missing, as a stop sequence takes it."""
    for fence in _FENCE.finditer(text):
        language, code = fence[1].lower(), textwrap.dedent(fence[2]).strip()
        if code and (language in _PYTHON or (not language and _calls_something(code))):
            return code
    unfenced = text.strip().partition("\n\n")[0]
    uses_data = any(name in variables for name in re.findall(r"(\w+)(?:\[|\.\w)", unfenced))
    return unfenced if ("print(" in unfenced or uses_data) and parse(unfenced) else None


def parse(code: str) -> ast.Module | None:
    statements = parsed(code)
    return None if statements is None else ast.Module(statements, [])


def mend(code: str, listing: Listing, said: str) -> str:
    """The code without data that it made up, and with its imports, brackets and table's name right.

    `said` is all that the user and the tools have said. The user approves the mended code.
    """
    tree = parse(code)
    if tree is None:
        return code
    variables = listing.lines
    lines = re.split(r"\r\n|\r|\n", code)
    for statement in reversed(list(_invented(tree, variables, said))):
        span = range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)
        others = (each for each in tree.body if each is not statement)
        if not any(each.lineno in span or each.end_lineno in span for each in others):
            del lines[span.start - 1 : span.stop - 1]
    rest = "\n".join(lines).strip()
    tree = parse(rest)
    if tree is None or not tree.body:
        return code
    rest = with_brackets_mended(tree) or rest
    if len(listing.tables) == 1 and "df" in _undefined(tree, variables):
        rest = re.sub(r"(?<![\w.'\"])df(?=[.\[)])", listing.tables[0], rest)
    if len(listing.tables) == 1:
        rest = _CLASS_FOR_TABLE.sub(listing.tables[0], rest)
    missing = _undefined(parse(rest) or tree, variables)
    return "\n".join([*(line for name, line in _USUAL_IMPORTS.items() if name in missing), rest])


def is_made_up(code: str, listing: Listing, said: str) -> bool:
    """Whether the code uses none of the notebook's variables, and has figures of its own."""
    tree = parse(code)
    nodes = list(ast.walk(tree)) if tree else []
    if not nodes or any(isinstance(node, ast.Name) and node.id in listing.lines for node in nodes):
        return False
    if any(isinstance(node, ast.Attribute) and node.attr.startswith("read") for node in nodes):
        return False
    return bool(unsupported(code, [said], exact=True))


def _invented(tree: ast.Module, variables: Collection[str], said: str) -> Iterator[ast.stmt]:
    """Statements that would replace a variable by a file nobody named, or by a made-up table."""
    literals: set[str] = set()
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Dict() | ast.List() | ast.Constant()):
                literals.add(name)
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(attr=method)) as call):
                names = {n.id for n in ast.walk(call) if isinstance(n, ast.Name)}
                if name not in variables or not names <= {"pd", "pl", "np", *literals}:
                    continue
                if method == "DataFrame" or method.startswith("read_"):
                    sources = [call, *(_value_of(each, tree) for each in names & literals)]
                    if not _dictated(sources, said):
                        yield statement


def _value_of(name: str, tree: ast.Module) -> ast.AST:
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(bound)], value) if bound == name:
                return value
    return ast.Constant(None)


def _dictated(sources: list[ast.AST], said: str) -> bool:
    """Whether the user gave the file's name, or each of the table's values."""
    match sources[0]:
        case ast.Call(ast.Attribute(attr=method), [ast.Constant(str(path)), *_]):
            return method.startswith("read_") and path.rpartition("/")[2] in said
    nodes = (node for source in sources for node in ast.walk(source))
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return bool(values) and all(str(value) in said for value in values)


def _undefined(tree: ast.Module, variables: Collection[str]) -> set[str]:
    used, bound = set(), set(variables)
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Load()):
                used.add(name)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name)
    return used - bound


def _calls_something(code: str) -> bool:
    tree = parse(code)
    return tree is not None and any(isinstance(node, ast.Call) for node in ast.walk(tree))
