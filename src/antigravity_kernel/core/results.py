"""The tool by which the model hands back a typed result."""

from typing import Any

from ..errors import ResultError, UsageError
from ..models.wire import Json
from ..values.content import Content
from .prompt import Expected
from .tools import Action, Tool, ToolAccess

SET_RESULT = "set_result"
MAX_REPAIRS = 3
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
            if "value" not in action.arguments:
                raise UsageError("The argument value is missing.")
            self.offer(access.secrets.restore_json(action.arguments["value"]))
        except UsageError as error:
            self.fail(str(error))
            raise
        return Content("Received.", for_user="")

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
