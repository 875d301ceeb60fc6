"""A cell's statements, in a form that comments, formatting and splitting the cell do not change."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache

from ...models.tape import digest

_INSTALL = re.compile(r"\b(?:pip3?|conda|mamba|uv)\b.{0,20}\b(?:install|add)\b")
_MAGIC_LINE = re.compile(r"^([ \t]*)((?:\w+ *= *)?[%!].*)$", re.MULTILINE)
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
    is_setup: bool = False  # an import, an install or a line of ours, which holds no data

    @property
    def installs(self) -> bool:
        return self.is_setup and bool(_INSTALL.search(self.text))

    @property
    def is_unrepeatable(self) -> bool:
        return bool(_UNREPEATABLE.search(self.text))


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
            try:
                with warnings.catch_warnings(action="ignore"):
                    return tuple(map(_statement, ast.parse(python).body))
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
    paragraphs = (" ".join(each.split()) for each in re.split(r"\n\s*\n", source))
    return tuple(Statement(text, short_digest(text)) for text in paragraphs if text)


def _statement(node: ast.stmt) -> Statement:
    text = ast.unparse(node)
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        binds = frozenset({node.name})
    else:
        binds = frozenset(each.id for each in names if not isinstance(each.ctx, ast.Load))
    reads = frozenset(each.id for each in names if isinstance(each.ctx, ast.Load))
    is_setup = isinstance(node, ast.Import | ast.ImportFrom) or (
        text.startswith("_magic(")
        and bool(
            _INSTALL.search(text) or re.match(r"_magic\(.%(agent|(re)?load_ext|matplotlib)", text)
        )
    )
    return Statement(text, short_digest(text), binds, reads, is_setup)
