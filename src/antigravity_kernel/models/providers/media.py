"""Keeps a file that a model cannot read from failing every later request."""

from collections.abc import Callable

from ...errors import ModelError
from ..wire import Json
from .failures import Refusal


def blob(part: Json) -> Json:
    return part.get("inlineData") or part.get("fileData") or {}


def media_type(part: Json) -> str:
    return str(blob(part).get("mimeType", "")).partition(";")[0].lower()


class Media:
    """Only a new prompt fails for its media. Those from tools or earlier turns become a note."""

    def __init__(self, model: str, takes: Callable[[str], bool]) -> None:
        self._model, self._takes = model, takes
        self._refused: set[int] = set()
        self._warning = ""

    def readable(self, contents: list[Json]) -> list[Json]:
        turns = []
        for content in contents:
            parts = list(content.get("parts", ()))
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
        if not refusal.mentions(r"image|mime|audio|video|pdf|document|file|multi-?modal|vision"):
            return False
        if _is_prompt(turns[-1]) and (new := [p for p in turns[-1]["parts"] if blob(p)]):
            kinds = ", ".join(sorted({media_type(part) for part in new}))
            raise self._unreadable(kinds, f" ({refusal.words})") from None
        sent = {_key(part) for turn in turns for part in turn["parts"] if blob(part)}
        if sent:
            self._refused |= sent
            self._warning = f"{self._model} refused the conversation's media and went on without."
        return bool(sent)

    def take_warning(self) -> str:
        warning, self._warning = self._warning, ""
        return warning

    def _unreadable(self, kind: str, why: str) -> ModelError:
        return ModelError(
            f"{self._model} cannot read the {kind} in this prompt{why}. Leave it out, convert it, "
            "or choose another model with `%agent model`."
        )


def _is_prompt(content: Json) -> bool:
    return not any("functionResponse" in part for part in content["parts"])


def _key(part: Json) -> int:
    return hash(blob(part).get("data") or blob(part).get("fileUri"))
