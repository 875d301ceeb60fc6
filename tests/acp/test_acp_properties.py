"""What holds for any order of updates, and for any session id that a client may send."""

import asyncio
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from acp import schema
from antigravity_kernel.acp.outbox import Outbox
from antigravity_kernel.acp.saved_sessions import SavedSessions
from antigravity_kernel.core.history.journal import Journal, Label
from antigravity_kernel.core.history.store import Store
from antigravity_kernel.errors import UsageError

KINDS = {"text": schema.AgentMessageChunk, "thought": schema.AgentThoughtChunk}
NOTEBOOK = "0123456789ab"


class SlowClient:
    def __init__(self):
        self.updates = []

    async def session_update(self, session, update):
        await asyncio.sleep(0)
        self.updates.append(update)


@given(
    st.lists(
        st.tuples(st.sampled_from([*KINDS, "other", "yield", "flush"]), st.text("ab", min_size=1))
    )
)
def test_merging_loses_and_reorders_nothing(steps):
    async def play(outbox):
        for action, text in steps:
            if action in KINDS:
                outbox.write(KINDS[action], text)
            elif action == "other":
                outbox.send(text)
            else:
                await (outbox.flush() if action == "flush" else asyncio.sleep(0))
        await outbox.flush()

    client = SlowClient()
    asyncio.run(play(Outbox(client, "session")))
    sent = [(KINDS.get(action, str), text) for action, text in steps if action in (*KINDS, "other")]
    expected = [
        (kind, "".join(text for _, text in run)) for kind, run in groupby(sent, lambda s: s[0])
    ]
    messages = groupby(client.updates, lambda each: (type(each), getattr(each, "message_id", "")))
    assert expected == [
        (kind, "".join(each if kind is str else each.content.text for each in run))
        for (kind, _), run in messages
    ]


PIECES = ["acp-", "abcdef-", NOTEBOOK, NOTEBOOK[:4], "../", "*", ".json", "\n", "-"]


@given(id=st.lists(st.sampled_from(PIECES), max_size=4).map("".join))
def test_no_session_id_changes_a_notebooks_conversation(tmp_path_factory, id):
    root = tmp_path_factory.mktemp("store")
    store = Store(root / "conversations")
    Journal(store.folder, Label(NOTEBOOK, str(root), title="Mine")).move("")
    before, sessions = (
        {file: file.read_bytes() for file in store.folder.iterdir()},
        SavedSessions(store),
    )
    if journal := sessions.open(id, root):
        journal.move("")
        assert journal.id.startswith("acp-") and journal.label.title.startswith("Fork of")
    for _ in range(2):
        try:
            sessions.delete(id)
        except UsageError as error:
            assert "belongs to a notebook" in str(error)
    assert {file: file.read_bytes() for file in root.rglob("*") if file.is_file()} == before
