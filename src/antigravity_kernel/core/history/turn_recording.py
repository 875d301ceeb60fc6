"""One turn's place among the recordings: the one that may serve it, and the one that it leaves."""

import time
import uuid

from ...models.recordings import Recordings
from ...models.tape import Recording, Tape
from ...models.wire import Json
from ..prompt import Prompt

FACT_BYTES = 8


def find_recording(
    recordings: Recordings, key: str, prompt: Prompt, replay: bool
) -> Recording | None:
    """The newest recording at whose time every present cell and variable stood as it does now."""
    available = recordings.available(key, replay)
    for each in sorted(available, key=lambda each: each.place != prompt.place):
        then = {each.facts[i : i + FACT_BYTES] for i in range(0, len(each.facts), FACT_BYTES)}
        if prompt.facts <= then:
            return each
    return None


class TurnRecording:
    """`key` is the digest of all that must be the same for a recording to serve."""

    def __init__(self, recordings: Recordings, tape: Tape, key: str, prompt: Prompt) -> None:
        self.key = key
        self.id = ""  # of the recording that served or was made
        self._recordings, self._tape, self._prompt = recordings, tape, prompt

    def find(self, replay: bool) -> Recording | None:
        return find_recording(self._recordings, self.key, self._prompt, replay)

    def play(self, recording: Recording) -> None:
        self._recordings.take(recording)
        self._tape.load(recording)

    def discard(self) -> None:
        if self._tape.source and self._tape.playing:
            del self._recordings.served[self._tape.source.id]  # it gave no answer, so it may again

    def keep(self, follows: str, leads_to: str, approvals: list[Json]) -> str:
        """Returns any problem with the store."""
        source, steps = self._tape.source, self._tape.steps
        if source and steps == source.steps:
            known = {each["signature"] for each in source.approvals}
            if all(each["signature"] in known for each in approvals):
                self.id = source.id
                return ""
        self.id = uuid.uuid4().hex
        facts, place = b"".join(sorted(self._prompt.facts)), self._prompt.place
        self._recordings.add(
            Recording(
                self.id, self.key, time.time(), steps, follows, leads_to, facts, place, approvals
            )
        )
        problem, self._recordings.problem = self._recordings.problem, ""
        return problem
