"""The type that a user asks an answer to have."""

import sys
import typing
from contextlib import suppress
from typing import Any

from ...errors import UsageError
from ..describe import kinds
from ..describe.previews import clip, preview
from . import conversion, live_results

_FRAME_SCHEMA = {
    "type": "array",
    "items": {"type": "object", "additionalProperties": True},
    "description": "A table: one object for each row, with the column names as its keys.",
}


class ResultType:
    """`schema` gives the parameters of `set_result`, and `validate` checks its `value`."""

    def __init__(self, annotation: Any, any_class: bool = False) -> None:
        """With `any_class`, it may be one that only code can make, for `validate_object`."""
        self.name = clip(
            annotation.__name__ if isinstance(annotation, type) else str(annotation), 100
        )
        self.has_json_form = True
        is_type = isinstance(annotation, type) or typing.get_origin(annotation) is not None
        if not is_type and kinds.library(type(annotation)) not in ("typing", "typing_extensions"):
            raise UsageError(
                f"{preview(annotation, 60)} is a value, not a type. Give a type such as "
                "list[int], Literal['a', 'b'] or a pydantic model, without quotes."
            )
        try:
            self._adapter = conversion.adapter_for(conversion.substituted(annotation, _with_frames))
            schema = conversion.object_schema({"value": self._adapter})
        except Exception as error:  # pydantic has no one exception for a type that it cannot use.
            if any_class:
                with suppress(Exception):
                    self._adapter = live_results.adapter_with_any_class(annotation)
                    self.has_json_form = False
                    self.schema: dict[str, Any] = {"type": "object", "description": self.name}
                    return
            raise UsageError(
                f"A result cannot be of type {clip(str(annotation), 100)}: "
                f"{conversion.first_sentence(error)}. Use built-in types, a dataclass, a pydantic "
                "model or pandas.DataFrame."
            ) from None
        self.schema = {**schema, "required": ["value"]}

    def validate_object(self, value: Any, variable: str) -> Any:
        return live_results.checked_object(self._adapter, value, variable, self.schema)

    def validate(self, value: Any) -> Any:
        if not self.has_json_form:
            raise UsageError(f"A {self.name} must be made with code, and given as a variable.")
        try:
            return conversion.checked(self._adapter, value, "value")
        except UsageError as error:
            if isinstance(value, dict) and list(value) == ["value"]:  # Wrapped once too often.
                return self.validate(value["value"])
            raise UsageError(f"{error} Call set_result again with a corrected value.") from None


def _with_frames(annotation: Any) -> Any:
    if annotation is getattr(sys.modules.get("pandas"), "DataFrame", kinds.MISSING):
        return conversion.converted(_frame, _FRAME_SCHEMA)
    return annotation


def _frame(value: Any) -> Any:
    frame = sys.modules["pandas"].DataFrame
    match value:
        case _ if isinstance(value, frame):
            return value
        case list() if all(isinstance(row, dict) for row in value):
            return frame(value)
        case {"columns": list(columns), "data": list(rows), **rest} if rest.keys() <= {"index"}:
            return frame(rows, columns=columns, index=rest.get("index"))
        case dict() if value and all(isinstance(column, list) for column in value.values()):
            return frame(value)
    raise ValueError('a table is a list of rows, such as [{"city": "Oslo", "sales": 3}]')
