"""The user's functions as tools."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..core.performed import Cut, RanStatement
from ..core.tools import Action, Context, Tool, ToolAccess
from ..errors import UsageError
from ..models.wire import Json
from ..values.as_source import NoSource, SourceWriter, built_in_ancestor
from ..values.content import Content

_WORD = re.compile(r"\w+")
_VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class FunctionTool(Tool):
    kind = "function"
    restores_data = True

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        schema: Json | None = None,
        confirm: bool = False,
    ) -> None:
        from ..values.schemas.signatures import Signature

        self.function = function
        self.options: dict[str, Any] = {
            "name": name,
            "description": description,
            "schema": schema,
            "confirm": confirm,
        }
        self._signature = Signature(function, schema=schema, injected=(Context,))
        self.name = name or self._signature.name
        if not _VALID_NAME.fullmatch(self.name):
            problem = f"{name!r} is not a name that models accept" if name else "It has no name"
            raise UsageError(
                f"{problem}. Pass name=, with up to 64 letters, digits, dashes and underscores."
            )
        self.description = description or self._signature.description
        self.schema = self._signature.schema
        self.asks, self.read_only = confirm, not confirm

    def check(self, arguments: Json, schema: Json) -> Json:
        return arguments  # validators are the user's code, so they run with the call

    async def run(self, action: Action, access: ToolAccess) -> Content:
        from ..values.results import to_content

        limit = access.equipment.result_limit
        # An argument may name a variable.
        names = [word for word in _WORD.findall(str(action.arguments)) if word in access.namespace]

        performed = access.performed
        performed.python, performed.read_only = "", False

        @contextmanager
        def watched() -> Iterator[None]:
            with access.undo.watching(names, [self.function]):
                try:
                    yield
                except BaseException as error:
                    if performed.python:
                        unfinished = RanStatement(performed.python)
                        performed.cut = Cut((), unfinished, built_in_ancestor(error))
                    raise

        async def finish(pending: Any) -> Content:
            if performed.python:
                *imports, call = performed.python.split("\n")
                performed.python = "\n".join([*imports, f"await {call}"])
            with watched():
                return to_content(await pending, limit)

        def work() -> Any:
            supplied: dict[type, object] = {Context: access.context}
            arguments = access.secrets.restore_json(action.arguments)
            with watched():
                call = self._signature.bind(arguments, access.namespace, supplied)
                performed.python = None
                with suppress(NoSource, RecursionError):
                    performed.python = SourceWriter(access.namespace, names).call(call)
                value = call()
            return finish(value) if inspect.isawaitable(value) else to_content(value, limit)

        if self.asks:
            access.undo.add_irreversible(f"the call of {self.name}")
        content: Content = await access.on_host(work)
        return content
