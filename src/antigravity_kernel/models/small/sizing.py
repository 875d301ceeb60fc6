"""Whether a model is a small one. The verdict is kept, so that replay needs no server."""

from contextlib import suppress
from dataclasses import dataclass

from ...errors import AgentError
from ...settings import Settings
from ...system.private_files import make_folder, write_atomically
from ..providers.known_services import SERVICES
from ..service import Services, is_local
from ..tape import digest
from ..wire import ModelFacts

MAX_PARAMETERS = 10_000_000_000
MIN_WINDOW = 16_000  # the full instructions and tools take a third of this

_OWN_SERVERS = ("ollama", "lmstudio")


@dataclass(frozen=True)
class Sizing:
    is_small: bool = False
    on_this_machine: bool = False  # the model itself, and not a proxy for one elsewhere


async def size_up(settings: Settings, services: Services) -> Sizing:
    if is_local(settings.model):
        return Sizing(is_small=True, on_this_machine=True)
    prefix = settings.model.partition(":")[0]
    if prefix not in ("openai", *_OWN_SERVERS):
        return Sizing()
    try:
        provider = services.provider(settings.model, settings)
    except AgentError:  # the turn itself will say what is missing
        return Sizing()
    if provider.address == SERVICES["openai"].url:
        return Sizing()
    # A file for each model that was last found small, and an empty one for each that was not.
    record = services.folder / "sizes" / digest(provider.address, provider.name)
    before = None
    with suppress(OSError):
        before = bool(record.stat().st_size)
    facts = ModelFacts(provisional=True) if settings.replay == "only" else await provider.facts()
    if facts.provisional and not facts.self_hosted:
        return Sizing(is_small=prefix in _OWN_SERVERS if before is None else before)
    is_small = _is_small(facts, settings)
    if is_small != before and (facts.self_hosted or before or prefix in _OWN_SERVERS):
        with suppress(OSError):  # a store that cannot be written keeps no recordings either
            make_folder(services.folder)
            make_folder(record.parent)
            write_atomically(record, "small" if is_small else "")
    return Sizing(is_small, facts.self_hosted and not provider.hosted)


def _is_small(facts: ModelFacts, settings: Settings) -> bool:
    window = settings.context_window or facts.window or MIN_WINDOW
    has_few_parameters = facts.parameters is not None and facts.parameters < MAX_PARAMETERS
    return facts.self_hosted and (
        has_few_parameters or window < MIN_WINDOW or not facts.calls_tools
    )
