"""What the conversations of one process share: the store, the pipeline and the relay."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..harness.relay import Relay
from ..models.pipeline import Pipeline
from ..models.recordings import Recordings
from ..models.service import Services, is_gemini
from ..models.tape import digest
from ..models.wire import Provider
from ..system.private_files import make_folder
from ..values.secrets.redaction import Secrets
from .history.store import Store

_LEAVES = "Prompts, cell outputs and samples of your data go to {}."
_FREE_TIER = (
    " On Gemini's free tier, outside the EEA, the UK and Switzerland, Google trains on them and "
    "people may read them."
)


def what_leaves(address: str, gemini: bool) -> str:
    return _LEAVES.format(address) + (_FREE_TIER if gemini else "")


class Runtime:
    """Its coroutines all belong on one event loop."""

    def __init__(self, folder: Path, closed: Sequence[Path] = ()) -> None:
        self.folder = folder
        self.closed = (folder, *closed)  # to every file tool
        self.store = Store(folder / "conversations")
        self.secrets = Secrets()
        self.services = Services(folder, self.secrets)
        self.pipeline = Pipeline(self.services)
        self.relay = Relay()
        self._recordings: dict[Path, Recordings] = {}
        self._disclosed: set[str] = set()

    def recordings(self, workspace: Path) -> Recordings:
        if workspace not in self._recordings:
            self._recordings[workspace] = Recordings(self.folder / "recordings", workspace)
        return self._recordings[workspace]

    def disclosure(self, provider: Provider) -> str:
        """What to tell the user before the first request ever to a hosted service."""
        if not provider.hosted or provider.address in self._disclosed:
            return ""
        self._disclosed.add(provider.address)
        marker = self.folder / "disclosed" / digest(provider.address)
        with suppress(OSError):
            if marker.exists():
                return ""
            make_folder(marker.parent)
            marker.touch()
        free_tier = is_gemini(provider.name) and "aiplatform" not in provider.address
        return what_leaves(provider.address, free_tier)

    async def close(self) -> None:
        await self.relay.close()
        await self.services.close()
        for recordings in self._recordings.values():
            recordings.close()
