"""The tool by which the model hands back a typed result."""

from collections.abc import Callable, Sequence
from typing import Any

from ..errors import ResultError, UsageError
from ..models.wire import Json
from ..values.content import Content
from .events import Item, ToolCall
from .prompt import Expected, ExpectedObject
from .tools import Action, Tool, ToolAccess
from .turn_spec import TurnSpec

SET_RESULT = "set_result"
MAX_REPAIRS = 3
_RUN_PYTHON = "run_python"
REMINDER = "Give your answer by calling set_result."


class SetResult(Tool):
    name = SET_RESULT
    description = "Give the final answer, which the user's code receives. This ends your turn."
    only_answers = True

    def __init__(self, expected: Expected) -> None:
        self.schema = expected.schema
        self.settled = False
        self.value: Any = None
        self._expected = expected
        self._problems: list[str] = []

    def check(self, arguments: Json, schema: Json) -> Json:
        return arguments

    async def run(self, action: Action, access: ToolAccess) -> Content:
        try:
            await self._take(action.arguments, access)
        except UsageError as error:
            self.fail(str(error))
            raise
        return Content("Received.", for_user="")

    async def _take(self, arguments: Json, access: ToolAccess) -> None:
        if "value" not in arguments:
            raise UsageError("The argument value is missing.")
        self.offer(access.secrets.restore_json(arguments["value"]))

    def offer(self, value: object) -> None:
        self.value = self._expected.validate(value)
        self.settled = True

    def fail(self, problem: str) -> None:
        self._problems.append(problem)
        if len(self._problems) > MAX_REPAIRS:
            raise ResultError(
                f"The model gave no valid result in {len(self._problems)} tries. The last problem: "
                f"{problem} Reword the prompt or loosen the type."
            )


class SetResultOrVariable(SetResult):
    """The variable is read when the call is made, so a replay hands over what it holds by then."""

    def __init__(self, expected: ExpectedObject, so_far: Callable[[], Sequence[Item]]) -> None:
        super().__init__(expected)
        self._type, self._so_far = expected, so_far
        if expected.has_json_form:
            told = "In place of value: the variable that holds the result. Never retype one."
            properties = {**self.schema["properties"], "variable": _variable(told)}
            self.schema = {**self.schema, "properties": properties, "required": []}
        else:
            told = f"The variable that holds the result, a {expected.name}."
            properties = {"variable": _variable(told)}
            self.schema = {"type": "object", "properties": properties, "required": ["variable"]}

    async def _take(self, arguments: Json, access: ToolAccess) -> None:
        from ..values.describe.names import lookup

        if not (name := arguments.get("variable")):
            return await super()._take(arguments, access)
        calls = (item for item in reversed(self._so_far()) if isinstance(item, ToolCall))
        last_code = next((call for call in calls if call.name == _RUN_PYTHON), None)
        if last_code and last_code.state != "done":
            raise UsageError(
                f"Your last code did not succeed, so {name} may be left over or half made.",
                "run code that makes it first",
            )

        def checked() -> Any:
            return self._type.validate_object(lookup(access.namespace, str(name)), str(name))

        self.value, self.settled = await access.on_host(checked), True


def result_tool(spec: TurnSpec, so_far: Callable[[], Sequence[Item]]) -> SetResult | None:
    """Only a conversation takes a variable: questions that run at once would share its name."""
    expected, equipment = spec.prompt.result, spec.equipment
    if isinstance(expected, ExpectedObject):
        calls_python = _RUN_PYTHON in equipment.tools and not equipment.profile.fenced_code
        if calls_python and spec.history is not None:
            return SetResultOrVariable(expected, so_far)
        if not expected.has_json_form:
            cause = equipment.profile.name or f"a turn without {_RUN_PYTHON}"
            raise UsageError(
                f"A result of type {expected.name} must be handed over from code, which {cause} "
                "does not do.",
                "leave out the type, and ask for the result in a variable",
            )
    return SetResult(expected) if expected else None


def _variable(description: str) -> Json:
    return {"type": "string", "description": description}
