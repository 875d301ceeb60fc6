"""An exported notebook as a script for plain `python`, in the cell format that editors know."""

import ast
import re
from collections.abc import Iterator, Sequence

from ...models.wire import Json
from ...notebook.keeping.one_cell import showing_its_value
from ...routing.vocabulary import COMMANDS
from ...system.python_text import commented, parsed, string_literal

# These set up the page or the kernel, and a script has neither.
_FOR_THE_PAGE = re.compile(r"^%(?:matplotlib|config|autoreload|load_ext +autoreload)\b.*", re.M)
_TIMED = re.compile(r"\A\s*%%time[ \t]*\n")
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture)")
_FUTURE = re.compile(r"^from __future__ import [\w, ]+$\n?", re.MULTILINE)
_DRAWS = re.compile(r"matplotlib|seaborn|\.(?:plot|hist|boxplot)\b")

# Each is added to the script only if its cells use the name.
_DEFINITIONS = {
    "get_ipython": '''\
def get_ipython():
    """The shell that runs magics and top-level await, with this script's variables."""
    import sys

    from IPython import InteractiveShell

    return InteractiveShell.instance(user_module=sys.modules[__name__])


get_ipython()''',
    "display": """\
def display(*values, **options):
    for value in values:
        print(value)""",
    "_show": '''\
def _show(value):
    """A notebook shows the value that a cell ends with."""
    if value is not None:
        print(value)''',
    "_show_figures": '''\
def _show_figures():
    """A notebook shows and closes its figures after each cell."""
    import sys

    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot and pyplot.get_fignums():
        pyplot.show()
        pyplot.close("all")''',
}


def as_script(cells: Sequence[Json], heading: str) -> str:
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    draws = any(_DRAWS.search(cell["source"]) or any(_pictures(cell)) for cell in code)
    futures: list[str] = []  # a file has them at its start
    blocks, pythons = [], []
    for cell in (each for each in cells if each["source"].strip()):
        if cell["cell_type"] == "code":
            source = cell["source"]
            if _FUTURE.search(source) and _imports_from_the_future(source):
                futures += map(str.strip, _FUTURE.findall(source))
                source = _FUTURE.sub("", source)
            pythons.append(_as_python(source, draws))
            blocks.append(f"# %%\n{pythons[-1]}")
        else:
            kind = "markdown" if cell["cell_type"] == "markdown" else "raw"
            blocks.append(f"# %% [{kind}]\n{commented(cell['source'])}")
    whole = "\n".join(pythons)
    used = [text for name, text in _DEFINITIONS.items() if re.search(rf"\b{name}\(", whole)]
    # Python reads an encoding from a comment in the first two lines, so no other text stands there.
    start = [f"{heading}\n", *dict.fromkeys(futures), *(f"\n{text}\n" for text in used)]
    return "\n".join(["\n".join(start), "", "\n\n".join(blocks)]) + "\n"


def has_line_magics(source: str) -> bool:
    """Otherwise a line that looks like one is in a string, or in a file that the cell writes."""
    return parsed(source) is None and not _OTHER_LANGUAGE.match(source)


def _as_python(source: str, draws: bool) -> str:
    source = _TIMED.sub("", source).strip("\n")
    if _FOR_THE_PAGE.search(source) and has_line_magics(source):
        source = _FOR_THE_PAGE.sub(r"# \g<0>", source)
    if _compiles(source) and not _is_bare_command(source):
        python = showing_its_value(source, "_show")
    else:  # a magic, a top-level await, or an error that the cell raised in the notebook too
        python = f"get_ipython().run_cell({string_literal(source)}).raise_error()"
    statements = parsed(python) or []
    running = (each for each in statements if not isinstance(each, ast.FunctionDef))
    calls = any(isinstance(node, ast.Call) for each in running for node in ast.walk(each))
    return f"{python}\n_show_figures()" if draws and calls else python


def _is_bare_command(source: str) -> bool:
    """Such as `ls -l`, which IPython takes for a magic unless a variable has that name."""
    return "\n" not in source and "=" not in source and source.partition(" ")[0] in COMMANDS


def _imports_from_the_future(source: str) -> bool:
    imports = (node for node in parsed(source) or () if isinstance(node, ast.ImportFrom))
    return any(node.module == "__future__" for node in imports)


def _compiles(source: str) -> bool:
    statements = parsed(source)
    try:
        return statements is not None and bool(compile(ast.Module(statements, []), "", "exec"))
    except (SyntaxError, ValueError, RecursionError):
        return False


def _pictures(cell: Json) -> Iterator[str]:
    kinds = (kind for output in cell.get("outputs", ()) for kind in output.get("data", ()))
    return (kind for kind in kinds if kind.startswith("image/"))
