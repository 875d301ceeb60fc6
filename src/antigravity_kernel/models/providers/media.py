"""Keeps a file that a model cannot read from failing every later request."""

import re
from collections.abc import Callable, Iterable, Iterator

from ...errors import ModelError
from ..wire import Json
from .failures import ANOTHER_MODEL, Refusal

# A server for text alone may only say that a message's content cannot be a list.
_ABOUT_MEDIA = (
    r"image|mime|audio|video|pdf|document|file|multi-?modal|vision"
    r"|content.{0,60}(must be|should be|expected).{0,20}string"
)


def blob(part: Json) -> Json:
    return part.get("inlineData") or part.get("fileData") or {}


def media_type(part: Json) -> str:
    return str(blob(part).get("mimeType", "")).partition(";")[0].lower()


def is_text(kind: str) -> bool:
    return kind.startswith("text/") or kind == "application/json"


class Media:
    """Only a new prompt fails for its media. Those from tools or earlier turns become a note."""

    def __init__(self, model: str, takes: Callable[[str], bool]) -> None:
        self._model, self._takes = model, takes
        self._refused: set[int] = set()
        self._warning = ""

    def readable(self, contents: list[Json]) -> list[Json]:
        turns = []
        for content in contents:
            parts = list(_side_by_side(content.get("parts", ())))
            for index, part in enumerate(parts):
                if not blob(part):
                    continue
                kind, new = media_type(part), content is contents[-1] and _is_prompt(content)
                if self._takes(kind) and (
                    new or not self._refused or _key(part) not in self._refused
                ):
                    continue
                if new:
                    raise self._unreadable(kind, "")
                parts[index] = {"text": f"[{kind} left out: this model cannot read it]"}
            turns.append({**content, "parts": parts})
        return turns

    def learn(self, refusal: Refusal, turns: list[Json]) -> bool:
        """Note the media in a refused request. True if it can be made without them."""
        if not refusal.mentions(_ABOUT_MEDIA):
            return False
        media = [part for turn in turns for part in turn["parts"] if blob(part)]
        # One file of a kind that the service names must not cost the model the others.
        named = [part for part in media if refusal.mentions(f"{re.escape(media_type(part))}\\b")]
        if not refusal.mentions("(unsupported|invalid) mime.?type"):
            named = []
        sent = {_key(part) for part in named or media}
        new = [part for part in turns[-1]["parts"] if blob(part) and _key(part) in sent]
        if new and _is_prompt(turns[-1]):
            kinds = ", ".join(sorted({media_type(part) for part in new}))
            raise self._unreadable(kinds, f" ({refusal.words})") from None
        if sent:
            self._refused |= sent
            self._warning = f"{self._model} refused the conversation's media and went on without."
        return bool(sent)

    def take_warning(self) -> str:
        warning, self._warning = self._warning, ""
        return warning

    def _unreadable(self, kind: str, why: str) -> ModelError:
        return ModelError(
            f"{self._model} cannot read the {kind} in this prompt{why}.",
            "leave it out",
            "convert it",
            ANOTHER_MODEL,
        )


def _side_by_side(parts: Iterable[Json]) -> Iterator[Json]:
    """Media inside a function response come out, and follow it."""
    for part in parts:
        if "parts" in part.get("functionResponse", ()):
            response = dict(part["functionResponse"])
            inside = response.pop("parts")
            yield from [{**part, "functionResponse": response}, *inside]
        else:
            yield part


def _is_prompt(content: Json) -> bool:
    return not any("functionResponse" in part for part in content["parts"])


def _key(part: Json) -> int:
    return hash(blob(part).get("data") or blob(part).get("fileUri"))
