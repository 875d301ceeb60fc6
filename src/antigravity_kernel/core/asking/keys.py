"""The key by which a question's recorded answer is found."""

import hashlib
import json

from ...models.tape import portable, portable_json
from ...models.wire import Json
from ..agent import Agent
from ..prompt import Expected
from ..tools import Equipment

# Format 1 asked for a typed result by this tool, and its keys are still ours.
_RESULT_TOOL = {
    "name": "set_result",
    "description": "Give the final answer, which the user's code receives. This ends your turn.",
}


class QuestionKeys:
    """A key is the digest of `["", [frame, parts, settings], occurrence]` as JSON.

    It leaves out how the question is put to a service, and cannot change without a migration.
    """

    def __init__(self, agent: Agent, equipment: Equipment, result: Expected | None) -> None:
        settings, self._root = equipment.settings, str(agent.workspace.root)
        tools = [t.name if t.in_harness else t.declare({}) for t in equipment.tools.values()]
        if result:
            tools.append({**_RESULT_TOOL, "parametersJsonSchema": result.schema})
        frame = portable(agent.secrets.redact_recurring([equipment.system, tools]), self._root)
        after: list[object] = [(settings.model, settings.thinking, settings.max_output_tokens)]
        if settings.temperature is not None or settings.seed is not None:
            after.append((settings.temperature, settings.seed))
        self._start = hashlib.blake2b(f'["", [{json.dumps(frame)}, '.encode(), digest_size=16)
        self._settings = portable_json(after, self._root).removeprefix("[")

    def of(self, redacted_parts: list[Json], occurrence: int = 0) -> str:
        hashed, parts = self._start.copy(), portable_json(redacted_parts, self._root)
        hashed.update(f"{parts}, {self._settings}, {occurrence}]".encode())
        return hashed.hexdigest()
