"""Tools that are only named to the model until it asks for them, so that requests stay short.

What is loaded follows from the conversation alone. It is thus the same after a restart or a replay,
and it changes, at the price of the prompt cache, only when the model needs a declaration.
"""

from collections.abc import Iterable, Iterator, Mapping

from ..errors import unknown
from ..models.wire import Json, parts_of
from ..values.content import Content
from .tools import Action, Tool, ToolAccess

LOAD_TOOLS = "load_tools"


class LoadTools(Tool):
    name = LOAD_TOOLS
    only_answers = True

    def __init__(self, purposes: Mapping[str, str], others: Iterable[str]) -> None:
        """`purposes` has a few words on each tool that waits. The `others` are always declared."""
        names = {"type": "array", "items": {"type": "string"}}
        self.schema = {"type": "object", "properties": {"names": names}, "required": ["names"]}
        lines = (f"{name}: {purpose}" for name, purpose in purposes.items())
        self.description = "\n".join(["Load any of these tools, and then call them.", *lines])
        self.waiting = frozenset(purposes)
        self._known = [*purposes, *others]

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        return Action(arguments, ", ".join(_names(arguments)))

    async def run(self, action: Action, access: ToolAccess) -> Content:
        for name in _names(action.arguments) or [""]:
            if name not in self._known:
                raise unknown("tool", name, self._known)
        return Content("Loaded.", for_user="")

    def wanted_in(self, contents: Iterable[Json]) -> Iterator[str]:
        """The tools that were asked for, or that were called unseen and gave an error."""
        for part in parts_of(contents):
            call, answer = part.get("functionCall"), part.get("functionResponse")
            if call and call["name"] == LOAD_TOOLS:
                yield from (name for name in _names(call.get("args")) if name in self.waiting)
            elif answer and answer["name"] in self.waiting and "error" in answer["response"]:
                yield answer["name"]


def _names(arguments: object) -> list[str]:
    match arguments:
        case {"names": list(names)}:
            return [str(name) for name in names]
        case {"names": str(name)}:
            return [name]
    return []
