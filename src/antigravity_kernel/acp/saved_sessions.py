"""The saved conversations as a client sees them: its own, and notebooks' as forks to be."""

import re
import time
from datetime import UTC, datetime
from pathlib import Path

from acp import schema

from ..core.history.journal import Journal, Label
from ..core.history.store import Listing, Store
from ..display.render.characters import one_line
from ..errors import UsageError
from ..models.tape import digest

PAGE_SIZE = 100
# Only a conversation whose id starts with this is ever written to or deleted.
_OURS = "acp-"
# A notebook's own id, or that of its fork at one point of its life.
_FORK = re.compile(rf"({_OURS}[0-9a-f]{{6}}-)?(?P<notebook>[0-9a-f]{{12}})")
_UNUSED_SECONDS = 7 * 24 * 3600


class SavedSessions:
    def __init__(self, store: Store) -> None:
        self._store = store

    def new(self, workspace: Path) -> Journal:
        # Editors start a session whenever their panel opens, and most are never used.
        for each in self._store.listings():
            if each.label.id.startswith(_OURS) and not each.label.title:
                old = time.time() - each.updated > _UNUSED_SECONDS
                if old and not self._store.open(each).entries:
                    self._store.delete(each)
        journal = Journal(self._store.folder, Label(_OURS + Label().id, str(workspace)))
        journal.move(
            ""
        )  # saved at once: some clients start a session and prompt in another process
        return journal

    def open(self, id: str, workspace: Path) -> Journal | None:
        own, original = self._find(id)
        if own:
            journal = self._store.open(own)
            if journal.label.workspace != str(workspace):
                # A mode was chosen with one folder in mind.
                journal.label.workspace, journal.label.settings = str(workspace), {}
            return journal
        if original:
            label = Label(_own_id(id), str(workspace), title=_title(original.label, "Fork of"))
            return self._store.open(original).fork(self._store.folder, label)
        return None

    def delete(self, id: str) -> None:
        own, original = self._find(id)
        if own:
            self._store.delete(own)
        elif original and id in (original.label.id, _fork_id(original)):
            raise UsageError(
                "This conversation belongs to a notebook. Delete it there, with "
                f"%agent sessions delete {original.label.id}"
            )

    def page(self, workspace: Path | None, cursor: str | None) -> schema.ListSessionsResponse:
        if cursor and not re.fullmatch("[0-9]{1,9}", cursor):
            raise UsageError("That cursor is not one of ours. List the sessions from the start.")
        listings = self._store.listings()
        ids = {each.label.id for each in listings}
        shown = [
            each
            for each in listings
            if each.label.title
            and each.label.workspace
            and (workspace is None or each.label.workspace == str(workspace))
            and _fork_id(each) not in ids
        ]
        end = int(cursor or 0) + PAGE_SIZE
        return schema.ListSessionsResponse(
            sessions=[_info(each) for each in shown[end - PAGE_SIZE : end]],
            next_cursor=str(end) if end < len(shown) else None,
        )

    def _find(self, id: str) -> tuple[Listing | None, Listing | None]:
        """Our conversation under this id, and the notebook's that it is or would be forked from."""
        listings, fork = (
            {each.label.id: each for each in self._store.listings()},
            _FORK.fullmatch(id),
        )
        return listings.get(_own_id(id)), listings.get(fork["notebook"]) if fork else None


def _own_id(id: str) -> str:
    return id if id.startswith(_OURS) else f"{_OURS}000000-{id}"


def _fork_id(notebook: Listing) -> str:
    """It changes as the notebook goes on, so that its later turns can be forked too."""
    return f"{_OURS}{digest(notebook.size)[:6]}-{notebook.label.id}"


def _title(label: Label, kind: str) -> str:
    return f"{kind} {Path(label.notebook).name or 'a notebook'}: {label.title}"


def _info(listing: Listing) -> schema.SessionInfo:
    label, ours = listing.label, listing.label.id.startswith(_OURS)
    return schema.SessionInfo(
        session_id=label.id if ours else _fork_id(listing),
        cwd=label.workspace,
        title=one_line(label.title if ours else _title(label, "From")),
        updated_at=datetime.fromtimestamp(listing.updated, UTC).isoformat(timespec="seconds"),
    )
