"""What the model is told of earlier turns, and how that is made to fit its window."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...models.pipeline import Dialogue
from ...models.wire import Json
from ...values.content import shorten
from ..events import Notice
from .journal import Entry, Summary, weigh

if TYPE_CHECKING:
    from ..run import Run

_CHARS_PER_TOKEN = 3
_FULL = 0.8  # of the window; the rest is for the reply
_KEPT = 0.25  # of the window, for the newest turns word for word
# Every hosted model takes this many tokens, so below it the service is not asked for its window.
_ALWAYS_FITS = 12_000

_SUMMARISE = (
    "Summarise this conversation between a user and an agent, so that the agent can go on from the "
    "summary alone. Keep the user's goals and wishes, decisions, results with their figures, the "
    "names of variables and files, and what is still open. Write only the summary."
)


class Memory:
    def __init__(self, path: Sequence[Entry] = ()) -> None:
        self.summary = ""
        self.turns = list(path)
        self.compacted = False
        for place in range(len(path) - 1, -1, -1):
            if summary := path[place].summary:
                self.summary, self.turns = summary.text, list(path[place - summary.keeps :])
                break

    def contents(self) -> list[Json]:
        recap = [
            {"role": "user", "parts": [{"text": f"The conversation so far:\n{self.summary}"}]},
            {"role": "model", "parts": [{"text": "Understood."}]},
        ]
        return recap * bool(self.summary) + [each for turn in self.turns for each in turn.contents]

    def record(self) -> Summary | None:
        """What the journal keeps with the turn in which a compaction happened."""
        return Summary(self.summary, len(self.turns)) if self.compacted else None

    async def fit(self, run: "Run", overflowed: bool = False) -> bool:
        """Shrink the request if it nears the window or has overflowed it. Says whether it did."""
        settings, pipeline = run.settings, run.agent.runtime.pipeline
        present = run.frame_weight + weigh(run.dialogue.contents)
        size = present + len(self.summary) + sum(turn.weight for turn in self.turns)
        small = size < _ALWAYS_FITS * _CHARS_PER_TOKEN and not run.brief.light
        if small and not (overflowed or settings.context_window):
            return False
        room = await pipeline.window(settings.model, settings) * _CHARS_PER_TOKEN
        if overflowed:
            room = min(room, size * 3 // 4)
        if size <= room * _FULL:
            return False
        shrunk = await self._compact(run, room, 0 if overflowed else int(room * _KEPT))
        if present + len(self.summary) > room * _FULL:
            shrunk |= _cut_results(run, room)
        return shrunk

    async def _compact(self, run: "Run", room: int, kept: int) -> bool:
        split = len(self.turns)
        while split and (kept := kept - self.turns[split - 1].weight) >= 0:
            split -= 1
        if not split:
            return False
        piece, summary = room // 2, self.summary
        texts = [shorten(_transcript(turn), piece) for turn in self.turns[:split]]
        while texts:
            taken = [texts.pop(0)]
            while texts and sum(map(len, taken)) + len(texts[0]) <= piece:
                taken.append(texts.pop(0))
            dialogue = Dialogue(run.agent.secrets, run.settings.model)
            dialogue.frame(_SUMMARISE)
            dialogue.add("user", [{"text": "\n\n".join([summary, *taken]).strip()}])
            summary = shorten((await run.consult(dialogue)).text, room // 6)
        self.summary, self.turns, self.compacted = summary, self.turns[split:], True
        run.dialogue.history = self.contents()
        turns = "turn was" if split == 1 else f"{split} turns were"
        run.show(Notice(f"The oldest {turns} summarised to fit the model's window."))
        await run.notify("compaction", summary)
        return True


def _cut_results(run: "Run", room: int) -> bool:
    """Shorten this turn's tool results, the newest of them least."""
    contents, cut = run.dialogue.contents, False
    for content in contents:
        answers = [p["functionResponse"] for p in content["parts"] if "functionResponse" in p]
        for answer in answers:
            limit = max(room // 4 // len(answers), 300) if content is contents[-1] else 300
            for key, text in answer["response"].items():
                if len(text) > limit + 100:
                    answer["response"][key], cut = shorten(text, limit), True
    if cut:
        run.warn("Tool results of this turn were cut to fit the model's window.")
    return cut


def _transcript(turn: Entry) -> str:
    lines = []
    for content in turn.contents:
        for part in content["parts"]:
            if tool := part.get("functionCall") or part.get("functionResponse"):
                body = json.dumps(tool.get("response") or tool.get("args"), ensure_ascii=False)
                lines.append(f"[{tool['name']}] {shorten(body, 2000)}")
            elif part.get("text") and not part.get("thought"):
                lines.append(f"{'User' if content['role'] == 'user' else 'Agent'}: {part['text']}")
    return "\n".join(lines)
