"""Marks as JSON. One may come from a stranger, so it is bounded and checked, and grants nothing."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from ...core.events import Item, Text, Thought, ToolCall
from ...core.history.journal import Entry
from ...core.steps import ENDINGS
from ...core.tools import as_json
from ...core.turn import Turn
from ...models.tape import Recording, checked_steps, digest, is_part, localised, portable
from ...models.wire import Json, parts_of
from ...values.content import shorten
from .evidence import Evidence
from .kept_code import KeptCode
from .marks import Mark, Reset, TurnMark, Undone

FORMAT = 2
MAX_MARK_CHARS = 8_000_000
_ID = re.compile(r"[0-9a-f]{0,32}")
_NO_MEDIA = "[The picture that came with this result is not kept.]"
_NO_CODE = "The code of this turn was too long to be saved with the notebook."
_NO_SEARCH = {"output": "[The results of a web search are not kept.]"}


class MarkFormat:
    def __init__(self, workspace: Path) -> None:
        self._workspace = str(workspace)
        self._read: dict[str, Mark | None] = {}

    def write(self, mark: Mark) -> Json:
        match mark:
            case Reset(conversation, turns):
                body: Json = {"kind": "reset", "conversation": conversation, "turns": list(turns)}
            case Undone(prompt):
                body = {"kind": "undo", "prompt": prompt}
            case TurnMark():
                body = _well_formed(self._write_turn(mark))
        id = digest(body)
        self._read[id] = mark
        return {"format": FORMAT, "id": id, **body}

    def read(self, stored: Iterable[Any]) -> tuple[Mark, ...]:
        """Those that are malformed, too large or of a later format are passed over."""
        marks = []
        for each in stored:
            if isinstance(each, dict) and isinstance(id := each.get("id"), str):
                if id not in self._read:
                    self._read[id] = self._checked(each)
                if mark := self._read[id]:
                    marks.append(mark)
        return tuple(marks)

    def _write_turn(self, mark: TurnMark) -> Json:
        turn, recording = mark.entry.turn, mark.recording
        steps = recording.steps if recording else []
        body: Json = {
            "kind": "turn",
            "turn": mark.entry.id,
            "conversation": mark.conversation,
            "prompt": portable(turn.prompt, self._workspace),
            "model": turn.model,
            "created": recording.created if recording else mark.entry.created,
            "status": turn.status,
            "replayed": bool(turn.replayed),
            "fresh": mark.fresh,
            "rewritten": recording.key if recording else "",
            # As text, since a browser rounds large integers and a save sorts keys.
            "replies": json.dumps(steps, ensure_ascii=False)
            .encode(errors="backslashreplace")
            .decode(),
            "messages": list(self._messages(mark.entry.contents[1:], steps)),
            "evidence": mark.evidence.write() if mark.evidence else None,
            "code": self._write_code(mark.code) if mark.code else None,
        }
        if mark.interrupted and mark.interrupted.evidence:
            body["interrupted"] = self.write(mark.interrupted)
        if len(json.dumps(body)) > MAX_MARK_CHARS:
            answer = {
                "role": "model",
                "parts": [{"text": shorten(turn.answer, 100_000) or "Done."}],
            }
            prompt = shorten(body["prompt"], 100_000)
            body |= {"prompt": prompt, "replies": "[]", "messages": [answer], "evidence": None}
            body.pop("interrupted", None)
            if len(json.dumps(body)) > MAX_MARK_CHARS:
                body["code"] = KeptCode(gaps=(_NO_CODE,)).write()
        return body

    def _write_code(self, code: KeptCode) -> Json:
        stored: Json = portable(code.write(), self._workspace)
        for cell in stored["cells"]:
            cell["printed"] = _without_home(cell["printed"])
        return stored

    def _messages(self, contents: list[Json], steps: list[Json]) -> Iterator[Json | int]:
        """A reply that is among the steps is given by its number."""
        number = 0
        for content in portable(contents, self._workspace):
            later = range(number, len(steps))
            same = next((n for n in later if steps[n]["parts"] == content["parts"]), None)
            if same is not None:
                number = same + 1
                yield same
            else:
                parts = [_for_the_page(part) for part in content["parts"]]
                yield {"role": content["role"], "parts": parts}

    def _checked(self, stored: Json) -> Mark | None:
        try:
            if stored.get("format") != FORMAT or len(json.dumps(stored)) > MAX_MARK_CHARS + 100:
                return None
            match stored:
                case {"kind": "undo", "prompt": str(prompt)}:
                    return Undone(prompt)
                case {"kind": "reset", "conversation": conversation, "turns": [*turns]}:
                    return Reset(_id(conversation), tuple(map(_id, turns)))
                case {
                    "kind": "turn",
                    "prompt": str(),
                    "model": str(),
                    "created": int() | float(),
                    "status": "done" | "stopped" | "failed",
                    "messages": [_, *_],
                }:
                    return self._read_turn(stored)
        except (ValueError, TypeError, LookupError, RecursionError, OverflowError, OSError):
            pass
        return None

    def _read_turn(self, stored: Json) -> TurnMark:
        steps, created = checked_steps(json.loads(stored["replies"])), stored["created"]
        prompt = localised(stored["prompt"], self._workspace)
        messages = [
            {"role": "model", "parts": steps[each]["parts"]} if isinstance(each, int) else each
            for each in stored["messages"]
        ]
        contents = localised(_checked_messages(messages), self._workspace)
        day = date.fromtimestamp(created).isoformat()
        turn = Turn(prompt, tuple(_items(contents)), status=stored["status"], model=stored["model"])
        question = {"role": "user", "parts": [{"text": prompt or "(an attachment)"}]}
        entry = Entry(
            _id(stored["turn"]),
            "",
            replace(turn, replayed=day) if stored["replayed"] else turn,
            [question, *contents],
            created=created,
        )
        mark = TurnMark(entry, _id(stored["conversation"]), fresh=bool(stored["fresh"]))
        if stored.get("code") is not None:
            mark = replace(mark, code=KeptCode.read(localised(stored["code"], self._workspace)))
        if stored["evidence"] is None or not steps:
            earlier = (m for m in self.read([stored.get("interrupted")]) if isinstance(m, TurnMark))
            return replace(mark, interrupted=next(earlier, None))
        recording = Recording(stored["id"], str(stored["rewritten"]), created, steps)
        return replace(mark, recording=recording, evidence=Evidence.read(stored["evidence"]))


def _well_formed(body: Json) -> Json:
    """Jupyter cannot send half a surrogate pair."""
    return dict(json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace")))


def _for_the_page(part: Json) -> Json:
    if "inlineData" in part:
        return {"text": _NO_MEDIA}
    if not (answer := part.get("functionResponse")):
        return part
    # Google's terms forbid keeping what a search found.
    response = _NO_SEARCH if answer["name"] == "search_web" else answer["response"]
    response = {key: _without_home(text) for key, text in response.items()}
    return {"functionResponse": answer | {"response": response}}


def _without_home(text: str) -> str:
    home = str(Path.home())
    return text.replace(home, "~") if len(home) > 1 else text


def _id(value: Any) -> str:
    if not _ID.fullmatch(value):
        raise ValueError("not an id")
    return str(value)


def _checked_messages(messages: list[Json]) -> list[Json]:
    """Anything else would make a service refuse every later prompt of the notebook."""
    asked: list[str] = []
    for number, message in enumerate(messages):
        role, parts = ("model", "user")[number % 2], message["parts"]
        if message != {"role": role, "parts": parts} or not parts or not all(map(is_part, parts)):
            raise ValueError("a message is malformed")
        answered = [
            part["functionResponse"]["name"] for part in parts if "functionResponse" in part
        ]
        if answered != asked:
            raise ValueError("calls and results do not pair")
        asked = [part["functionCall"]["name"] for part in parts if "functionCall" in part]
    if asked or messages[-1]["role"] != "model":
        raise ValueError("the turn has no end")
    return messages


def _items(contents: list[Json]) -> Iterator[Item]:
    """The turn as `agent.history` gives it, where the store does not have it."""
    parts = list(parts_of(contents))
    results = (part["functionResponse"]["response"] for part in parts if "functionResponse" in part)
    said = (part for each in contents if each["role"] == "model" for part in each["parts"])
    for number, part in enumerate(said):
        if call := part.get("functionCall"):
            arguments, result = call.get("args") or {}, next(results)
            code = arguments.get("code")
            yield ToolCall(
                str(number),
                call["name"],
                arguments,
                detail=code if isinstance(code, str) else as_json(arguments),
                language="python" if isinstance(code, str) else "json",
                state="done" if "output" in result else "failed",
                result="".join(result.values()),
            )
        elif text := _without_our_ending(part.get("text", "")):
            yield Thought(text) if part.get("thought") else Text(text)


def _without_our_ending(text: str) -> str:
    """It tells the model how a turn broke off. The user has the turn's status."""
    for status in ("stopped", "failed"):
        if text.endswith(ENDINGS[status]):
            return text.removesuffix(ENDINGS[status]).removesuffix("\n")
    return text
