"""The recordings of stateless questions. One serves a question that is the same in every part."""

from dataclasses import replace

from ..models.tape import Recording, digest, portable
from .agent import Agent
from .prompt import Prompt
from .results import SetResult
from .tools import Equipment


class RecordedQuestion:
    def __init__(self, agent: Agent, equipment: Equipment, prompt: Prompt) -> None:
        self._recordings, self._place = agent.recordings, prompt.place
        self._key = _key(agent, equipment, prompt)
        available = self._recordings.available(self._key, equipment.settings.replay != "off")
        # The newest, but one from this very cell comes first.
        self.saved = min(available, key=lambda each: each.place != self._place, default=None)

    def take(self) -> None:
        if self.saved:
            self._recordings.take(self.saved)

    def give_back(self) -> None:
        """It gave no answer, so it may serve again."""
        if self.saved:
            self._recordings.served.pop(self.saved.id, None)

    def keep(self, recording: Recording) -> str:
        """Returns any problem with the store."""
        if recording is not self.saved:
            self._recordings.add(replace(recording, key=self._key, place=self._place))
        problem, self._recordings.problem = self._recordings.problem, ""
        return problem


def _key(agent: Agent, equipment: Equipment, prompt: Prompt) -> str:
    """Stored recordings are found by this, so it cannot change without a migration."""
    settings, tools = equipment.settings, list(equipment.tools.values())
    if prompt.result:
        tools.append(SetResult(prompt.result))
    declared = [tool.name if tool.in_harness else tool.declare({}) for tool in tools]
    same = [
        agent.secrets.redact_recurring([equipment.system, declared]),
        agent.secrets.redact_json(prompt.question()),
        (settings.model, settings.thinking, settings.max_output_tokens),
    ]
    if settings.temperature is not None or settings.seed is not None:
        same.append((settings.temperature, settings.seed))
    return digest("", portable(same, str(agent.workspace.root)), prompt.occurrence)
