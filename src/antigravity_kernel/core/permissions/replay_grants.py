"""What the user lets a replay run again."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ...models.tape import Recording, digest
from ...models.wire import Json
from ..events import ToolCall
from ..host import Approval, Host
from ..tools import Action, as_json

# For a tool's name and arguments: what the call would do now, if it would have to ask.
Preview = Callable[[str, Json], Action | None]


class ReplayGrants:
    """A recording grants nothing. One question lists its calls, and those of the turns below.

    The list is made from the very arguments that will run, whatever else a recording says.
    """

    def __init__(self) -> None:
        self._asked: set[str] = set()
        self._granted: Counter[tuple[str, str]] = Counter()
        self._states: set[tuple[str, str]] = set()  # of files, as they were shown or then written
        self._lock = asyncio.Lock()

    async def cover(
        self,
        name: str,
        action: Action,
        recordings: Sequence[Recording],
        preview: Preview,
        host: Host,
    ) -> bool:
        """Whether this call of the first recording may run."""
        async with self._lock:
            if recordings[0].id not in self._asked:
                await self._ask([r for r in recordings if r.id not in self._asked], preview, host)
        grant = (recordings[0].id, _signature(name, action))
        states = [(action.subject, state) for state in action.target_states]
        if not self._granted[grant] or (states and states[0] not in self._states):
            return False
        self._granted[grant] -= 1
        self._states.update(states)
        return True

    async def _ask(self, recordings: list[Recording], preview: Preview, host: Host) -> None:
        listed = [
            (recording.id, name, action)
            for recording in recordings
            for name, arguments in _calls(recording.steps)
            if (action := preview(name, arguments))
        ]
        if not listed:
            return
        calls = tuple(
            _shown(number, name, action) for number, (_, name, action) in enumerate(listed)
        )
        notes = dict.fromkeys(note for _, _, action in listed for note in action.notes)
        these = "this call" if len(calls) == 1 else f"these {len(calls)} calls"
        why = "The saved answers came from them. Deny to be asked one by one."
        decision = await host.approve(Approval(f"Replay {these}?", calls, (why, *notes)))
        self._asked.update(recording.id for recording in recordings)
        if decision and decision.choice != "deny":
            for id, name, action in listed:
                self._granted[id, _signature(name, action)] += 1
                self._states.update((action.subject, state) for state in action.target_states)


def _calls(steps: list[Json]) -> Iterator[tuple[str, Json]]:
    """As the user edited them, and without those that they denied."""
    for step in steps:
        calls = (part["functionCall"] for part in step["parts"] if "functionCall" in part)
        for number, call in enumerate(calls):
            if str(number) not in step.get("denied", {}):
                yield call["name"], step.get("edits", {}).get(str(number), call.get("args") or {})
        for nested in step.get("subagents", {}).values():
            yield from _calls(nested)


def _shown(number: int, name: str, action: Action) -> ToolCall:
    # A write that would change nothing now may do so after the writes above it.
    if action.change and action.change.before == action.change.after:
        return ToolCall(str(number), name, {}, action.summary, as_json(action.arguments), "json")
    return ToolCall(str(number), name, {}, action.summary, action.detail, action.language)


def _signature(name: str, action: Action) -> str:
    return digest(name, action.arguments)
