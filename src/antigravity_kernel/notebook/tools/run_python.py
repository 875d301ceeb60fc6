"""`run_python`: the agent's code, in the user's namespace."""

import ast
import inspect
import linecache
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ...core.tools import Action, Tool, ToolAccess, ToolFailure, parameters
from ...jupyter.output_text import steady
from ...models.tape import digest
from ...models.wire import Json
from ...values.content import Content
from ...values.failures import explain
from ..table_capture import TableCapture, hear_prints
from .bindings import Bindings, targets

_NUMPY_NUMBER = re.compile(r"\bnp\.(?:float|u?int)\d+\(([^()]*)\)")


class RunPython(Tool):
    name = "run_python"
    description = (
        "Run Python in the notebook's kernel, with its variables. You get what it prints, the "
        "value of its last expression and its plots, and so does the user."
    )
    asks = True

    def __init__(self, shell: Any) -> None:
        self.schema = parameters("code", code=("string", "The code, as for a notebook cell."))
        self._shell = shell
        self._bindings: Bindings | None = None

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        code = arguments["code"]
        try:
            bound, changed = targets(ast.parse(self._as_python(code)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            bound, changed = set(), set()  # running it reports the error
        # Importing a module again is not worth a warning.
        namespace = dict(self._shell.user_ns)
        existing = {
            n for n in bound | changed if n in namespace and type(namespace[n]) is not ModuleType
        }
        lists = {"Overwrites": bound & existing, "Changes in place": (changed - bound) & existing}
        return Action(
            arguments,
            subject=code,
            detail=code,
            language="python",
            asks=True,
            title="Run this code?",
            notes=tuple(
                f"{verb}: {', '.join(sorted(names))}" for verb, names in lists.items() if names
            ),
            always="all of run_python",
            editable="code",
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        undo, profile = access.undo, access.equipment.profile
        if self._bindings is None or self._bindings.turn is not undo:
            if self._bindings:
                self._bindings.forget()
            self._bindings = Bindings(self._shell.user_ns, undo)
            access.undo.add_irreversible("what its code changed in place or outside the kernel")
            undo.add(self._bindings.undo)
        bindings, capture = self._bindings, TableCapture(self._shell, access.equipment.result_limit)
        code = action.arguments["code"]
        failures: list[BaseException] = []

        @contextmanager
        def watched() -> Iterator[None]:
            with bindings.noting(), capture:
                try:
                    yield
                except (Exception, SystemExit) as error:
                    failures.append(error)
                finally:
                    self._shell.events.trigger("post_execute")  # draws the open figures

        async def awaiting(body: Any, last: Any) -> None:
            with watched():
                await _awaited(eval(body, *scope))
                self._show(await _awaited(eval(last, *scope)))

        def work() -> Any:
            with watched():
                body, last = self._compile(code, profile.shows_last_assignment)
                if (body.co_flags | last.co_flags) & inspect.CO_COROUTINE:
                    return awaiting(body, last)
                eval(body, *scope)
                self._show(eval(last, *scope))
            return None

        scope = (self._shell.user_global_ns, self._shell.user_ns)
        access.if_stopped(lambda: Content(capture.text, capture.images))
        await access.on_host(work)
        text = "\n".join(filter(None, [capture.text, *(steady(explain(f)) for f in failures)]))
        if text and profile.code_result and not failures:
            text = profile.code_result.format(_NUMPY_NUMBER.sub(r"\1", text.strip()))
        content = Content(text or "It ran, with no output.", capture.images)
        if failures:
            raise ToolFailure(content, failures[0])
        return content

    def _as_python(self, code: str) -> str:
        return str(self._shell.input_transformer_manager.transform_cell(code))

    def _compile(self, code: str, shows_assignment: bool) -> tuple[Any, Any]:
        """The statements, and the expression whose value is shown."""
        source = self._as_python(code)
        name = f"<run_python {digest(source)[:8]}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        tree = ast.parse(source, name)
        hear_prints(tree)
        last: ast.expr = ast.Constant(None)
        if tree.body and isinstance(tree.body[-1], ast.Expr) and not code.rstrip().endswith(";"):
            last = tree.body[-1].value
            tree.body.pop()
        elif shows_assignment:  # a small model assigns its answer, and expects to be told the value
            match tree.body[-1:]:
                case [ast.Assign(targets=[ast.Name(id=assigned)])]:
                    last = ast.Name(assigned, ast.Load())
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        value = ast.fix_missing_locations(ast.Expression(last))
        return compile(tree, name, "exec", flags), compile(value, name, "eval", flags)

    def _show(self, value: object) -> None:
        """Through `display`, which leaves `Out` and the execution count alone."""
        from IPython.display import display

        if value is not None:
            display(value)


async def _awaited(value: Any) -> Any:
    return await value if inspect.iscoroutine(value) else value
