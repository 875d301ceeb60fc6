"""What an agent is, apart from any conversation or tool: its settings, policy and hooks."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..harness.frames import Launch
from ..models.budget import Budget
from ..models.service import KEY_VARIABLES
from ..models.wire import Json, Usage
from ..remedies import Wording, for_notebooks
from ..settings import Settings
from ..system.environment import environment
from ..values.secret_names import is_secret_name
from .hooks import Hooks
from .permissions.policy import Policy
from .permissions.replay_grants import ReplayGrants
from .runtime import Runtime
from .workspace import Workspace


class Agent:
    def __init__(
        self, runtime: Runtime, folder: Path, settings: Settings, wording: Wording = for_notebooks
    ) -> None:
        self.runtime = runtime
        self.settings = settings
        self.wording = wording
        self.secrets = runtime.secrets
        self.workspace = Workspace(folder, runtime.closed, wording)
        self.recordings = runtime.recordings(self.workspace.root)
        self.policy = Policy(settings)
        self.hooks = Hooks()
        self.budget = Budget()
        self.grants = ReplayGrants()
        self.namespace: Mapping[str, Any] = {}  # the user's variables, where there are any
        self._learnt_environment: Mapping[str, str] = {}
        # What this process has spent and sent.
        self.usage: dict[tuple[str, str], Usage] = {}  # by model and subagent
        self.calls: Counter[tuple[str, str]] = Counter()
        self.last_request: tuple[str, Json] | None = None

    def launch(self) -> Launch:
        """What its harness is started with."""
        settings, folders = self.settings, tuple(map(str, self.workspace.folders))
        variables = command_environment(settings)
        return Launch(folders, variables, settings.command_timeout, settings.sandbox)

    def learn_secrets(self, changed: Mapping[str, Any] | None = None) -> None:
        """Each way in calls this before a turn, since it may quote the user's things first.

        `changed` stands for the namespace, where the rest of it is known to be as it was.
        """
        if (variables := environment()) is not self._learnt_environment:
            self.secrets.learn(variables)
            self._learnt_environment = variables
        for mapping in (self.settings.command_env, self.namespace if changed is None else changed):
            self.secrets.learn(mapping)
        self.runtime.services.hide_headers(self.settings)


def command_environment(settings: Settings) -> dict[str, str]:
    """The environment without its secrets, and with what the user has added."""
    kept = {name: value for name, value in environment().items() if _is_harmless(name)}
    return kept | settings.command_env


@cache
def _is_harmless(variable: str) -> bool:
    return variable not in KEY_VARIABLES and not is_secret_name(variable)
