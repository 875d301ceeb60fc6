"""A cell's statements, in a form that comments, formatting and splitting the cell do not change."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from ...models.tape import digest
from ...system.python_text import parsed

_INSTALL = re.compile(r"\b(?:pip3?|conda|mamba|uv)\b.{0,20}\b(?:install|add)\b")
_MAGIC_LINE = re.compile(r"^([ \t]*)((?:\w+ *= *)?[%!].*)$", re.MULTILINE)
_SETUP_MAGIC = re.compile(r"_magic\(.%(agent|(re)?load_ext|matplotlib|autoreload|%?time(?=.\)$))")
_DEFINITION = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_SIMPLE = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr
# What these calls give is new in every run, whatever the data.
_UNREPEATABLE = re.compile(
    r"\b(?:time|time_ns|perf_counter|monotonic|process_time|now|utcnow|today|timer|default_timer"
    r"|uuid[14]|getpid|getcwd|cwd|mkdtemp|mkstemp|TemporaryDirectory)\("
)


@dataclass(frozen=True)
class Statement:
    text: str
    digest: str
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    is_setup: bool = False  # an import, an install, `%%time` or a line of ours, which holds no data
    unrepeatable: frozenset[str] = frozenset()  # the names that it binds to the clock or the like
    is_unrepeatable: bool = False  # it does nothing but that, or print it
    is_expression: bool = False

    @property
    def prints(self) -> bool:
        return not self.reads.isdisjoint(("print", "display"))

    @property
    def shows_only_if_last(self) -> bool:
        """As `df.head()` does."""
        return self.is_expression and not self.prints


def short_digest(*values: object) -> str:
    """A turn keeps many of these, and each is only ever compared with a few others."""
    return digest(*values)[:10]


@lru_cache(maxsize=8192)
def statements_of(source: str, kind: str = "code") -> tuple[Statement, ...]:
    """Of Markdown, and of code that does not parse, each paragraph counts as one."""
    if kind == "code":
        for python in (
            source,
            _MAGIC_LINE.sub(lambda m: f"{m[1]}_magic({m[2].strip()!r})", source),
        ):
            if (statements := parsed(python)) is not None:
                with suppress(ValueError, RecursionError, MemoryError):  # too much to write out
                    return tuple(map(_statement, statements))
    paragraphs = (" ".join(each.split()) for each in re.split(r"\n\s*\n", source))
    return tuple(Statement(text, short_digest(text)) for text in paragraphs if text)


def _statement(node: ast.stmt) -> Statement:
    text = ast.unparse(node)
    reads = (e.id for e in ast.walk(node) if isinstance(e, ast.Name) and type(e.ctx) is ast.Load)
    is_magic = text.startswith("_magic(")
    is_setup = isinstance(node, ast.Import | ast.ImportFrom) or bool(
        is_magic and (_INSTALL.search(text) or _SETUP_MAGIC.match(text))
    )
    unrepeatable = []
    if _UNREPEATABLE.search(text) and not isinstance(node, _DEFINITION):
        simple = (each for each in ast.walk(node) if isinstance(each, _SIMPLE))
        unrepeatable = [each for each in simple if _UNREPEATABLE.search(ast.unparse(each))]
    return Statement(
        text,
        short_digest(text),
        _binds(node),
        frozenset(reads),
        is_setup,
        frozenset().union(*map(_binds, unrepeatable)),
        node in unrepeatable,
        isinstance(node, ast.Expr) and not is_magic,
    )


def _binds(node: ast.AST) -> frozenset[str]:
    if isinstance(node, _DEFINITION):
        return frozenset({node.name})
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return frozenset(each.id for each in names if not isinstance(each.ctx, ast.Load))
