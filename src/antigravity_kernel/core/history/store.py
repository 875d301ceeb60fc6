"""The folder of saved conversations."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import StoreError, UsageError
from ...remedies import UseCommand
from .journal import FORMAT, Journal, Label


@dataclass(frozen=True)
class Listing:
    label: Label
    updated: float
    size: int
    format: int = FORMAT


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def new(self, workspace: Path, notebook: str = "") -> Journal:
        """Nothing is written until there is something to keep."""
        return Journal(self.folder, Label(workspace=str(workspace), notebook=notebook))

    def listings(self) -> list[Listing]:
        """Newest first. One whose label is damaged is still listed, and can be opened by its id."""
        found = []
        with suppress(OSError):
            for file in self.folder.glob("*.jsonl"):
                with suppress(OSError):
                    found.append(self._listing(file))
        return sorted(found, key=lambda listing: -listing.updated)

    def get(self, id: str) -> Listing | None:
        with suppress(OSError):
            return self._listing(self.folder / f"{id}.jsonl")
        return None

    def find(self, prefix: str) -> Listing:
        matches = [each for each in self.listings() if prefix and each.label.id.startswith(prefix)]
        if len(matches) != 1:
            count = "More than one conversation has" if matches else "No conversation has"
            raise UsageError(f"{count} the id {prefix!r}.", UseCommand("list them", "sessions"))
        return matches[0]

    def open(self, listing: Listing) -> Journal:
        if listing.format > FORMAT:
            raise StoreError(
                f"Conversation {listing.label.id} was saved by a newer release.",
                "upgrade antigravity-kernel",
                UseCommand("start anew", "reset"),
            )
        return Journal.load(self.folder, listing.label)

    def delete(self, listing: Listing) -> None:
        try:
            for file in self.folder.glob(f"{listing.label.id}.json*"):
                file.unlink()
        except OSError as error:
            raise StoreError(f"Cannot delete {error.filename}: {error.strerror}.") from None

    def _listing(self, file: Path) -> Listing:
        status = os.stat(file)
        try:
            stored = json.loads(file.with_suffix(".json").read_bytes())
            version = int(stored["format"])
            known = {k: v for k, v in stored.items() if k in Label.__dataclass_fields__}
            label = replace(Label(**known), id=file.stem)
        except (OSError, ValueError, TypeError, KeyError):
            label, version = Label(file.stem, title="(its label is damaged)"), FORMAT
        return Listing(label, status.st_mtime, status.st_size, version)
