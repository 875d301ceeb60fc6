"""Hears a table in one compact form, whether code prints it, displays it or ends with it.

The page gets the library's own form, which hides columns and rounds figures.
"""

import ast
import builtins
from collections.abc import Callable
from typing import Any, Self

from ..jupyter.capture import Capture
from ..jupyter.output_channel import MARK
from ..system.output_text import steady
from ..values.describe import kinds
from ..values.media import picture_of
from ..values.results import render

# Of a table that does not fit whole, more rows would tell little more.
PARTIAL_CHARS = 3000

_PRINTER = "_antigravity_printer"


class TableCapture(Capture):
    def __init__(self, shell: Any, limit: int, compacts: bool) -> None:
        super().__init__(shell, everything=True)
        self.displays: list[str] = []  # the text of each that reached the page
        self._written = ""  # last
        self._limit, self._compacts = limit, compacts
        self._formatted: tuple[object, dict[str, Any]] = (None, {})  # a bundle and its stand-in

    def __enter__(self) -> Self:
        super().__enter__()
        self._wrap(self._shell.display_formatter, "format", self._hear_formatting)
        self._wrap(self._shell.display_pub, "publish", self._count_displays)
        outer = vars(builtins).get(_PRINTER, _unheard)
        setattr(builtins, _PRINTER, self._printer)
        self._exits.callback(setattr, builtins, _PRINTER, outer)
        return self

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self.displays[:] = map(self._handles.filled_in, self.displays)

    def add_display(self, data: Any = None, metadata: Any = None, *more: Any, **rest: Any) -> None:
        bundle, stand_in = self._formatted
        if data is bundle:
            data = stand_in
        super().add_display(data, metadata, *more, **rest)

    def write(self, text: str, source: object = "stdout") -> None:
        self._written = text
        super().write(text, source)

    def _count_displays(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def publish(data: Any = None, metadata: Any = None, *more: Any, **rest: Any) -> Any:
            if rest.get("update") or MARK in (metadata or {}):  # ours come from another thread
                return original(data, metadata, *more, **rest)
            self._written = ""
            result = original(data, metadata, *more, **rest)
            self.displays.append(steady(self._written).strip("\n"))
            return result

        return publish

    def _hear_formatting(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def format(value: object, *arguments: Any, **options: Any) -> Any:
            bundle, metadata = original(value, *arguments, **options)
            if self._compacts and _is_table(value):
                self._formatted = bundle, {"text/plain": self._compact(value)}
            elif _is_vector_figure(value, bundle) and (picture := picture_of(value)):
                self._formatted = bundle, bundle | {picture.mime_type: picture.data}
            return bundle, metadata

        return format

    def _printer(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def print(*values: object, **options: Any) -> Any:
            if options.get("file") is not None or not any(map(_is_table, values)):
                return original(*values, **options)
            with Capture(self._shell):
                result = original(*values, **options)
            texts = (self._compact(each) if _is_table(each) else str(each) for each in values)
            self.write("\n".join(texts) + "\n")
            return result

        return print if self._compacts else original

    def _compact(self, table: object) -> str:
        content, is_whole = render(table, self._limit, is_result=True)
        if not is_whole and self._limit > PARTIAL_CHARS:
            content, _ = render(table, PARTIAL_CHARS, is_result=True)
        return content.text


class _HeardPrints(ast.NodeTransformer):
    """What outlives the code, such as a function that it defines, is left as it was written."""

    def visit(self, node: ast.AST) -> Any:
        lasting = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.GeneratorExp
        if isinstance(node, lasting):
            return node
        self.generic_visit(node)
        match node:
            case ast.Call(func=ast.Name(id="print") as name):
                heard = ast.Call(ast.Name(_PRINTER, ast.Load()), [name], [])
                node.func = ast.fix_missing_locations(ast.copy_location(heard, name))
        return node


def hear_prints(tree: ast.Module) -> None:
    """By the time a stream gets a printed table it is only text, so the call itself is heard."""
    _HeardPrints().visit(tree)


def _unheard(original: Callable[..., Any]) -> Callable[..., Any]:
    return original


def _is_vector_figure(value: object, bundle: dict[str, Any]) -> bool:
    is_vector = "image/svg+xml" in bundle or "application/pdf" in bundle
    return is_vector and "image/png" not in bundle and kinds.kind_of(value) is kinds.Kind.FIGURE


def _is_table(value: object) -> bool:
    """An index or an array of values is short as it is."""
    is_frame_or_series = kinds.class_name(type(value)).endswith(("DataFrame", "Series", "Table"))
    return is_frame_or_series and kinds.kind_of(value) in kinds.TABLES
