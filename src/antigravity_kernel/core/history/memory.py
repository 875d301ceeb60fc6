"""What the model is told of earlier turns, and the ways to make that shorter."""

import json
from collections.abc import Awaitable, Callable, Sequence

from ...models.small.listing import Listing
from ...models.wire import Json
from ...values.content import shorten
from .journal import Entry, Summary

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

    @property
    def weight(self) -> int:
        return len(self.summary) + sum(turn.weight for turn in self.turns)

    def contents(self) -> list[Json]:
        word_for_word = [each for turn in self.turns for each in turn.contents]
        if not self.summary:
            return word_for_word
        return [
            {"role": "user", "parts": [{"text": f"The conversation so far:\n{self.summary}"}]},
            {"role": "model", "parts": [{"text": "Understood."}]},
            *word_for_word,
        ]

    def record(self) -> Summary | None:
        """What the journal keeps with the turn in which a compaction happened."""
        return Summary(self.summary, len(self.turns)) if self.compacted else None

    async def compact(
        self, room: int, kept: int, consult: Callable[[str, str], Awaitable[str]], lists: bool
    ) -> int:
        """Summarise all but the last `kept` characters. Returns how many turns that was.

        With `lists`, the summary ends with the notebook's variables as they were told, for a model
        that has no tool to look at them again.
        """
        split = len(self.turns)
        while split and (kept := kept - self.turns[split - 1].weight) >= 0:
            split -= 1
        if not split:
            return 0
        piece, summary = room // 2, self.summary
        texts = [shorten(_transcript(turn), piece) for turn in self.turns[:split]]
        while texts:
            taken = [texts.pop(0)]
            while texts and sum(map(len, taken)) + len(texts[0]) <= piece:
                taken.append(texts.pop(0))
            reply = await consult(_SUMMARISE, "\n\n".join([summary, *taken]).strip())
            summary = shorten(reply, room // 6)
        if lists:
            listing = Listing()
            listing.read(self.summary)
            for turn in self.turns[:split]:
                listing.read(turn.contents[0]["parts"][0].get("text", ""))
            summary = f"{summary}\n{listing.as_block(room // 6)}".strip()
        self.summary, self.turns, self.compacted = summary, self.turns[split:], True
        return split


def cut_results(contents: list[Json], room: int) -> bool:
    """Shorten a turn's tool results, the newest of them least. Says whether any was long."""
    cut = False
    for content in contents:
        answers = [p["functionResponse"] for p in content["parts"] if "functionResponse" in p]
        for answer in answers:
            limit = max(room // 4 // len(answers), 300) if content is contents[-1] else 300
            for key, text in answer["response"].items():
                if len(text) > limit + 100:
                    answer["response"][key], cut = shorten(text, limit), True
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
