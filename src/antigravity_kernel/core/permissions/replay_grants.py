"""Which recording may serve a turn, and what the user lets it run again."""

import asyncio
from collections import Counter
from typing import TYPE_CHECKING

from ...models.recordings import Recordings
from ...models.tape import Recording, digest
from ...models.wire import Json
from ..events import ToolCall
from ..host import Approval
from ..prompt import Prompt
from ..tools import Action

if TYPE_CHECKING:
    from ..calls import Call

FACT_BYTES = 8


def choose(recordings: Recordings, key: str, prompt: Prompt, replay: bool) -> Recording | None:
    """The newest recording at whose time every present cell and variable stood as it does now."""
    for each in sorted(
        recordings.available(key, replay), key=lambda each: each.place != prompt.place
    ):
        then = {each.facts[i : i + FACT_BYTES] for i in range(0, len(each.facts), FACT_BYTES)}
        if prompt.facts <= then:
            return each
    return None


def approval_record(call: "Call", action: Action) -> Json:
    """An approved call, as a recording keeps it: enough to show it and to know it again."""
    portable, redact = call.run.tape.portable, call.run.agent.secrets.redact_json
    shown = {"summary": call.summary, "detail": action.detail, "notes": list(action.notes)}
    return {
        "signature": digest(call.name, portable(action.arguments)),
        "name": call.name,
        "language": action.language,
        "target": action.subject if action.target_states else "",
        "states": list(action.target_states),
        **redact(shown),
    }


class Grants:
    """A recording grants nothing. The user is asked once about all that they approved then."""

    def __init__(self) -> None:
        self._asked: set[str] = set()
        self._granted: Counter[tuple[str, str]] = Counter()
        self._states: set[tuple[str, str]] = set()
        self._lock = asyncio.Lock()

    async def cover(self, call: "Call", action: Action) -> bool:
        source, record = call.run.root.tape.source, approval_record(call, action)
        if source is None or not call.run.replaying:
            return False
        if all(record["signature"] != each["signature"] for each in source.approvals):
            return False
        async with self._lock:
            if source.id not in self._asked:
                await self._ask(source, call)
        grant = (source.id, record["signature"])
        changed = record["target"] and (record["target"], record["states"][0]) not in self._states
        if changed or not self._granted[grant]:
            return False
        self._granted[grant] -= 1
        return True

    async def _ask(self, first: Recording, call: "Call") -> None:
        chain = [r for r in call.run.agent.recordings.successors(first) if r.id not in self._asked]
        records = [(recording.id, each) for recording in chain for each in recording.approvals]
        calls = tuple(
            ToolCall(str(n), each["name"], {}, each["summary"], each["detail"], each["language"])
            for n, (_, each) in enumerate(records)
        )
        notes = dict.fromkeys(note for _, each in records for note in each["notes"])
        these = "this call" if len(calls) == 1 else f"these {len(calls)} calls"
        approval = Approval(
            f"Replay {these}?",
            calls,
            (
                "You approved them when the answers were recorded. Deny to be asked one by one.",
                *notes,
            ),
        )
        decision = await call.run.host.approve(approval)
        self._asked.update(recording.id for recording in chain)
        if decision and decision.choice != "deny":
            self._granted.update((id, each["signature"]) for id, each in records)
            self._states.update((e["target"], state) for _, e in records for state in e["states"])
