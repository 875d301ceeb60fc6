"""What the user lets a replay run again."""

import asyncio
from collections import Counter

from ...models.recordings import Recordings
from ...models.tape import Recording, Tape, digest
from ...models.wire import Json
from ...values.secrets.redaction import Secrets
from ..events import ToolCall
from ..host import Approval, Host
from ..tools import Action


def approval_record(name: str, action: Action, tape: Tape, secrets: Secrets) -> Json:
    """An approved call, as a recording keeps it: enough to show it and to know it again."""
    shown = {"summary": action.summary, "detail": action.detail, "notes": list(action.notes)}
    return {
        "signature": digest(name, tape.portable(action.arguments)),
        "name": name,
        "language": action.language,
        "target": action.subject if action.target_states else "",
        "states": list(action.target_states),
        **secrets.redact_json(shown),
    }


class ReplayGrants:
    """A recording grants nothing. The user is asked once about all that they approved then."""

    def __init__(self, recordings: Recordings) -> None:
        self._recordings = recordings
        self._asked: set[str] = set()
        self._granted: Counter[tuple[str, str]] = Counter()
        self._states: set[tuple[str, str]] = set()
        self._lock = asyncio.Lock()

    async def cover(self, source: Recording, record: Json, host: Host) -> bool:
        """Whether the call with this record may run, as a part of the replay of `source`."""
        if all(record["signature"] != each["signature"] for each in source.approvals):
            return False
        async with self._lock:
            if source.id not in self._asked:
                await self._ask(source, host)
        grant = (source.id, record["signature"])
        changed = record["target"] and (record["target"], record["states"][0]) not in self._states
        if changed or not self._granted[grant]:
            return False
        self._granted[grant] -= 1
        return True

    async def _ask(self, first: Recording, host: Host) -> None:
        chain = [r for r in self._recordings.successors(first) if r.id not in self._asked]
        records = [(recording.id, each) for recording in chain for each in recording.approvals]
        calls = tuple(
            ToolCall(str(n), each["name"], {}, each["summary"], each["detail"], each["language"])
            for n, (_, each) in enumerate(records)
        )
        notes = dict.fromkeys(note for _, each in records for note in each["notes"])
        these = "this call" if len(calls) == 1 else f"these {len(calls)} calls"
        why = "You approved them when the answers were recorded. Deny to be asked one by one."
        decision = await host.approve(Approval(f"Replay {these}?", calls, (why, *notes)))
        self._asked.update(recording.id for recording in chain)
        if decision and decision.choice != "deny":
            self._granted.update((id, each["signature"]) for id, each in records)
            self._states.update((e["target"], state) for _, e in records for state in e["states"])
