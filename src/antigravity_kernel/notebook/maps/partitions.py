"""What a cluster's workers are sent of a `map`, and how one of them runs its part.

It holds no key and no header. A worker signs in from its own environment.
"""

import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...core.asking.estimate import Estimate
from ...core.prompt import expected
from ...errors import SetupError, UsageError
from ...models.providers.known_services import service_of
from ...models.recordings import Origin
from ...models.service import is_gemini
from ...remedies import UseCommand
from ...settings import Settings
from ...values.rows.items import Rows
from ..ask_and_map import Asker
from ..session import notebook_session
from .in_process import MapOptions, RowMap

_SENT = (
    *("model", "thinking", "service_tier", "max_output_tokens", "temperature", "seed", "retries"),
    *("request_timeout", "turn_timeout", "lightweight", "context_window", "openai_api"),
)


@dataclass(frozen=True)
class PartitionJob:
    id: str
    template: str
    instructions: str
    options: MapOptions
    settings: dict[str, object]
    concurrency: int  # of the whole job
    place: tuple[str, str, str]  # the notebook, the cell and its text, as in `Origin`
    has_own_server: bool

    @classmethod
    def of(cls, asker: Asker, template: str, options: MapOptions) -> "PartitionJob":
        agent, settings, id = asker.running.agent, asker.settings, uuid.uuid4().hex
        if asker.equipment.tools:
            raise UsageError("Tools cannot run on a cluster's workers. Leave out tools=.")
        if agent.budget.limits:
            raise UsageError(
                "A budget cannot be counted across a cluster's workers.",
                UseCommand("lift it", "budget", "off"),
                "map over the rows in memory",
            )
        sent = {name: getattr(settings, name) for name in _SENT}
        sent["replay"] = "only" if settings.replay == "only" else "on"
        for name in ("gemini_base_url", "openai_base_url"):
            if (url := getattr(settings, name)) and not set(url) & set("@?"):  # with no sign-in
                sent[name] = url
        origin = asker.origin
        # Without replay, a worker still must not pay twice for a part that is computed twice.
        place = (
            (id, "", "")
            if settings.replay == "off"
            else (origin.notebook, origin.cell, origin.source)
        )
        return cls(
            id,
            agent.secrets.redact(template),
            agent.secrets.redact(asker.equipment.system),
            options,
            sent,
            settings.concurrency,
            place,
            _has_own_server(settings),
        )

    def run(
        self, items: Any, concurrency: int, report: Callable[[str], None], name: str = ""
    ) -> tuple[list[Any], dict[int, str]]:
        """Each row's value, and the errors by position."""
        return self._map(items, concurrency, name).ask(report, is_part=True)

    def estimate(self, items: Any) -> Estimate:
        return self._map(items, 1, "").estimate()

    def _map(self, items: Any, concurrency: int, name: str) -> RowMap:
        settings = self.settings | {"concurrency": concurrency}
        result, origin = expected(self.options.returns), Origin(self.id, *self.place)
        asker = Asker(
            notebook_session.running, None, result, (), self.instructions, settings, origin
        )
        if self.has_own_server and not _has_own_server(asker.settings):
            raise SetupError(
                "The notebook names a server for the model and this worker does not, so the rows "
                "would go elsewhere.",
                f"set {service_of(asker.settings.model).url_variable} on the workers",
            )
        return RowMap(asker, Rows(self.template, items, name), self.options)


def _has_own_server(settings: Settings) -> bool:
    model = settings.model
    named = settings.gemini_base_url if is_gemini(model) else ""
    named = settings.openai_base_url if model.startswith("openai:") else named
    return bool(named or os.environ.get(service_of(model).url_variable))
