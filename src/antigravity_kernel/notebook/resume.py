"""Finding the saved conversation that belongs to a notebook, by its path and its cells."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..core.history.journal import Journal, Label
from ..core.history.store import Store
from ..models.tape import digest
from .cell_log import Cell
from .saved import SavedNotebook

# Tools such as nbstripout number cells from 0. Only an id of this length is one notebook's own.
_UNIQUE_ID = 8


def source_digest(source: str) -> str:
    return digest(source.strip())


def find_journal(
    store: Store,
    workspace: Path,
    saved: SavedNotebook,
    ran: Collection[Cell],
    current: str,
    stable_ids: bool,
) -> Journal:
    """The notebook's own, one that it had under another name, a fork of its original's, or none."""
    path = str(saved.path or "")
    listings = store.listings()
    sources = {
        cell.id: cell.source for cell in [*(saved.cells() if listings else ()), *ran] if cell.id
    }
    texts = set(map(source_digest, sources.values()))

    def shares_a_prompt(label: Label) -> bool:
        return any(
            id in sources and (len(id) >= _UNIQUE_ID or text == source_digest(sources[id]))
            for id, text in label.prompts.items()
        )

    def is_own(label: Label) -> bool:
        if label.notebook != path:
            return False
        if not path:
            return label.workspace == str(workspace) and shares_a_prompt(label)
        # The path alone proves nothing: every new notebook is Untitled.ipynb.
        unchanged = bool(label.stamp) and label.stamp == saved.stamp
        same_text = not stable_ids and not texts.isdisjoint(label.prompts.values())
        return unchanged or same_text or not sources.keys().isdisjoint(label.cells)

    # After a reset a notebook has several. Under Run All each prompt belongs to one of them.
    listings.sort(key=lambda listing: current not in listing.label.prompts)
    for listing in listings:
        if is_own(listing.label):
            return store.open(listing)
    for listing in listings:
        label = listing.label
        if path and label.notebook and shares_a_prompt(label):
            journal, old = store.open(listing), SavedNotebook(Path(label.notebook))
            if (
                any(cell.id in label.cells for cell in old.cells())
                or old.stamp == label.stamp != ""
            ):
                copy = replace(label, id=Label().id, notebook=path, workspace=str(workspace))
                return journal.fork(store.folder, copy)
            label.notebook, label.workspace = path, str(workspace)
            return journal
    return store.new(workspace, path)
