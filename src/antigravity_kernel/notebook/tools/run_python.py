"""`run_python`: the agent's code, in the user's namespace."""

import ast
import inspect
import linecache
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...core.tools import Action, Tool, ToolAccess, ToolFailure, parameters
from ...jupyter.frontend import front_end
from ...models.tape import digest
from ...models.wire import Json
from ...system.output_text import steady
from ...values.content import Content
from ...values.failures import AGENT_CODE, explain, let_go
from ...values.quotations import names_in
from ..code.code_effects import CodeEffects
from ..code.failed_code import cut_of, random_state
from ..table_capture import TableCapture, hear_prints
from .last_value import show_last_value


class RunPython(Tool):
    name = "run_python"
    description = (
        "Run Python in the notebook's kernel, with its variables. You get what it prints, the "
        "value of its last expression and its plots. The user is shown only the plots and what "
        "you pass to display()."
    )
    asks = True

    def __init__(self, shell: Any, on_change: Callable[[set[str]], None]) -> None:
        """`on_change` is told the variables that code is about to overwrite or change."""
        self.schema = parameters("code", code=("string", "As for a cell."))
        self._shell, self._on_change = shell, on_change

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        code = arguments["code"]
        return Action(
            arguments,
            subject=code,
            detail=code,
            language="python",
            asks=True,
            title="Run this code?",
            notes=self._effects(code).notes,
            always="all of run_python",
            editable="code",
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        undo, profile = access.undo, access.equipment.profile
        undo.add_irreversible("what its code did beyond the variables, such as writing files")
        capture = TableCapture(self._shell, access.equipment.result_limit, profile.compact_tables)
        code = action.arguments["code"]
        failures: list[BaseException] = []
        names = names_in(code)  # in strings too, which magics and `eval` run
        performed = access.performed
        performed.python, performed.displays = "", capture.displays

        @contextmanager
        def watched() -> Iterator[None]:
            has_folds = not front_end(self._shell).terminal
            capture.withholds_prints = has_folds and not profile.shows_prints
            effects = self._effects(code)
            self._on_change(effects.changed | effects.overwritten)
            with undo.watching(names, expected=effects.changed), capture:
                performed.python, random = code, random_state()
                try:
                    yield
                except BaseException as error:
                    source = self._as_python(code)
                    namespace = self._shell.user_ns
                    performed.cut = cut_of(source, _file_name(source), error, namespace, random)
                    if not isinstance(error, Exception | SystemExit):
                        raise
                    failures.append(error)
                finally:
                    self._shell.events.trigger("post_execute")  # draws the open figures

        async def awaiting(body: Any, last: Any) -> None:
            with watched():
                await _awaited(eval(body, *scope))
                show_last_value(self._shell, capture, await _awaited(eval(last, *scope)))

        def work() -> Any:
            try:
                body, last = self._compile(code, profile.shows_last_assignment)
            except Exception as error:
                return failures.append(error)
            if (body.co_flags | last.co_flags) & inspect.CO_COROUTINE:
                return awaiting(body, last)
            with watched():
                eval(body, *scope)
                show_last_value(self._shell, capture, eval(last, *scope))
            return None

        scope = (self._shell.user_global_ns, self._shell.user_ns)
        access.if_stopped(lambda: Content(capture.text, capture.images, capture.text_with_bars))
        await access.on_host(work)
        text = "\n".join(filter(None, [capture.text, *(steady(explain(f)) for f in failures)]))
        content = Content(text or "It ran, with no output.", capture.images, for_user=text)
        if failures:
            raise ToolFailure(content, let_go(failures.pop()))
        return content

    def _effects(self, code: str) -> CodeEffects:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):  # running reports it
            code = self._as_python(code)
        return CodeEffects(code, dict(self._shell.user_ns))

    def _as_python(self, code: str) -> str:
        return str(self._shell.input_transformer_manager.transform_cell(code))

    def _compile(self, code: str, shows_assignment: bool) -> tuple[Any, Any]:
        """The statements, and the expression whose value is shown."""
        source = self._as_python(code)
        name = _file_name(source)
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        tree = ast.parse(source, name)
        self._call_bare_exits(tree)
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

    def _call_bare_exits(self, tree: ast.AST) -> None:
        """In IPython, `exit` needs no brackets."""
        for node in ast.walk(tree):
            match node:
                case ast.Expr(value=ast.Name(id="exit" | "quit") as name):
                    if self._shell.user_ns.get(name.id) is self._shell.exiter:
                        node.value = ast.copy_location(ast.Call(name, [], []), name)


def _file_name(source: str) -> str:
    return f"{AGENT_CODE}{digest(source)[:8]}>"


async def _awaited(value: Any) -> Any:
    return await value if inspect.iscoroutine(value) else value
