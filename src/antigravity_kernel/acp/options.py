"""The settings that a client may choose for a session, as the protocol's selectors."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from acp import schema

from ..core.history.journal import Journal
from ..errors import UsageError, unknown
from ..settings import SETTINGS, Settings

MODE, MODEL = "mode", "model"


@dataclass(frozen=True)
class Option:
    setting: str
    name: str
    category: str | None
    choices: Mapping[str, str]  # each value's name


_MODES = {
    "default": ("Ask", "Reads the workspace, and asks before anything else."),
    "read-only": ("Read only", "Refuses every call that could change something."),
    "auto": ("Auto", "The model judges each call, and asks you when in doubt."),
    "allow-all": ("Allow all", "Runs commands and writes files without asking."),
}
_THINKING = {level: level.capitalize() for level in SETTINGS["thinking"].choices}
_OUTPUT = {"stream": "Everything", "final": "Final answer only"}
_LIMITS = {"0": "No limit", "60": "1 minute", "300": "5 minutes", "1800": "30 minutes"}
_OPTIONS = {
    MODE: Option("policy", "Mode", "mode", {id: name for id, (name, _) in _MODES.items()}),
    MODEL: Option("model", "Model", "model", {}),
    "thinking": Option("thinking", "Thinking", "thought_level", _THINKING),
    "output": Option("acp_output", "Output", None, _OUTPUT),
    "time_limit": Option("turn_timeout", "Time limit", None, _LIMITS),
}


class Options:
    """What is chosen is kept in the conversation's label. The rest follows the configuration."""

    def __init__(self, settings: Settings, journal: Journal) -> None:
        self.models: list[str] = []  # that the service offers
        self._settings, self._journal = settings, journal
        self._configured_model = settings.model
        for id, value in journal.label.settings.items():
            with suppress(UsageError):  # saved by a release that had other options
                self._apply(id, value)

    def choose(self, id: str, value: object) -> None:
        self._apply(id, value)
        self._journal.label.settings[id] = self._current(id)
        self._journal.save()

    def modes(self) -> schema.SessionModeState:
        return schema.SessionModeState(
            current_mode_id=self._current(MODE),
            available_modes=[
                schema.SessionMode(id=id, name=name, description=text)
                for id, (name, text) in _MODES.items()
            ],
        )

    def listed(self) -> list[Any]:
        return [self._selector(id, option) for id, option in _OPTIONS.items()]

    def _apply(self, id: str, value: object) -> None:
        if id not in _OPTIONS:
            raise unknown("option", id, _OPTIONS)
        if id == MODEL and not (isinstance(value, str) and value.strip() and value.isprintable()):
            raise UsageError("A model needs a name. `/models` lists them.")
        # The newest rule wins, and a mode must not lift what the configuration denies.
        self._settings.update({_OPTIONS[id].setting: value, "deny": self._settings.deny})

    def _current(self, id: str) -> str:
        value = getattr(self._settings, _OPTIONS[id].setting)
        return f"{value:g}" if isinstance(value, float) else str(value)

    def _selector(self, id: str, option: Option) -> schema.SessionConfigOptionSelect:
        current, choices = self._current(id), dict(option.choices)
        if id == MODEL:
            choices = {name: name for name in (self._configured_model, *self.models)}
        choices.setdefault(current, current if id == MODEL else f"{current} seconds")
        return schema.SessionConfigOptionSelect(
            id=id,
            name=option.name,
            category=option.category,
            current_value=current,
            options=[
                schema.SessionConfigSelectOption(
                    value=value, name=name, description=_MODES[value][1] if id == MODE else None
                )
                for value, name in choices.items()
            ],
        )
